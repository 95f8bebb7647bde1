#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

class Cholesky : public ScenarioTest {
 protected:
  /// Full, with eigenvalues near 1.
  template <class T>
  Dense<T> hermitian(Index n) {
    Dense<T> a(n, n, random_);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < j; ++i) {
        a(i, j) /= static_cast<Real<T>>(2 * n);
        a(j, i) = narrowed<T>(conj(widened(a(i, j))));
      }
      a(j, j) = 1 + std::abs(a(j, j));
    }
    return a;
  }

  static bool is_stored(Triangle stored, Index i, Index j) {
    return i == j || (i > j) == (stored == Triangle::lower);
  }

  /// What LAPACK does not read is spoilt: the other triangle, and the diagonal's imaginary parts.
  template <class T>
  static Dense<T> triangle_of(Dense<T> a, Triangle stored, T filling) {
    for (Index j = 0; j < a.columns; ++j) {
      for (Index i = 0; i < a.rows; ++i) {
        if (!is_stored(stored, i, j)) a(i, j) = filling;
      }
      if constexpr (is_complex<T>) a(j, j).imag(9);
    }
    return a;
  }

  template <class T>
  void match_lapack_and_find_flaws(Index n, const CholeskyOptions& options) {
    SCOPED_TRACE(n);
    const auto stored = static_cast<Triangle>(random_() % 2);
    const auto factor = [&](Dense<T>& a) {
      const auto result = cholesky(stored, PlacedDense(a, memory()).view, options);
      return std::pair(result.status(), result.info());
    };
    const Dense<T> given = triangle_of(hermitian<T>(n), stored, T{777});
    Dense<T> a = given, expected = given;
    lapack::potrf(stored, expected);
    EXPECT_EQ(factor(a), std::pair(Status::success, Index{0}));
    EXPECT_TRUE(is_near(a, expected, 20));

    const Index i = between(random_, 1, n - 1), j = between(random_, 0, i - 1);
    a = given;
    a(i, i) = -1;
    EXPECT_EQ(factor(a), std::pair(Status::not_positive_definite, i + 1));
    a = given;
    a(i, j) = a(j, i) = not_a_number<T>;
    EXPECT_EQ(factor(a), std::pair(Status::not_finite, i + 1));
  }
};

TEST_P(Cholesky, MatchesLapackAndSolves) {
  for_each_scalar([&]<class T>(T /*zero*/) {
    for (int trial = 0; trial < 8; ++trial) {
      const Index n = trial == 0 ? 0 : between(random_, 1, 70);
      const auto stored = static_cast<Triangle>(trial % 2);
      const Index tile = trial < 4 ? 0 : between(random_, 6, 30);
      const Dense<T> whole = hermitian<T>(n);
      Dense<T> a = triangle_of(whole, stored, T{777});
      Dense<T> expected = a;
      if (n > 0) lapack::potrf(stored, expected);
      const Dense<T> solution(n, between(random_, 1, trial % 4 < 2 ? 1 : 20), random_);
      Dense<T> x = product(T{1}, whole, solution, T{0}, solution);
      Dense<T> again = x;
      {
        const PlacedDense<T> placed(a, memory());
        const CholeskyFactor<T> factor =
            cholesky(stored, placed.view,
                     {.tile = tile, .placement = placement(), .keep_on_gpu = trial % 3 == 1});
        EXPECT_EQ(factor.status(), Status::success);
        factor.solve(PlacedDense<T>(x, memory()).view, {.tile = tile, .placement = placement()});
      }
      EXPECT_TRUE(is_near(a, expected, 20)) << "trial " << trial;
      EXPECT_TRUE(is_near(x, solution, 50)) << "trial " << trial;
      cholesky_factor(stored, PlacedDense<T>(expected, memory()).view)
          .solve(again.view(), {.placement = placement()});
      EXPECT_TRUE(is_near(again, solution, 50)) << "trial " << trial;
    }
  });
}

// A GPU's kernel works in tiles of 32, which pass their results from thread block to thread block.
TEST_P(Cholesky, MatchesLapackAtMiddlingOrdersAndFindsAFlawAnywhere) {
  for_each_scalar([&]<class T>(T /*zero*/) {
    for (const Index n : {32, 33, 96, 229, is_complex<T> ? 300 : 610})
      match_lapack_and_find_flaws<T>(n, {.placement = placement()});
  });
}

// A GPU leaves a tile of this order to cuSOLVER, and looks for flaws before and after.
TEST_P(Cholesky, FindsAFlawAnywhereInALargeTile) {
  const bool is_resident = placement() == Placement::automatic && memory() == Memory::device;
  if (placement() != Placement::gpu && !is_resident) GTEST_SKIP() << "not on a GPU";
  match_lapack_and_find_flaws<float>(2100, {.placement = placement()});
  match_lapack_and_find_flaws<double>(2070, {.tile = 2070, .placement = placement()});
  match_lapack_and_find_flaws<std::complex<double>>(1100, {.placement = placement()});
}

