// Errors that a residual of the default tolerance hides, and what looking for them costs.
#include "tests/api/krylov.hpp"
#include "tests/meshes.hpp"
#include "tests/scaled_systems.hpp"

namespace starling::tests {
namespace {

/// A mesh with no flow across its edge, and that much added to the diagonal.
template <class T>
Sparse<T> insulated_mesh(int side, double shift) {
  Sparse<T> a = diffusion<T>(
      side, [](int, int, int) { return 1.0; }, false);
  for (T& entry : a.values) {
    if (std::real(entry) > 0) entry += static_cast<Real<T>>(shift);
  }
  return a;
}

/// Symmetric, with that eigenvalue in one direction, and all others 1.
template <class T>
Dense<T> with_one_eigenvalue(const Dense<double>& direction, double eigenvalue) {
  const double* const v = direction.values.data();
  const Index n = direction.rows;
  const double squares = std::inner_product(v, v + n, v, 0.0);
  Dense<T> a(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i)
      a(i, j) = static_cast<T>((i == j ? 1 : 0) - (1 - eigenvalue) * (v[i] * v[j]) / squares);
  }
  return a;
}

/// By Gauss–Jordan elimination in extended precision, for a positive definite A.
template <class T>
Dense<T> exact_solution(const Dense<T>& a, const Dense<T>& b) {
  const Index n = a.rows;
  std::vector rows(n, std::vector<long double>(n + 1));
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= n; ++j) rows[i][j] = j < n ? a(i, j) : b(i, 0);
  }
  for (Index k = 0; k < n; ++k) {
    for (Index i = 0; i < n; ++i) {
      const long double factor = i == k ? 0 : rows[i][k] / rows[k][k];
      for (Index j = k; j <= n; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  Dense<T> x(n, 1);
  for (Index i = 0; i < n; ++i) x(i, 0) = static_cast<T>(rows[i][n] / rows[i][i]);
  return x;
}

class KrylovConfirmation : public KrylovTest {
 protected:
  /// Restarts may keep GMRES from the hidden part, and BiCGSTAB may diverge, but both must say so.
  template <class T>
  void expect_no_hidden_error(Sparse<T>& a, Dense<T> b, const Dense<T>& expected) {
    const Index tile = random_() % 4 == 0 ? a.rows / 2 : 0;
    for_each_solver([&](Solver solver) {
      Dense<T> x(a.rows, 1);
      const KrylovResult result = solve(solver, a, b, x, {.tile = tile});
      if (result.status == Status::success || solver == Solver::cg) {
        EXPECT_EQ(result.status, Status::success);
        EXPECT_TRUE(is_near(x, expected, 0.01 / epsilon<T>));
      }
      EXPECT_NEAR(result.relative_residual, relative_residual(a.view(), x, b), 20 * epsilon<T>);
    });
  }

  /// From 1/2 to 3/2.
  template <class T>
  Dense<T> around_one(Index n) {
    Dense<T> x(n, 1, random_);
    x.for_each([](T& entry) { entry = T{1} + entry / Real<T>{2}; });
    return x;
  }
};
INSTANTIATE_TEST_SUITE_P(, KrylovConfirmation, scenarios, scenario_name);

TEST_P(KrylovConfirmation, NoLayerHidesThePartBehindIt) {
  for (const double insulation : {1e-7, 1e-9, 1e-11}) {
    SCOPED_TRACE(insulation);
    InsulatedSlab<double> slab(12, insulation);
    expect_no_hidden_error(*slab.a, slab.b, slab.x);
    Dense<double> x(slab.x.rows, 1);
    EXPECT_EQ(
        solve(Solver::gmres, *slab.a, slab.b, x, {.preconditioner = Preconditioner::amg}).status,
        Status::success);
    EXPECT_TRUE(is_near(x, slab.x, 1e-3 / epsilon<double>));
  }
}

// A value of 1 is fixed at one end, and all else is insulated, so x is 1 throughout.
TEST_P(KrylovConfirmation, NorDoesOneTooWeakForThePrecision) {
  constexpr int side = 10;
  const auto check = [&]<class T>(T /*zero*/, double decades) {
    SCOPED_TRACE(decades);
    const double tie = std::pow(10, -decades);
    Sparse<T> a = diffusion<T>(
        side, [&](int i, int /*j*/, int axis) { return axis == 0 && i == side / 2 ? tie : 1; },
        false);
    Dense<T> b(a.rows, 1);
    for (Index row = 0; row < a.rows; row += side) {
      a.values[a.starts[row + 1] - 1] += b(row, 0) = 1;
    }
    const Dense<T> ones(a.rows, 1, T{1});
    const auto expect_right_or_refused = [&](Solver solver, const auto& matrix) {
      Dense<T> x(a.rows, 1);
      const Status status = solve_placed(solver, matrix, b, x).status;
      EXPECT_TRUE(status == Status::inaccurate ||
                  (status == Status::success && is_near(x, ones, 0.05 / epsilon<T>)))
          << to_string(status);
    };
    for_each_solver(
        [&](Solver solver) { expect_right_or_refused(solver, PlacedSparse(a, memory(), 0).view); });
    if (memory() == Memory::device || placement() == Placement::gpu) return;
    for_each_transpose_free_solver(
        [&](Solver solver) { expect_right_or_refused(solver, operator_of(a)); });
  };
  std::uniform_real_distribution part(0.0, 1.0);
  for (const int decades : {11, 12, 13, 15, 30}) check(0.0, decades + part(random_));
  for (const int decades : {4, 5, 6, 12}) check(0.0F, decades + part(random_));
}

// No entry is small beside its row.
TEST_P(KrylovConfirmation, NorDoesASmoothBarrier) {
  constexpr int side = 16;
  const auto link = [](int i, int /*j*/, int /*axis*/) {
    return std::pow(10, std::min(std::abs(i - 7) - 6, 0) * 1.5);
  };
  Sparse<float> a = diffusion<float>(side, link, false);
  Dense<float> b(a.rows, 1);
  for (Index row = 0; row < a.rows; row += side) a.values[a.starts[row + 1] - 1] += b(row, 0) = 1;
  for_each_solver([&](Solver solver) {
    Dense<float> x(a.rows, 1);
    EXPECT_NE(solve(solver, a, b, x).status, Status::success);
  });
}

TEST_P(KrylovConfirmation, NorDoesAWeakTieToTheGroundHideTheMean) {
  for_each_scalar([&]<class T>(T /*zero*/) {
    const double decades = std::uniform_real_distribution(0.0, 1.0)(random_);
    const double shift = std::pow(10, DoubleScalar<T> ? -8 - 2 * decades : -3.5 - decades / 2);
    SCOPED_TRACE(shift);
    Sparse<T> a = insulated_mesh<T>(8, shift);
    const Dense<T> expected = around_one<T>(a.rows);
    expect_no_hidden_error(a, product(a, expected), expected);
  });
}

// Nothing in the entries or in the iteration hints at the one small eigenvalue.
TEST_P(KrylovConfirmation, NorDoesOneSmallEigenvalueOfADenseMatrix) {
  constexpr Index n = 100;
  const Dense<double> v = around_one<double>(n);
  for (const double eigenvalue : {1e-9, 1e-11}) {
    Dense<double> a = with_one_eigenvalue<double>(v, eigenvalue);
    const Dense<double> expected = around_one<double>(n);
    Dense<double> b = product(a, expected);
    Sparse<double> sparse(a, random_);
    expect_no_hidden_error(sparse, b, expected);

    Dense<double> x(n, 1);
    EXPECT_EQ(solve_placed(Solver::cg, PlacedDense(a, memory()).view, b, x).status,
              Status::success);
    EXPECT_TRUE(is_near(x, expected, 0.01 / epsilon<double>));
    EXPECT_EQ(cg(operator_of(sparse), b.view(), x.view()).status, Status::success);
    EXPECT_TRUE(is_near(x, expected, 0.01 / epsilon<double>));
  }
}

TEST_P(KrylovConfirmation, ItIsFreeUnderDiagonalDominanceAndCanBeDeclined) {
  const auto extra_iterations = [&](Solver solver, Sparse<double> a, Dense<double> b,
                                    KrylovOptions options = {}) {
    Dense<double> x(a.rows, 1);
    const KrylovResult result = solve(solver, a, b, x, options);
    EXPECT_EQ(result.status, Status::success);
    EXPECT_FALSE(result.looks_singular);
    EXPECT_EQ(result.iterations, solve(solver, a, b, x, {.tolerance = 1e-8}).iterations);
    return result.confirming_iterations;
  };
  const Dense<double> b = around_one<double>(400);
  EXPECT_EQ(extra_iterations(Solver::cg, insulated_mesh<double>(20, 0.1), b), 0);
  EXPECT_EQ(extra_iterations(Solver::bicgstab, insulated_mesh<double>(20, 1), b), 0);
  EXPECT_GT(extra_iterations(Solver::bicgstab, mesh<double>(20, 0.5), b), 0);
  EXPECT_EQ(extra_iterations(Solver::bicgstab, mesh<double>(20, 0.5), b, {.confirm = false}), 0);
}

TEST_P(KrylovConfirmation, APreparedMatrixIsProbedOnceAndStillHidesNothing) {
  Sparse<double> plain = mesh<double>(20);
  InsulatedSlab<double> slab(12, 1e-10);
  const PlacedSparse placed_plain(plain, memory(), 0);
  const PlacedSparse placed_slab(*slab.a, memory(), 0);
  const PreparedMatrix easy(placed_plain.view, {.placement = placement()});
  const PreparedMatrix hard(placed_slab.view, {.placement = placement()});
  for (const double unit : {1.0, 1e-100, 3e50}) {
    Dense<double> load = around_one<double>(plain.rows);
    Dense<double> x(plain.rows, 1);
    const KrylovResult result = solve_placed(Solver::cg, easy, load, x);
    EXPECT_EQ(result.status, Status::success);
    EXPECT_EQ(result.confirming_iterations > 0, unit == 1);

    Dense<double> b = slab.b;
    b.for_each([&](double& entry) { entry *= unit; });
    Dense<double> y(b.rows, 1);
    EXPECT_EQ(solve_placed(Solver::cg, hard, b, y).status, Status::success);
    y.for_each([&](double& entry) { entry /= unit; });
    EXPECT_TRUE(is_near(y, slab.x, 1e-3 / epsilon<double>));
  }
}

TEST_P(KrylovConfirmation, ALimitOrACancellationThatCutsItShortIsNoSuccess) {
  InsulatedSlab<double> slab(12, 1e-10);
  Dense<double> x(slab.x.rows, 1);
  const Index passes = solve(Solver::cg, *slab.a, slab.b, x, {.confirm = false}).iterations;
  for (const Index limit : {passes, passes + 1}) {
    const KrylovResult result = solve(Solver::cg, *slab.a, slab.b, x, {.max_iterations = limit});
    EXPECT_EQ(result.status, Status::inaccurate);
    EXPECT_EQ(result.iterations, passes);
    EXPECT_LE(relative_residual(slab.a->view(), x, slab.b), 1e-8);
  }
  int refusals = 0;
  const auto until_it_passes = [&](Index iterations, double /*residual*/) {
    return iterations < passes || ++refusals > 1;
  };
  EXPECT_EQ(solve(Solver::cg, *slab.a, slab.b, x, with_callbacks({}, until_it_passes)).status,
            Status::cancelled);
  EXPECT_EQ(refusals, 1);
  EXPECT_LE(relative_residual(slab.a->view(), x, slab.b), 1e-8);
}

TEST_P(KrylovConfirmation, AGuessThatAlreadyPassesIsConfirmed) {
  Sparse<double> a = mesh<double>(24);
  Dense<double> b(a.rows, 1, 1.0);
  Dense<double> guess(a.rows, 1);
  ASSERT_EQ(solve(Solver::cg, a, b, guess).status, Status::success);
  b.for_each([](double& entry) { entry += 5e-9; });
  for_each_solver([&](Solver solver) {
    Dense<double> x = guess;
    EXPECT_EQ(solve(solver, a, b, x, {.first_guess = true, .restart = 4}).status, Status::success);
    EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
  });
}

TEST_P(KrylovConfirmation, ASingularSystemThatIsNearlyConsistentKeepsAModestSolution) {
  Sparse<double> a = insulated_mesh<double>(12, 0);
  const Dense<double> consistent = product(a, around_one<double>(a.rows));
  for (const double excess : {0.0, 1e-9}) {
    Dense<double> b = consistent;
    b.for_each([&](double& entry) { entry += excess; });
    for_each_solver([&](Solver solver) {
      Dense<double> x(a.rows, 1);
      const KrylovResult result = solve(solver, a, b, x);
      EXPECT_EQ(result.status, Status::success) << excess;
      EXPECT_TRUE(result.looks_singular);
      EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
      x.for_each([&](double entry) { EXPECT_LT(std::abs(entry), 20) << excess; });
    });
  }
}

TEST_P(KrylovConfirmation, OneWithOtherNullVectorsIsSolvedUnlessItAlsoHasAWeakTie) {
  constexpr int side = 12;
  for (const double tie : {1.0, 1e-15}) {
    const auto link = [&](int i, int j, int axis) {
      if (axis == 1 && j == side / 2) return 0.0;
      return axis == 0 && i == side / 3 ? tie : 1;
    };
    Sparse<double> halves = diffusion<double>(side, link, false);
    Dense<double> b = product(halves, around_one<double>(halves.rows));
    Dense<double> whole(halves.rows, halves.rows);
    for (Index i = 0; i < halves.rows; ++i) {
      for (Index at = halves.starts[i]; at < halves.starts[i + 1]; ++at)
        whole(i, halves.columns[at]) = halves.values[at];
    }
    const auto check = [&](Solver solver, const auto& a) {
      Dense<double> x(b.rows, 1);
      const KrylovResult result = solve_placed(solver, a, b, x);
      EXPECT_EQ(result.status, tie == 1 ? Status::success : Status::inaccurate);
      EXPECT_EQ(result.looks_singular, tie == 1);
      EXPECT_LE(relative_residual(halves.view(), x, b), tie == 1 ? 1e-13 : 1e-8);
    };
    for_each_solver([&](Solver solver) { check(solver, PlacedSparse(halves, memory(), 0).view); });
    const PlacedDense placed(whole, memory());
    check(Solver::cg, placed.view);
    check(Solver::minres, PreparedMatrix<double>(placed.view, {.placement = placement()}));
  }
}

TEST_P(KrylovConfirmation, AProbeThatFailsForOneMethodDoesNotMisleadAnother) {
  Sparse<double> a = shifted_mesh<double>(12, 0.7);
  const Dense<double> expected = around_one<double>(a.rows);
  Dense<double> b = product(a, expected);
  const PlacedSparse placed(a, memory(), 0);
  const PreparedMatrix prepared(placed.view, {.placement = placement()});
  Dense<double> x = expected;
  solve_placed(Solver::cg, prepared, b, x, {.first_guess = true});
  const KrylovResult result = solve_placed(Solver::minres, prepared, b, x);
  EXPECT_EQ(result.status, Status::success);
  EXPECT_FALSE(result.looks_singular);
  EXPECT_TRUE(is_near(x, expected, 1e-3 / epsilon<double>));
}

TEST_P(KrylovConfirmation, NorDoesOneThatFailsWithPoorSettings) {
  Sparse<double> a = shifted_mesh<double>(12, 0.7);
  const Dense<double> expected = around_one<double>(a.rows);
  Dense<double> b = product(a, expected);
  const PlacedSparse placed(a, memory(), 0);
  const KrylovOptions good{.preconditioner = Preconditioner::none, .restart = a.rows};
  KrylovOptions poor = good;
  poor.first_guess = true;
  const auto expect_no_trace_of = [&](const KrylovOptions& options) {
    const PreparedMatrix prepared(placed.view, {.placement = placement()});
    Dense<double> x = expected;
    ASSERT_TRUE(solve_placed(Solver::gmres, prepared, b, x, options).looks_singular);
    const KrylovResult result = solve_placed(Solver::gmres, prepared, b, x, good);
    EXPECT_EQ(result.status, Status::success);
    EXPECT_FALSE(result.looks_singular);
  };
  const auto drop_a_row = [](const double* r, double* z, Index n) {
    std::copy_n(r, n, z);
    z[0] = 0;
  };
  if (memory() != Memory::device && placement() != Placement::gpu)
    expect_no_trace_of(with_callbacks(poor, drop_a_row));
  poor.restart = 1;
  expect_no_trace_of(poor);
}

// With few rows, the computed residual is often zero while x is still wrong.
TEST_P(KrylovConfirmation, RoundingInTheResidualHidesNoError) {
  const auto check = [&]<class T>(T /*zero*/) {
    Random random(10);
    int successes = 0;
    for (int trial = 0; trial < 60; ++trial) {
      const Index n = 2 + trial % 3;
      const double eigenvalue = epsilon<T> * std::pow(2, trial % 20 < 16 ? trial % 4 : 12);
      Dense<T> a = with_one_eigenvalue<T>(Dense<double>(n, 1, random), eigenvalue);
      Dense<T> b = product(a, Dense<T>(n, 1, random));
      Dense<T> x(n, 1);
      const KrylovResult result = solve_placed(Solver::cg, PlacedDense(a, memory()).view, b, x);
      if (result.status != Status::success || result.looks_singular) continue;
      ++successes;
      EXPECT_LE(relative_distance(x, exact_solution(a, b)), 0.03) << trial;
    }
    EXPECT_GE(successes, 12);
  };
  check(0.0F);
  check(0.0);
}

TEST_P(KrylovConfirmation, ACorrectionNeverInflatesTheNullVectors) {
  constexpr int side = 12;
  const auto link = [](int i, int j, int axis) {
    return axis == 1 && j == side / 2 ? 0 : 1 + (i + j) % 3 / 7.0;
  };
  Sparse<double> halves = diffusion<double>(side, link, false);
  for (const double excess : {1e-13, 1e-12, 1e-11}) {
    Dense<double> b = product(halves, around_one<double>(halves.rows));
    b.for_each([&](double& entry) { entry += excess; });
    for_each_solver([&](Solver solver) {
      Dense<double> x(b.rows, 1);
      EXPECT_EQ(solve(solver, halves, b, x).status, Status::inaccurate) << excess;
      x.for_each([&](double entry) { EXPECT_LT(std::abs(entry), 3) << excess; });
    });
  }
}

// Among so many, some have a weak direction along which the probe has only a small component.
TEST(KrylovConfirmationOnAnyWorker, NoDirectionEscapesTheProbe) {
  constexpr Index n = 24;
  Random random(8);
  for (int trial = 0; trial < 600; ++trial) {
    const Dense<double> v(n, 1, random);
    const Dense<double> a = with_one_eigenvalue<double>(v, 1e-9);
    const Dense<double> expected(n, 1, random);
    const Dense<double> b = product(a, expected);
    Dense<double> x = expected;
    for (Index i = 0; i < n; ++i) x(i, 0) += 0.03 * v(i, 0);
    ASSERT_EQ(cg(a.view(), b.view(), x.view(), {.first_guess = true}).status, Status::success);
    ASSERT_LE(relative_distance(x, expected), 0.01) << trial;
  }
}

TEST(KrylovConfirmationOnAnyWorker, NorDoesTheCheckedSolverTrustATinyResidualInSinglePrecision) {
  Random random(11);
  for (int trial = 0; trial < 1500; ++trial) {
    const Index n = 4 + trial % 4;
    const Dense<float> a =
        with_one_eigenvalue<float>(Dense<double>(n, 1, random), 5e-7 * (1 + trial % 7));
    const Dense<float> b = product(a, Dense<float>(n, 1, random));
    Dense<float> x(n, 1);
    const Method method = trial % 3 == 0 ? Method::minres : Method::gmres;
    const SolveResult result = starling::solve(a.view(), b.view(), x.view(), {.method = method});
    if (result.status != Status::success || !result.warnings.empty()) continue;
    EXPECT_LE(relative_distance(x, exact_solution(a, b)), 0.03) << trial;
  }
}

// There the second correction often fails, while the residual is not yet small enough.
TEST(KrylovConfirmationOnAnyWorker, NorDoesTheCheckedSolverPassAMeanThatItCouldNotCorrect) {
  Random random(9);
  for (int trial = 0; trial < 40; ++trial) {
    const Sparse<double> a = insulated_mesh<double>(24, 1e-12 * (1 + trial % 4));
    Dense<double> expected(a.rows, 1, random);
    expected.for_each([](double& entry) { entry = 1 + entry / 2; });
    const Dense<double> b = product(a, expected);
    Dense<double> x(b.rows, 1);
    SolveOptions options{.method = Method::bicgstab};
    options.preconditioner = Preconditioner::none;
    const SolveResult result = starling::solve(a.view(), b.view(), x.view(), options);
    EXPECT_TRUE(result.status != Status::success || relative_distance(x, expected) <= 0.01)
        << trial;
  }
}

}  // namespace
}  // namespace starling::tests
