#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

class LeastSquares : public ScenarioTest {
 protected:
  template <class T>
  static LeastSquaresResult fit(Dense<T> a, Dense<T> b, Dense<T>& x,
                                LeastSquaresOptions options = {}, bool by_rows = false) {
    options.placement = placement();
    if (by_rows) a = transpose_of(a);
    const PlacedDense matrix(a, memory()), right(b, memory()), solution(x, memory());
    return by_rows ? least_squares(RowMajorView(matrix.view), right.view, solution.view, options)
                   : least_squares(matrix.view, right.view, solution.view, options);
  }
};
INSTANTIATE_TEST_SUITE_P(, LeastSquares, scenarios, scenario_name);

TEST_P(LeastSquares, MatchesTheSingularValuesAnswerInEveryShapeAndRank) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 16; ++trial) {
      SCOPED_TRACE(trial);
      Index m = between(random_, 25, 50), n = between(random_, 1, 18);
      const Index rank = trial % 2 == 0 ? n : between(random_, 0, n / 2);
      if (trial % 4 >= 2) std::swap(m, n);
      const Dense<T> a = trial % 2 == 0
                             ? Dense<T>(m, n, random_)
                             : product(Dense<T>(m, rank, random_), Dense<T>(rank, n, random_));
      const Dense<T> b(m, between(random_, 1, 9), random_);
      Dense<T> x(n, b.columns, not_a_number<T>, 1);
      const LeastSquaresResult result = fit(a, b, x, {.tile = trial % 3 == 0 ? 0 : 5}, trial >= 8);
      ASSERT_EQ(result.status, Status::success) << result.failure;
      EXPECT_EQ(result.rank, rank);
      EXPECT_LE(relative_distance(x, lapack::least_squares(a, b, false)), 300 * epsilon<T>);
      EXPECT_TRUE(is_near(x, x, 0));
      Dense<T> again(n, b.columns);
      EXPECT_EQ(least_squares(Matrix<T>(a.view(), {.tile = 16}), b.view(), again.view(),
                              {.placement = placement()})
                    .rank,
                rank);
      EXPECT_LE(relative_distance(again, x), 300 * epsilon<T>);
      const Dense<T> r = product(T{-1}, a, x, T{1}, b);
      EXPECT_NEAR(result.residual_norms.at(0), norm(Norm::frobenius, r.view().block(0, 0, m, 1)),
                  300 * epsilon<T>);
    }
  });
}

