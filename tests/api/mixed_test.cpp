#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

class Mixed : public ScenarioTest {
 protected:
  template <class T>
  MixedResult solve(Dense<T>& a, Dense<T>& b, Dense<T>& x, Index tile = 24) {
    return solve_mixed<T>(PlacedDense<T>(a, memory()).view, PlacedDense<T>(b, memory()).view,
                          PlacedDense<T>(x, memory()).view,
                          {.tile = tile, .placement = placement()});
  }

  /// Checks that A and B stay, and the backward error by plain loops.
  template <class T>
  MixedResult expect_solution(Dense<T> a, Index columns, Index tile = 24) {
    Dense<T> b = product(a, Dense<T>(a.rows, columns, random_));
    Dense<T> x(a.rows, columns, not_a_number<T>, 1);
    const std::pair before(a, b);
    MixedResult result = solve(a, b, x, tile);
    EXPECT_EQ(result.status, Status::success);
    EXPECT_TRUE(is_near(a, before.first, 0) && is_near(b, before.second, 0));
    const auto size = [](const Dense<T>& m) { return lapack::lange(Norm::infinity, m); };
    EXPECT_LE(size(product(T{-1}, a, x, T{1}, b)) / (size(a) * size(x) + size(b)), 2e-15);
    EXPECT_LE(result.backward_error, 2e-15);
    return result;
  }

  /// Reflections of a diagonal whose last `small` entries fall geometrically to 1 / `condition`.
  template <class T>
  Dense<T> conditioned(Index n, double condition, Index small) {
    Dense<T> a(n, n);
    for (Index i = 0; i < n; ++i) {
      a(i, i) = std::pow(condition, -static_cast<double>(std::max<Index>(i + 1 + small - n, 0)) /
                                        static_cast<double>(small));
    }
    for (int turn = 0; turn < 4; ++turn) {
      const Dense<T> v(n, 1, random_);
      const T scale = T{-2} / product(T{1}, v, v, T{0}, Dense<T>(1, 1), Operation::adjoint)(0, 0);
      a = turn % 2 == 0
              ? product(scale, v, product(T{1}, v, a, T{0}, Dense<T>(1, n), Operation::adjoint),
                        T{1}, a)
              : product(scale, product(a, v), v, T{1}, a, Operation::none, Operation::adjoint);
    }
    return a;
  }
};

template <class Body>
void for_each_double(Body body) {
  body(double{});
  body(std::complex<double>{});
}

TEST_P(Mixed, RefinesRandomSystems) {
  for_each_double([&]<class T>(T /*zero*/) {
    for (int trial = 0; trial < 6; ++trial) {
      const Index n = between(random_, 1, 120);
      const MixedResult result =
          expect_solution(Dense<T>(n, n, random_), between(random_, 1, 4), between(random_, 5, 50));
      EXPECT_EQ(result.fallback, Fallback::none);
      EXPECT_LE(result.iterations, 4);
    }
  });
}

TEST_P(Mixed, SmallSystemsGoStraightToDouble) {
  for_each_double([&]<class T>(T /*zero*/) {
    for (const auto& [n, columns] : {std::pair{1, 1}, {30, 70}, {90, 1}}) {
      const MixedResult result = expect_solution(Dense<T>(n, n, random_), columns, 0);
      EXPECT_EQ(result.fallback, Fallback::no_gain);
      EXPECT_EQ(result.gmres_iterations, 0);
    }
  });
}

TEST_P(Mixed, ScalesIntoRange) {
  for_each_double([&]<class T>(T /*zero*/) {
    for (const int overall : {-700, 0, 700}) {
      Dense<T> a(60, 60, random_);
      for (int j = 0; j < 60; ++j) {
        for (int i = 0; i < 60; ++i) a(i, j) *= std::ldexp(1.0, overall + (i - 30) * 6 + j % 7 * 3);
      }
      EXPECT_EQ(expect_solution(a, 2).fallback, Fallback::none) << overall;
    }
  });
}

TEST_P(Mixed, TurnsToGmresAndThenToDouble) {
  for_each_double([&]<class T>(T /*zero*/) {
    // A clock decides whether GMRES may finish on a system this small.
    EXPECT_GT(expect_solution(conditioned<T>(80, 1e9, 1), 2).gmres_iterations, 0);
    for (const double condition : {1e2, 1e5, 1e8, 1e11})
      expect_solution(conditioned<T>(80, condition, 79), 1);
  });
  // GMRES would need more steps than it ever gets.
  EXPECT_EQ(expect_solution(conditioned<double>(300, 1e15, 299), 1, 64).fallback,
            Fallback::stalled);
}

