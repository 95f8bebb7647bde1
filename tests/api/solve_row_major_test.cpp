#include "tests/api/solve_fixture.hpp"

namespace starling::tests {
namespace {

using RowMajorSolve = SolveTest;
INSTANTIATE_TEST_SUITE_P(, RowMajorSolve, scenarios, scenario_name);

TEST_P(RowMajorSolve, SolvesScaledSystemsByEveryMethod) {
  for_each_scalar([&]<class T>(T) {
    for (const bool is_hermitian : {false, true}) {
      for (const Method method : methods_for<T>(is_hermitian)) {
        SCOPED_TRACE(to_string(method));
        const Index n = between(random_, 30, 90);
        Dense<T> a = is_hermitian ? positive_definite<T>(n, random_) : unsymmetric<T>(n, random_);
        for (Index j = 0; j < n && !is_hermitian; ++j) a(3, j) *= 0x1p40F;
        const Dense<T> expected(n, 2, random_);
        Dense<T> stored = transpose_of(a), b = product(a, expected), x(n, 2);
        const SolveResult result = solve(
            RowMajorView(PlacedDense(stored, memory()).view), b.view(), x.view(),
            {.tile = between(random_, 0, 1) * 16, .placement = placement(), .method = method});
        EXPECT_EQ(result.status, Status::success) << result.failure;
        EXPECT_LE(relative_distance(x, expected),
                  std::sqrt(epsilon<T>) * (is_iteration(method) ? 10 : 0.01));
      }
    }
  });
}

TEST_P(RowMajorSolve, NamesRowsAsTheCallerDoes) {
  std::vector<double> a{1, 2, 0, 0}, b{1, 1}, x(2);
  EXPECT_THAT(solve(row_major(a, 2, 2), b, x, {.placement = placement()}).failure,
              testing::HasSubstr("row 2 is empty"));
  expect_refusal("not square: 1 x 4", [&] { return solve(row_major(a, 1, 4), b, x); });
}

}  // namespace
}  // namespace starling::tests