TEST_P(LeastSquares, FitsAPolynomialAsWellAsLapackDoes) {
  constexpr Index terms = 12;
  for (const Index m : {60, 2000, 50'021}) {  // The last is cut into row blocks.
    double ours = 0, theirs = 0;
    for (int trial = 0; trial < (m > 2000 ? 2 : 8); ++trial) {
      Dense<double> a(m, terms), b(m, 1), x(terms, 1);
      const Dense<double> coefficients(terms, 1, random_);
      for (Index i = 0; i < m; ++i) {
        const double t = std::abs(random_scalar<double>(random_));
        long double sum = 0;
        for (Index j = 0; j < terms; ++j)
          sum +=
              static_cast<long double>(a(i, j) = j > 0 ? t * a(i, j - 1) : 1) * coefficients(j, 0);
        b(i, 0) = static_cast<double>(sum);
      }
      EXPECT_EQ(fit(a, b, x, {}, trial % 2 == 1).rank, terms);
      ours += relative_distance(x, coefficients);
      theirs += relative_distance(lapack::least_squares(a, b), coefficients);
    }
    EXPECT_LE(ours, 3 * theirs) << m;
  }
}

// The columns are a constant, two dummies that add up to it, and a variable in other units.
TEST_P(LeastSquares, RankAndAnswerDoNotDependOnUnits) {
  for_each_scalar([&]<class T>(T) {
    using R = Real<T>;
    constexpr Index m = 200;
    for (const int exponent : {-25, -6, 0, 6, 25}) {
      const auto unit = static_cast<R>(std::pow(10.0, exponent));
      Dense<T> a(m, 4), b(m, 1), x(4, 1);
      for (Index i = 0; i < m; ++i) {
        const T variable = random_scalar<T>(random_);
        a(i, 0) = a(i, i % 3 == 0 ? 1 : 2) = 1;
        a(i, 3) = unit * variable;
        b(i, 0) = T(i % 3 == 0 ? 4 : 5) + variable;
      }
      const LeastSquaresResult result = fit(a, b, x);
      ASSERT_EQ(result.status, Status::success) << exponent << result.failure;
      EXPECT_EQ(result.rank, 3);
      x(3, 0) *= unit;
      for (Index j = 0; const R expected : {3.0F, 1.0F, 2.0F, 1.0F})
        EXPECT_LE(std::abs(x(j++, 0) - expected), 200 * epsilon<T>) << exponent;
    }
  });
}

// The first columns are a quadratic in the year, and the last two repeat a sum of money.
TEST_P(LeastSquares, ARepeatedColumnGetsHalfOfItsWeightBesideIllConditionedOnes) {
  constexpr Index m = 200;
  for (const int exponent : {0, 20, 27, 34, 60}) {
    Dense<double> a(m, 5), regular(m, 4), b(m, 1, random_), x(5, 1);
    for (Index i = 0; i < m; ++i) {
      const double year = static_cast<double>(between(random_, 1990, 2025));
      const double money = std::ldexp(static_cast<double>(between(random_, 100, 1000)), exponent);
      for (Index j = 0; const double entry : {year * year, year, 1.0, money}) {
        a(i, j) = regular(i, j) = entry;
        ++j;
      }
      a(i, 4) = money;
    }
    const Dense<double> expected = lapack::least_squares(regular, b);
    ASSERT_EQ(fit(a, b, x).status, Status::success) << exponent;
    for (Index j = 0; j < 5; ++j) {
      const double wanted = j < 3 ? expected(j, 0) : expected(3, 0) / 2;
      EXPECT_NEAR(x(j, 0), wanted, 1e-5 * std::abs(wanted)) << exponent;
    }
  }
}

// Two small rows are nearly parallel, and two large ones are equal and contradict each other.
TEST_P(LeastSquares, AContradictionInAWideSystemDoesNotLeakIntoItsSmallRows) {
  for (const int exponent : {0, -20, -30, -60}) {
    Dense<double> regular(3, 8, random_), a(4, 8), b(4, 1), x(8, 1);
    for (Index j = 0; j < 8; ++j) regular(1, j) = regular(0, j) + 1e-5 * regular(1, j);
    const Dense<double> mean = product(regular, Dense<double>(8, 1, random_));
    for (Index i = 0; i < 4; ++i) {
      const Index from = std::min<Index>(i, 2);
      for (Index j = 0; j < 8; ++j) a(i, j) = std::ldexp(regular(from, j), i < 2 ? exponent : 0);
      b(i, 0) = i < 2 ? std::ldexp(mean(i, 0), exponent) : mean(2, 0) + (i == 2 ? 1 : -1);
    }
    ASSERT_EQ(fit(a, b, x).status, Status::success) << exponent;
    EXPECT_LE(relative_distance(x, lapack::least_squares(regular, mean)), 1e-7) << exponent;
  }
}

TEST_P(LeastSquares, FailsRatherThanGuesses) {
  Dense<double> a(40, 2, random_), b(40, 1, random_), x(2, 1, 7.0);
  for (const bool by_rows : {false, true}) {
    Dense<double> spoilt = a, wide_x(40, 1);
    spoilt(39, 1) = not_a_number<double>;
    EXPECT_EQ(fit(spoilt, b, x, {}, by_rows).status, Status::not_finite);
    EXPECT_EQ(fit(transpose_of(spoilt), x, wide_x, {}, by_rows).status, Status::not_finite);
  }
  EXPECT_EQ(fit(a, Dense<double>(40, 1, HUGE_VAL), x).status, Status::not_finite);
  const auto scaled = [](Dense<double> matrix, double factor) {
    matrix.for_each([&](double& entry) { entry *= factor; });
    return matrix;
  };
  EXPECT_EQ(fit(scaled(a, 1e-200), scaled(b, 1e200), x).status, Status::not_finite);
  EXPECT_EQ(fit(scaled(a, 1e200), scaled(b, 1e-200), x).status, Status::inaccurate);
  EXPECT_EQ(fit(scaled(a, 1e-320), scaled(b, 1e-320), x).status, Status::inaccurate);

  // The columns differ in one entry, and the residual is large: the data's last bits decide x.
  for (Index i = 0; i < 40; ++i) {
    a(i, 0) = a(i, 1) = 1;
    b(i, 0) = i < 2 ? 0 : i % 2 == 0 ? 1 : -1;
  }
  a(0, 1) += 1e-10;
  EXPECT_EQ(fit(a, b, x).status, Status::inaccurate);
  EXPECT_TRUE(is_near(x, Dense<double>(2, 1, 7.0), 0));
  EXPECT_EQ(fit(a, b, x, {.rank_tolerance = 1e-6}).rank, 1);
}

TEST(LeastSquaresEdges, EmptySystemsAndMisuse) {
  std::vector<double> none, three{3, 0, 4}, x{7, 7, 7};
  EXPECT_EQ(least_squares(view(none, 3, 0), three, none).residual_norms, std::vector{5.0});
  EXPECT_EQ(least_squares(view(none, 0, 3), none, x).status, Status::success);
  EXPECT_THAT(x, testing::Each(0));
  EXPECT_EQ(least_squares(view(three, 3, 1), view(none, 3, 0), view(none, 1, 0)).rank, 1);
  expect_refusal("least_squares: x", [&] { return least_squares(view(three, 3, 1), three, x); });
  expect_refusal("overlaps a", [&] { return least_squares(view(three, 3, 1), x, three.data()); });
  expect_refusal("rank_tolerance", [&] {
    return least_squares(view(three, 3, 1), x, x.data(), {.rank_tolerance = 1});
  });
}

}  // namespace
}  // namespace starling::tests