// The backward error of A itself would pass the first, single-precision solution of each.
TEST_P(Mixed, LargeRowsAndColumnsHideNoError) {
  constexpr Index n = 60;
  for_each_double([&]<class T>(T /*zero*/) {
    for (const auto& [row, column] : {std::pair{40, 0}, {0, 40}, {70, -30}, {500, 500}}) {
      Dense<T> a(n, n, random_);
      for (Index i = 0; i < n; ++i) a(i, i) += 10;
      const Dense<T> expected(n, 2, random_);
      Dense<T> b = product(a, expected);
      for (Index i = 0; i < n; ++i) {
        a(7, i) *= std::ldexp(1.0, row);
        a(i, 11) *= std::ldexp(1.0, column);
      }
      Dense<T> x(n, 2);
      for (const Index j : {0, 1}) b(7, j) *= std::ldexp(1.0, row);
      const MixedResult result = solve(a, b, x);
      EXPECT_EQ(result.fallback, Fallback::none);
      EXPECT_LE(result.backward_error, 2e-15);
      for (const Index j : {0, 1}) x(11, j) *= std::ldexp(1.0, column);
      EXPECT_TRUE(is_near(x, expected, 1e3)) << row << ' ' << column;
    }
  });
}

// Wilkinson's matrix is well conditioned, but its last column doubles with each step of LU.
TEST_P(Mixed, SucceedsOnlyWithASmallBackwardError) {
  const auto size = [](const Dense<double>& m) { return lapack::lange(Norm::infinity, m); };
  for (const auto& [n, columns, tile] :
       {std::tuple{30, 17, 0}, {55, 17, 0}, {70, 1, 0}, {70, 1, 24}, {150, 1, 0}, {150, 1, 24}}) {
    Dense<double> a(n, n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = j; i < n; ++i) a(i, j) = i == j ? 1 : -1;
      a(j, n - 1) = 1;
    }
    Dense<double> b(n, columns, random_);
    Dense<double> x(n, columns);
    const MixedResult result = solve(a, b, x, tile);
    const double error = size(product(-1.0, a, x, 1.0, b)) / (size(a) * size(x) + size(b));
    EXPECT_EQ(result.status, error < 1e-13 ? Status::success : Status::stagnated) << n;
    EXPECT_TRUE(n > 60 || error < 2e-15) << n << ": " << error;
  }

  Dense<double> huge(1, 1, 1e200);
  Dense<double> tiny(1, 1, 1e-200);
  Dense<double> underflows(1, 1);
  EXPECT_EQ(solve(huge, tiny, underflows).status, Status::stagnated);
}

TEST_P(Mixed, SaysWhatIsWrongWithTheMatrix) {
  Dense<double> a(2, 2, 1.0);
  Dense<double> b(2, 1, 1.0);
  Dense<double> x(2, 1, 5.0);
  EXPECT_EQ(solve(a, b, x).status, Status::singular);
  EXPECT_EQ(x(0, 0), 5);

  a(1, 1) += 1e-12;
  EXPECT_EQ(expect_solution(a, 1).fallback, Fallback::zero_pivot);
  for (const double bad : {not_a_number<double>, std::numeric_limits<double>::infinity()}) {
    Dense<double> spoilt(40, 40, random_);
    Dense<double> side(40, 1, random_);
    Dense<double> result(40, 1);
    std::swap(side(7, 0), result(7, 0) = bad);
    for (const char* place : {"b", "a"}) {
      const Dense<double> before = result;
      const MixedResult found = solve(spoilt, side, result);
      EXPECT_TRUE(is_near(result, before, 0)) << place;
      EXPECT_EQ(found.fallback, Fallback::out_of_range) << place;
      EXPECT_EQ(found.status, Status::not_finite) << place;
      std::swap(side(7, 0), spoilt(30, 30));
    }
  }
}

TEST_P(Mixed, SolvesInPlaceAndForZeros) {
  Dense<double> a(50, 50, random_);
  Dense<double> expected(50, 2);
  expected(3, 1) = 1;
  Dense<double> x = product(a, expected);
  {
    const PlacedDense<double> both(x, memory());
    EXPECT_EQ(solve_mixed(a.view(), both.view, both.view, {.tile = 16, .placement = placement()})
                  .fallback,
              Fallback::none);
  }
  EXPECT_TRUE(is_near(x, expected, 1e4));
  expect_refusal("overlaps a", [&] { return solve_mixed(a.view(), a.view(), a.view()); });
  expect_refusal("solve_mixed: x", [&] { return solve_mixed(a.view(), a.view(), x.view()); });
}

INSTANTIATE_TEST_SUITE_P(, Mixed, scenarios, scenario_name);

}  // namespace
}  // namespace starling::tests
