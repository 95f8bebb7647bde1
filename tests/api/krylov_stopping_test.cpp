// When the Krylov solvers stop, and what they then claim.
#include "tests/api/krylov.hpp"
#include "tests/scaled_systems.hpp"

namespace starling::tests {
namespace {

using KrylovStopping = KrylovTest;
INSTANTIATE_TEST_SUITE_P(, KrylovStopping, scenarios, scenario_name);

TEST_P(KrylovStopping, LargeRowsHideNoError) {
  for_each_solver([&](Solver solver) {
    for (const double weight : {1e4, 1e8, 1e16, 1e30, 1e250}) {
      PenaltyProblem problem(16, weight);
      for (const Preconditioner preconditioner : all_preconditioners) {
        SCOPED_TRACE(testing::Message() << weight << ' ' << to_string(preconditioner));
        Dense<double> x(problem.x.rows, 1);
        const KrylovResult result = solve(solver, problem.a, problem.b, x,
                                          {.max_iterations = 200,
                                           .preconditioner = preconditioner,
                                           .tile = weight == 1e8 ? 100 : 0});
        EXPECT_TRUE(result.status == Status::success ||
                    (preconditioner == Preconditioner::none && solver != Solver::gmres));
        EXPECT_TRUE(result.status != Status::success || problem.is_solved_by(x));
      }
    }
  });
}

// The singular values span all of single precision.
TEST_P(KrylovStopping, GmresKeepsWhatItsEarlierCyclesHaveGained) {
  constexpr int n = 90;
  for (const double range : {1e6, 1e8}) {
    Dense<float> a(n, n, random_);
    const Dense<float> mixing(n, n, random_);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i)
        a(i, j) *= static_cast<float>(std::pow(range, -static_cast<double>(j) / n));
    }
    a = product(a, mixing);
    const Dense<float> b = product(a, Dense<float>(n, 1, random_));
    double best = 1;
    for (const Index cycles : {1, 2, 4, 20}) {
      Dense<float> x(n, 1);
      const KrylovResult result = gmres(a.view(), b.view(), x.view(),
                                        {.max_iterations = 80 * cycles,
                                         .preconditioner = Preconditioner::none,
                                         .placement = placement(),
                                         .restart = 80});
      const double residual = relative_distance(product(a, x), b);
      EXPECT_LE(residual, std::max(2 * best, 3e-5))
          << range << ' ' << cycles << ' ' << to_string(result.status);
      best = std::min(best, residual);
    }
  }
}

TEST_P(KrylovStopping, SoDoTheyNotUnderTheCallersPreconditioner) {
  PenaltyProblem problem(12, 1e30);
  const HostPreconditioner<double> by_diagonal = [](const double* r, double* z, Index n,
                                                    void* context) {
    const Sparse<double>& a = *static_cast<Sparse<double>*>(context);
    for (Index i = 0; i < n; ++i) {
      z[i] = r[i] / *std::max_element(&a.values[a.starts[i]], &a.values[a.starts[i + 1] - 1] + 1);
    }
  };
  Sparse<double> on_host = problem.a;
  for_each_transpose_free_solver([&](Solver solver) {
    Dense<double> x(problem.x.rows, 1);
    EXPECT_EQ(
        solve(solver, problem.a, problem.b, x, {.precondition = by_diagonal, .context = &on_host})
            .status,
        Status::success);
    EXPECT_TRUE(problem.is_solved_by(x));
  });
}

TEST_P(KrylovStopping, TheRoundingFloorIsASuccessOnlyUnderTheDefaultTolerance) {
  constexpr int side = 70;
  Sparse<float> a = mesh<float>(side);
  Dense<float> b(Index{side} * side, 1, 1.0F);
  Sparse<double> exact_a = mesh<double>(side);
  Dense<double> exact_b(b.rows, 1, 1.0);
  for_each_solver([&](Solver solver) {
    Dense<double> exact(b.rows, 1);
    const Index in_double = solve(solver, exact_a, exact_b, exact).iterations;
    Dense<float> x(b.rows, 1);
    const KrylovResult result = solve(solver, a, b, x);
    EXPECT_EQ(result.status, Status::success);
    EXPECT_GT(result.relative_residual, 1e-5);
    EXPECT_LT(result.iterations, solver == Solver::cg ? in_double : 2 * in_double);
    for (Index i = 0; i < b.rows; ++i) ASSERT_NEAR(x(i, 0), exact(i, 0), 1e-4 * 370);

    const KrylovResult asked = solve(solver, a, b, x, {.tolerance = 1e-5});
    EXPECT_EQ(asked.status, Status::stagnated);
    EXPECT_GT(asked.relative_residual, 1e-5);
  });
}

// A beam's stiffness, whose condition number grows as n⁴. Under a load its floor leaves no digits.
// Bent at its ends alone, its residual passes long before x is right.
TEST_P(KrylovStopping, AStiffBeamInSinglePrecisionIsRightOrAFailure) {
  for (const int n : {12, 120, 300, 600}) {
    Dense<float> beam(n, n);
    for (int i = 0; i < n; ++i) {
      for (int j = std::max(i - 2, 0); j < std::min(i + 3, n); ++j) {
        beam(i, j) = std::array{6.0F, -4.0F, 1.0F}.at(std::abs(i - j)) * 0.75F;
      }
    }
    const Dense<float> ones(n, 1, 1.0F);
    Dense<float> load = ones;
    Dense<float> x(n, 1);
    EXPECT_EQ(solve(Solver::cg, beam, load, x).status == Status::success, n == 12);
    Dense<float> bend = product(beam, ones);
    for_each_solver([&](Solver solver) {
      const KrylovResult result = solve(solver, beam, bend, x);
      EXPECT_TRUE(result.status == Status::success || n > 12);
      if (result.status != Status::success) return;
      EXPECT_TRUE(is_near(x, ones, 0.02 / epsilon<float>)) << n << ", " << result.iterations;
    });
  }
}

