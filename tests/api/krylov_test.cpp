#include "tests/api/krylov.hpp"

namespace starling::tests {
namespace {

using Krylov = KrylovTest;
INSTANTIATE_TEST_SUITE_P(, Krylov, scenarios, scenario_name);

TEST_P(Krylov, MeetsTheToleranceOverSizesBlocksFormsAndPreconditioners) {
  for_each_solver([&](Solver solver) {
    for_each_scalar([&]<class T>(T) {
      for (int trial = 0; trial < 18; ++trial) {
        SCOPED_TRACE(trial);
        const Index n = between(random_, 1, 90);
        Dense<T> a = system_for<T>(solver, n, random_);
        Dense<T> b(n, 1, random_);
        Dense<T> x(n, 1, not_a_number<T>, 1);
        const KrylovOptions options{.preconditioner = all_preconditioners.at(trial % 3),
                                    .tile = trial % 2 == 0 ? 0 : between(random_, 15, 40)};
        Sparse<T> narrow(a, random_);
        Sparse<T, std::int64_t> wide(a, random_, 1);
        const KrylovResult result =
            trial < 6    ? solve(solver, narrow, b, x, options)
            : trial < 12 ? solve(solver, wide, b, x, options, 1)
                         : solve_placed(solver, PlacedDense(a, memory()).view, b, x, options);
        EXPECT_EQ(result.status, Status::success);
        EXPECT_LE(result.relative_residual, sizeof(Real<T>) == 4 ? 1e-5 : 1e-8);
        EXPECT_NEAR(result.relative_residual, relative_residual(narrow.view(), x, b),
                    10 * epsilon<T>);
        EXPECT_LE(result.iterations, solver == Solver::bicg || solver == Solver::gmres ? 80 : 40);
        EXPECT_TRUE(is_near(x, x, 0));
      }
    });
  });
}

TEST_P(Krylov, DenseMatrixWithPaddedColumns) {
  for_each_solver([&](Solver solver) {
    const Dense<double> packed = system_for<double>(solver, 50, random_);
    Dense<double> a(50, 50, 0.0, 3);
    for (Index j = 0; j < 50; ++j) std::copy_n(&packed.values[j * 50], 50, &a(0, j));
    const Dense<double> expected(50, 1, random_);
    Dense<double> b = product(a, expected);
    for (const Index tile : {0, 16}) {
      Dense<double> x(50, 1);
      EXPECT_EQ(solve_placed(solver, PlacedDense(a, memory()).view, b, x,
                             {.tolerance = 1e-14, .tile = tile})
                    .status,
                Status::success);
      EXPECT_TRUE(is_near(x, expected, 1e4));
    }
  });
}

TEST_P(Krylov, ZeroRightSideAndExactGuessTakeNoIteration) {
  for_each_solver([&](Solver solver) {
    const Dense<double> a = system_for<double>(solver, 30, random_);
    Dense<double> x(30, 1, random_);
    Dense<double> b = product(a, x);
    const Dense<double> guess = x;
    EXPECT_EQ(solve(solver, a, b, x, {.first_guess = true}).iterations, 0);
    EXPECT_TRUE(is_near(x, guess, 0));

    Dense<double> zero(30, 1);
    const KrylovResult result = solve(solver, a, zero, x, {.first_guess = true, .tile = 8});
    EXPECT_EQ(result.status, Status::success);
    EXPECT_EQ(result.iterations, 0);
    EXPECT_TRUE(is_near(x, zero, 0));
  });
}

TEST_P(Krylov, AGoodGuessSavesIterations) {
  for_each_solver([&](Solver solver) {
    Sparse<double> a = mesh_for(solver, 20);
    Dense<double> b(400, 1, random_);
    Dense<double> x(400, 1);
    const Index from_zero = solve(solver, a, b, x).iterations;
    EXPECT_EQ(solve(solver, a, b, x, {.tolerance = 1e-6}).status, Status::success);
    EXPECT_LT(solve(solver, a, b, x, {.first_guess = true}).iterations, from_zero * 2 / 3);
    EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
  });
}

template <class T>
Dense<T> times_power_of_two(Dense<T> matrix, int exponent) {
  matrix.for_each([&](T& entry) { entry *= std::ldexp(Real<T>{1}, exponent); });
  return matrix;
}

TEST_P(Krylov, ScalingChangesNeitherIterationsNorAnswer) {
  for_each_transpose_free_solver([&](Solver solver) {
    for_each_scalar([&]<class T>(T) {
      const Dense<T> a = system_for<T>(solver, 40, random_);
      Dense<T> b(40, 1, random_);
      const int far = std::numeric_limits<Real<T>>::max_exponent * 2 / 3 / 2 * 2;
      for (const Preconditioner preconditioner : all_preconditioners) {
        const KrylovOptions options{.preconditioner = preconditioner};
        Dense<T> expected(40, 1);
        const Index iterations = solve(solver, a, b, expected, options).iterations;
        for (const auto& [of_a, of_b] :
             {std::pair(0, far), {0, -far}, {far, 0}, {-far, 0}, {far, far}}) {
          SCOPED_TRACE(testing::Message()
                       << static_cast<int>(preconditioner) << " " << of_a << " " << of_b);
          Dense<T> scaled_b = times_power_of_two(b, of_b);
          Dense<T> x(40, 1);
          EXPECT_EQ(solve(solver, times_power_of_two(a, of_a), scaled_b, x, options).iterations,
                    iterations);
          EXPECT_TRUE(is_near(times_power_of_two(x, of_a - of_b), expected, 100));
        }
      }
    });
  });
}

TEST_P(Krylov, IdentityTakesOneIteration) {
  for_each_solver([&](Solver solver) {
    for_each_scalar([&]<class T>(T) {
      Sparse<T> identity(20, [](int row, auto add) { add(row, T{1}); });
      Dense<T> b(20, 1, random_);
      for (const Preconditioner preconditioner : all_preconditioners) {
        Dense<T> x(20, 1, not_a_number<T>);
        const KrylovResult result =
            solve(solver, identity, b, x, {.preconditioner = preconditioner});
        EXPECT_EQ(result.status, Status::success);
        EXPECT_EQ(result.iterations, 1);
        EXPECT_TRUE(is_near(x, b, 8));
      }
    });
  });
}

// The system is singular, but b has no part in the empty rows.
TEST_P(Krylov, EmptyRowsAndBlocks) {
  const auto is_empty = [](int row) { return row / 10 % 2 == 1 || row == 3; };
  Sparse<double> a(50, [&](int row, auto add) {
    if (!is_empty(row)) add(row, 1 + row % 5);
  });
  Dense<double> b(50, 1);
  for (int row = 0; row < 50; ++row) b(row, 0) = is_empty(row) ? 0 : 1;
  for_each_solver([&](Solver solver) {
    for (const Index tile : {0, 10}) {
      Dense<double> x(50, 1, not_a_number<double>);
      EXPECT_EQ(
          solve(solver, a, b, x, {.preconditioner = Preconditioner::none, .tile = tile}).status,
          Status::success);
      EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
      EXPECT_TRUE(is_near(x, x, 0));
    }
  });
}

TEST_P(Krylov, OneVeryLongRow) {
  constexpr int n = 6000;
  constexpr int hub = 4321;
  Sparse<double> arrow(n, [&](int row, auto add) {
    if (row != hub) add(hub, -1);
    for (int column = n - 1; row == hub && column >= 0; --column) {
      if (column != hub) add(column, -1);
    }
    add(row, row == hub ? n : 2 + row % 7);
  });
  Dense<double> b(n, 1, random_);
  for_each_solver([&](Solver solver) {
    for (const Index tile : {0, 1000}) {
      Dense<double> x(n, 1);
      EXPECT_EQ(solve(solver, arrow, b, x, {.tile = tile}).status, Status::success);
      EXPECT_LE(relative_residual(arrow.view(), x, b), 1e-8);
    }
  });
}

// More iterations than one task runs, on more rows than a kernel has threads at once.
TEST_P(Krylov, LongSolvesAndLargeOnes) {
  for (const auto& [n, diagonal] : {std::pair(1300, 2.0), {400'000, 4.0}}) {
    Sparse<double> a(n, [rows = n, middle = diagonal](int row, auto add) {
      if (row > 0) add(row - 1, -1);
      add(row, middle);
      if (row + 1 < rows) add(row + 1, -1);
    });
    Dense<double> b(n, 1, 1.0);
    Dense<double> x(n, 1);
    std::vector<double> history;
    const KrylovResult result = solve(Solver::cg, a, b, x, {.history = &history});
    EXPECT_EQ(result.status, Status::success);
    EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
    EXPECT_EQ(std::ssize(history), result.iterations + 1);
    // In exact arithmetic b has only the symmetric half of the eigenvectors.
    EXPECT_LE(result.iterations, diagonal == 2 ? n / 2 + 2 : 15);
  }
}

TEST_P(Krylov, ChebyshevTakesFarFewerIterationsThanJacobi) {
  for_each_solver([&](Solver solver) {
    Sparse<double> a = mesh_for(solver, 30);
    Dense<double> b(900, 1, random_);
    Dense<double> x(900, 1);
    const Index with_jacobi = solve(solver, a, b, x).iterations;
    EXPECT_LT(solve(solver, a, b, x, {.preconditioner = Preconditioner::chebyshev}).iterations,
              with_jacobi / 3);
    EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
  });
}

// Over few distinct eigenvalues it ends at once. Without a preconditioner its residual never rises.
TEST_P(Krylov, MinresSolvesAnIndefiniteSystem) {
  for_each_scalar([&]<class T>(T) {
    Dense<T> a = positive_definite<T>(60, random_);
    for (Index i = 0; i < 60; i += 3) a(i, i) = -a(i, i);
    const Dense<T> expected(60, 1, random_);
    Dense<T> b = product(a, expected);
    for (const Preconditioner preconditioner : {Preconditioner::none, Preconditioner::jacobi}) {
      Dense<T> x(60, 1);
      std::vector<double> history;
      const KrylovOptions options{
          .preconditioner = preconditioner, .tile = 25, .history = &history};
      EXPECT_EQ(solve(Solver::minres, a, b, x, options).status, Status::success);
      EXPECT_TRUE(is_near(x, expected, (DoubleScalar<T> ? 1e-6 : 1e-3) / epsilon<T>));
      for (std::size_t i = 1; i < history.size() && preconditioner == Preconditioner::none; ++i)
        EXPECT_LE(history[i], 1.001 * history[i - 1]);
    }

    Sparse<T> exchange(8, [](int row, auto add) { add(row ^ 1, T{2}); });
    Dense<T> first(8, 1);
    first(0, 0) = 1;
    Dense<T> x(8, 1);
    EXPECT_EQ(solve(Solver::minres, exchange, first, x, {.preconditioner = Preconditioner::none})
                  .iterations,
              2);
    EXPECT_EQ(x(1, 0), T{0.5});
  });
}

TEST_P(Krylov, BicgTakesCgsStepsOnAHermitianMatrix) {
  using T = std::complex<double>;
  const Dense<T> a = positive_definite<T>(60, random_);
  Dense<T> b(60, 1, random_);
  for (const Preconditioner preconditioner : all_preconditioners) {
    const KrylovOptions few{.max_iterations = 2, .preconditioner = preconditioner, .tile = 17};
    Dense<T> by_cg(60, 1);
    Dense<T> by_bicg(60, 1);
    EXPECT_EQ(solve(Solver::cg, a, b, by_cg, few).iterations, 2);
    EXPECT_EQ(solve(Solver::bicg, a, b, by_bicg, few).iterations, 2);
    EXPECT_TRUE(is_near(by_bicg, by_cg, 100));
  }
}

// That holds only if the shadow follows the true adjoints of A and of the preconditioner.
TEST_P(Krylov, BicgEndsWithinAsManyIterationsAsThereAreRows) {
  using T = std::complex<double>;
  constexpr Index n = 7;
  for (int trial = 0; trial < 12; ++trial) {
    Dense<T> a(n, n, random_);
    for (Index i = 0; i < n; ++i) a(i, i) = T{3, static_cast<double>(i) - 3};
    const Dense<T> expected(n, 1, random_);
    Dense<T> b = product(a, expected);
    Dense<T> x(n, 1);
    const KrylovOptions options{.tolerance = 1e-10,
                                .preconditioner = all_preconditioners.at(trial % 3),
                                .tile = trial % 2 * 3};
    const KrylovResult result =
        trial < 6 ? solve(Solver::bicg, a, b, x, options)
                  : solve_placed(Solver::bicg, PlacedDense(a, memory()).view, b, x, options);
    EXPECT_EQ(result.status, Status::success) << trial;
    EXPECT_LE(result.iterations, n) << trial;
    EXPECT_TRUE(is_near(x, expected, 1e7)) << trial;
  }
}

TEST_P(Krylov, BicgRefusesAPreconditionerWithoutAnAdjoint) {
  Sparse<double> a = mesh_for(Solver::bicg, 4);
  Dense<double> b(16, 1, random_);
  Dense<double> x(16, 1);
  const HostPreconditioner<double> identity = [](const double* r, double* z, Index n,
                                                 void* /*context*/) { std::copy_n(r, n, z); };
  expect_refusal("options.precondition gives no adjoint",
                 [&] { return solve(Solver::bicg, a, b, x, {.precondition = identity}); });
}

TEST_P(Krylov, TheSameCallGivesTheSameBits) {
  if (placement() == Placement::automatic) GTEST_SKIP() << "the models may move the solve";
  for_each_transpose_free_solver([&](Solver solver) {
    Sparse<double> a = mesh_for(solver, 16);
    Dense<double> b(256, 1, random_);
    Dense<double> first(256, 1);
    Dense<double> second(256, 1);
    EXPECT_EQ(solve(solver, a, b, first, {.tile = 50}).iterations,
              solve(solver, a, b, second, {.tile = 50}).iterations);
    EXPECT_EQ(first.values, second.values);
  });
}

}  // namespace
}  // namespace starling::tests