TEST_P(Cholesky, TakesMatricesThatAreCutInAnyWay) {
  using T = std::complex<double>;
  for (int trial = 0; trial < 4; ++trial) {
    const Index n = between(random_, 20, 50);
    const auto stored = static_cast<Triangle>(trial % 2);
    const Options options{.placement = placement()};
    Dense<T> whole = hermitian<T>(n);
    Dense<T> expected = whole, solution(n, 13, random_), x = product(whole, solution),
             inverse(n, n);
    lapack::potrf(stored, expected);
    const auto owned = [&](const Dense<T>& source) {
      return Matrix<T>(source.view(), {.tile = between(random_, 6, 20)});
    };
    Matrix<T> a = owned(whole), b = owned(x), again = owned(x);
    if (trial >= 2) {  // Leaves it in block columns.
      static_cast<void>(lu(a, {.tile = 1}));
      a.assign(whole.view());
    }
    const CholeskyFactor<T> factor =
        cholesky(stored, a, {.tile = trial % 2 == 0 ? 0 : 9, .placement = placement()});
    EXPECT_LT(factor.report().cpu().tasks + factor.report().cuda().tasks, 1000);
    factor.solve(b, options);
    factor.invert(PlacedDense(inverse, memory()).view, options);
    EXPECT_TRUE(is_near(product(inverse, x), solution, 50));
    const CholeskyFactor<T> of_view = cholesky_factor(stored, expected.view());
    EXPECT_NEAR(factor.log_determinant(), of_view.log_determinant(), 1e-12);
    of_view.solve(again, options);
    for (const Matrix<T>* found : {&b, &again}) {
      found->copy_to(x.view());
      EXPECT_TRUE(is_near(x, solution, 50));
    }
    expect_refusal("is the factored matrix", [&] { factor.solve(a); });

    whole(n - 3, n - 3) = -1;
    a.assign(whole.view());
    expect_refusal("overwritten", [&] { factor.solve(b); });
    EXPECT_EQ(cholesky(stored, a).info(), n - 2);
    whole(0, 0) = not_a_number<T>;
    a.assign(whole.view());
    expect_refusal("has a NaN", [&] { cholesky(stored, a).solve(b); });
  }
}

TEST_P(Cholesky, FindsTheFirstPivotThatIsNotPositive) {
  constexpr Index n = 75;
  using T = std::complex<double>;
  for (const Triangle stored : {Triangle::lower, Triangle::upper}) {
    for (const Index tile : {0, 16}) {
      for (const T bad : {T{0}, T{-1}, not_a_number<T>}) {
        Dense<T> a = triangle_of(hermitian<T>(n), stored, not_a_number<T>);
        const Index at = between(random_, 0, n - 2);
        a(at, at) = a(n - 1, n - 1) = bad;
        const PlacedDense<T> placed(a, memory());
        const CholeskyFactor<T> factor =
            cholesky(stored, placed.view, {.tile = tile, .placement = placement()});
        EXPECT_EQ(factor.status(),
                  std::isnan(std::real(bad)) ? Status::not_finite : Status::not_positive_definite);
        EXPECT_EQ(factor.info(), at + 1) << bad << " with tile " << tile;
        Dense<T> b(n, 1);
        expect_refusal(std::isnan(std::real(bad)) ? "has a NaN" : "not positive definite",
                       [&] { factor.solve(b.view()); });
      }
    }
  }
}

TEST_P(Cholesky, ANanBelowTheDiagonalShowsInItsRow) {
  for (const Index tile : {0, 16}) {
    Dense<double> a = hermitian<double>(60);
    a(40, 3) = not_a_number<double>;
    EXPECT_EQ(cholesky(Triangle::lower, PlacedDense<double>(a, memory()).view,
                       {.tile = tile, .placement = placement()})
                  .info(),
              41);
  }
}

INSTANTIATE_TEST_SUITE_P(, Cholesky, scenarios, scenario_name);

TEST(CholeskyMisuse, IsRefused) {
  Dense<double> a(3, 3, 1.0);
  expect_refusal("not square",
                 [&] { return cholesky(Triangle::lower, a.view().block(0, 0, 3, 2)); });
  expect_refusal("stored", [&] { return cholesky(static_cast<Triangle>(2), a.view()); });
  const CholeskyFactor<double> factor = cholesky_factor(Triangle::upper, a.view());
  expect_refusal("overlaps", [&] { factor.solve(a.view()); });
  Dense<double> b(2, 1);
  expect_refusal("solve: b", [&] { factor.solve(b.view()); });
}

}  // namespace
}  // namespace starling::tests