// After some hundred iterations the residual is small, and x is still wrong by more than its size.
TEST_P(KrylovStopping, ALimitThatLeavesNoTimeToConfirmADoubtfulSolutionIsAFailure) {
  static constexpr int n = 200;
  Sparse<float> beam(n, [](int row, auto add) {
    for (int j = std::max(row - 2, 0); j < std::min(row + 3, n); ++j)
      add(j, std::array{6.0F, -4.0F, 1.0F}.at(std::abs(row - j)) * 0.75F);
  });
  const Dense<float> ones(n, 1, 1.0F);
  Dense<float> b(n, 1);
  b(0, 0) = b(n - 1, 0) = 2.25F;
  b(1, 0) = b(n - 2, 0) = -0.75F;
  Dense<float> x(n, 1);
  const Index needed = solve(Solver::cg, beam, b, x, {.tolerance = 1e-5}).iterations;
  for (const Index spare : {0, 1, 20}) {
    const Status status = solve(Solver::cg, beam, b, x, {.max_iterations = needed + spare}).status;
    EXPECT_TRUE(status != Status::success || is_near(x, ones, 0.02 / epsilon<float>)) << spare;
  }
}

TEST_P(KrylovStopping, AGuessThatDwarfsTheSolutionIsDropped) {
  for_each_solver([&](Solver solver) {
    const Dense<double> a = system_for<double>(solver, 30, random_);
    for (const double size : {1e-20, 1e-160, 1e-300}) {
      const Dense<double> expected(30, 1, size);
      Dense<double> b = product(a, expected);
      Dense<double> x(30, 1, 1.0);
      EXPECT_EQ(solve(solver, a, b, x, {.first_guess = true, .tile = size < 1e-200 ? 9 : 0}).status,
                Status::success);
      EXPECT_TRUE(is_near(x, expected, 1e9 * size));
    }
  });
}

TEST_P(KrylovStopping, BicgstabEndsNoWorseThanItsFirstGuess) {
  // Central differences of a strong wind that turns, on which the method diverges.
  constexpr int side = 24;
  Sparse<double> a(Index{side} * side, [](int row, auto add) {
    const int i = row % side;
    const int j = row / side;
    const double across = 400.0 * (2 * j - side) / side;
    const double along = -400.0 * (2 * i - side) / side;
    if (j > 0) add(row - side, -1 - along);
    if (i > 0) add(row - 1, -1 - across);
    add(row, 4);
    if (i + 1 < side) add(row + 1, -1 + across);
    if (j + 1 < side) add(row + side, -1 + along);
  });
  Dense<double> b(a.rows, 1, 1.0);
  for (const bool first_guess : {false, true}) {
    Dense<double> guess(a.rows, 1);
    if (first_guess)
      guess.for_each([&](double& entry) { entry = random_scalar<double>(random_) / 1000; });
    Dense<double> x = guess;
    std::vector<double> history;
    const KrylovResult result =
        solve(Solver::bicgstab, a, b, x,
              {.max_iterations = 300, .first_guess = first_guess, .history = &history});
    EXPECT_NE(result.status, Status::success);
    EXPECT_GT(history.back(), history.front());
    EXPECT_EQ(x.values, guess.values);
    EXPECT_NEAR(result.relative_residual, relative_residual(a.view(), x, b), 1e-12);
  }
}

TEST_P(KrylovStopping, CgRefusesOneTriangle) {
  for (const bool lower : {false, true}) {
    Dense<double> a = positive_definite<double>(100, random_);
    for (Index j = 0; j < 100; ++j) {
      for (Index i = 0; i < j; ++i) (lower ? a(i, j) : a(j, i)) = 0;
    }
    Dense<double> b(100, 1, 1.0);
    Dense<double> x(100, 1);
    const char* const words =
        lower ? "only zeros above its diagonal" : "only zeros below its diagonal";
    expect_refusal(words, [&] { return solve(Solver::cg, a, b, x, {.tile = 30}); });
    expect_refusal(words,
                   [&] { return solve_placed(Solver::cg, PlacedDense(a, memory()).view, b, x); });
    EXPECT_EQ(solve(Solver::bicgstab, a, b, x).status, Status::success);
  }
}

TEST_P(KrylovStopping, CgDiagnosesAsymmetryLongBeforeItsLimit) {
  for (const double wind : {0.3, 5.0}) {
    Sparse<double> a = mesh<double>(32, wind);
    Dense<double> b(a.rows, 1, 1.0);
    Dense<double> x(a.rows, 1);
    const KrylovResult result = solve(Solver::cg, a, b, x, {.tile = wind > 1 ? 600 : 0});
    EXPECT_EQ(result.status, Status::not_symmetric) << wind;
    EXPECT_LE(result.iterations, 600) << wind;
  }
}

}  // namespace
}  // namespace starling::tests
