// What GMRES has beyond the other solvers, and systems in other forms: a routine, several columns.
#include "tests/api/krylov.hpp"

namespace starling::tests {
namespace {

using KrylovForms = KrylovTest;
INSTANTIATE_TEST_SUITE_P(, KrylovForms, scenarios, scenario_name);

// For a cyclic shift and b = e₁, the residual stays as it is until the n-th iteration.
TEST_P(KrylovForms, GmresCrossesAPlateauAndGivesUpAtOnceIfItsCycleIsTooShort) {
  constexpr int n = 20;
  for_each_scalar([&]<class T>(T) {
    Sparse<T> shift(n, [&](int row, auto add) { add((row + n - 1) % n, T{1}); });
    Dense<T> b(n, 1), x(n, 1), expected(n, 1);
    b(0, 0) = expected(n - 1, 0) = 1;
    for (const Index tile : {0, 7}) {
      KrylovOptions options{.preconditioner = Preconditioner::none, .tile = tile};
      EXPECT_EQ(solve(Solver::gmres, shift, b, x, options).iterations, n);
      EXPECT_TRUE(is_near(x, expected, 4));
      options.restart = n - 1;
      const KrylovResult result = solve(Solver::gmres, shift, b, x, options);
      EXPECT_EQ(result.status, Status::not_converged);
      EXPECT_EQ(result.iterations, n - 1);
    }
  });
}

TEST_P(KrylovForms, GmresTakesAnyRestartAndAPreconditionerThatChanges) {
  Sparse<double> a = mesh<double>(12, 2);
  Dense<double> b(144, 1, random_), x(144, 1);
  Index before = 100'000;
  for (const Index restart : {1, 4, 1000}) {
    std::vector<double> history;
    const KrylovResult result =
        solve(Solver::gmres, a, b, x, {.history = &history, .restart = restart});
    EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
    EXPECT_LT(result.iterations, std::exchange(before, result.iterations));
    EXPECT_TRUE(std::is_sorted(history.rbegin(), history.rend()));
  }
  const auto unsteady = [&](const double* r, double* z, Index n) {
    for (Index i = 0; i < n; ++i) z[i] = r[i] * (1 + random_scalar<double>(random_) / 4);
  };
  EXPECT_EQ(solve(Solver::gmres, a, b, x, with_callbacks({}, unsteady)).status, Status::success);
  EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
  expect_refusal("restart is negative",
                 [&] { return solve(Solver::gmres, a, b, x, {.restart = -1}); });
}

// The boundary's rows are those of the identity, and b is zero in all others.
TEST_P(KrylovForms, GmresTakesAboutAsLongWhateverTheRowsUnits) {
  constexpr int side = 24, n = side * side;
  Index unscaled = 0;
  for (const double unit : {1.0, 2e3, 1e9}) {
    Dense<double> b(n, 1), x(n, 1);
    Sparse<double> a(n, [&](int row, auto add) {
      if (row % side % (side - 1) == 0 || row / side % (side - 1) == 0)
        return add(row, b(row, 0) = 1);
      add(row, 4 * unit);
      for (const int step : {1, side}) {
        add(row - step, -1.3 * unit);
        add(row + step, -0.7 * unit);
      }
    });
    const KrylovResult result = solve(Solver::gmres, a, b, x);
    ASSERT_EQ(result.status, Status::success) << unit;
    EXPECT_LE(relative_distance(x, Dense<double>(n, 1, 1.0)), 1e-6);
    if (unscaled == 0) unscaled = result.iterations;
    EXPECT_LE(result.iterations, 3 * unscaled) << unit;
  }
}

TEST_P(KrylovForms, ACancellationWithAColumnsLastIterationLeavesTheNextColumn) {
  Sparse<double> identity(4, [](int row, auto add) { add(row, 1.0); });
  Dense<double> b(4, 2, 1.0), x(4, 2, 7.0);
  const KrylovOptions options{.progress = [](Index, double, void*) { return false; }};
  for_each_solver([&](Solver solver) {
    EXPECT_EQ(solve(solver, identity, b, x, options).status, Status::cancelled);
    EXPECT_EQ(x(0, 1), 7);
  });
}

TEST_P(KrylovForms, ARoutineTakesTheIterationsOfItsMatrix) {
  for_each_transpose_free_solver([&](Solver solver) {
    using T = std::complex<double>;
    Sparse<T> a = mesh_for<T>(solver, 10);
    Dense<T> b(100, 1, random_), x(100, 1);
    for (const Preconditioner preconditioner : {Preconditioner::none, Preconditioner::chebyshev}) {
      const KrylovOptions options{.preconditioner = preconditioner,
                                  .tile = preconditioner == Preconditioner::none ? 0 : 30,
                                  .confirm = false};
      const Index expected = solve(solver, a, b, x, options).iterations;
      const KrylovResult result = solve_placed(solver, operator_of(a), b, x, options);
      EXPECT_EQ(result.status, Status::success);
      EXPECT_LE(std::abs(result.iterations - expected), 1);
      EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
    }
  });
}

TEST_P(KrylovForms, HugeRowsOfARoutineDoNotHideTheOthers) {
  for_each_transpose_free_solver([&](Solver solver) {
    for (const double factor : {3e3, 1e30}) {
      Dense<double> a = system_for<double>(solver, 60, random_);
      for (Index i = 0; i < 60; i += 7) a(i, i) *= factor;
      const Dense<double> expected(60, 1, random_);
      Dense<double> b = product(a, expected), x(60, 1);
      const Sparse<double> sparse(a, random_);
      EXPECT_EQ(solve_placed(solver, operator_of(sparse), b, x).status, Status::success);
      EXPECT_LE(relative_distance(x, expected), 1e-6) << factor;
    }
  });
}

TEST_P(KrylovForms, EachColumnIsSolvedEvenAfterAFailure) {
  for_each_solver([&](Solver solver) {
    const Dense<double> a = system_for<double>(solver, 40, random_);
    Dense<double> expected(40, 3, random_);
    Dense<double> b = product(a, expected), x(40, 3, 0.0, 2);
    EXPECT_EQ(solve(solver, a, b, x, {.tile = 16}).status, Status::success);
    EXPECT_TRUE(is_near(x, expected, 1e9));
    b(0, 0) = not_a_number<double>;
    x(0, 2) = 7;
    EXPECT_EQ(solve_placed(solver, PreparedMatrix(a.view()), b, x).status, Status::not_finite);
    EXPECT_NEAR(x(0, 2), expected(0, 2), 1e-6);
  });
}

TEST(KrylovRoutineMisuse, IsRefusedAndAnExceptionReachesTheCaller) {
  std::vector<double> b{1, 2}, x(2);
  const LinearOperator<double> failing{
      2, [](const double*, double*) { throw std::domain_error("mine"); }};
  EXPECT_THROW(static_cast<void>(cg(failing, b, x)), std::domain_error);
  expect_refusal("no adjoint", [&] { return bicg(failing, b, x); });
  expect_refusal("amg", [&] { return cg(failing, b, x, {.preconditioner = Preconditioner::amg}); });
  expect_refusal("no routine", [&] { return cg(LinearOperator<double>{2}, b, x); });
  expect_refusal("a.on_gpu", [&] {
    return gmres(LinearOperator<double>{2, {}, [](const double*, double*, void*) {}}, b, x,
                 {.placement = Placement::cpu});
  });
}

}  // namespace
}  // namespace starling::tests
