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
  const double squares =
      std::inner_product(v.values.data(), v.values.data() + n, v.values.data(), 0.0);
  for (const double eigenvalue : {1e-9, 1e-11}) {
    Dense<double> a(n, n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i)
        a(i, j) = (i == j ? 1 : 0) - (1 - eigenvalue) * (v(i, 0) * v(j, 0)) / squares;
    }
    const Dense<double> expected = around_one<double>(n);
    Dense<double> b = product(a, expected);
    Sparse<double> sparse(a, random_);
    expect_no_hidden_error(sparse, b, expected);

    Dense<double> x(n, 1);
    EXPECT_EQ(solve_placed(Solver::cg, PlacedDense(a, memory()).view, b, x).status,
              Status::success);
    EXPECT_TRUE(is_near(x, expected, 0.01 / epsilon<double>));
    const LinearOperator<double> routine{n, [&](const double* from, double* to) {
                                           Dense<double> given(n, 1);
                                           std::copy_n(from, n, &given(0, 0));
                                           std::copy_n(&product(a, given)(0, 0), n, to);
                                         }};
    EXPECT_EQ(cg(routine, b.view(), x.view()).status, Status::success);
    EXPECT_TRUE(is_near(x, expected, 0.01 / epsilon<double>));
  }
}

TEST_P(KrylovConfirmation, ItIsFreeUnderDiagonalDominanceAndCanBeDeclined) {
  const auto extra_iterations = [&](Solver solver, Sparse<double> a, Dense<double> b,
                                    KrylovOptions options = {}) {
    Dense<double> x(a.rows, 1);
    const KrylovResult result = solve(solver, a, b, x, options);
    EXPECT_EQ(result.status, Status::success);
    return result.iterations - solve(solver, a, b, x, {.tolerance = 1e-8}).iterations;
  };
  const Dense<double> b = around_one<double>(400);
  EXPECT_EQ(extra_iterations(Solver::cg, insulated_mesh<double>(20, 0.1), b), 0);
  EXPECT_EQ(extra_iterations(Solver::bicgstab, insulated_mesh<double>(20, 1), b), 0);
  EXPECT_GT(extra_iterations(Solver::bicgstab, mesh<double>(20, 0.5), b), 0);
  EXPECT_EQ(extra_iterations(Solver::bicgstab, mesh<double>(20, 0.5), b, {.confirm = false}), 0);
}

TEST_P(KrylovConfirmation, ALimitOrACancellationThatCutsItShortIsNoSuccess) {
  InsulatedSlab<double> slab(12, 1e-10);
  Dense<double> x(slab.x.rows, 1);
  const Index passes = solve(Solver::cg, *slab.a, slab.b, x, {.confirm = false}).iterations;
  for (const Index limit : {passes, passes + 1}) {
    const KrylovResult result = solve(Solver::cg, *slab.a, slab.b, x, {.max_iterations = limit});
    EXPECT_EQ(result.status, Status::inaccurate);
    EXPECT_EQ(result.iterations, limit);
    EXPECT_LE(relative_residual(slab.a->view(), x, slab.b), 1e-8);
  }
  int refusals = 0;
  const auto until_it_passes = [&](Index iterations, double /*residual*/) {
    return iterations < passes || ++refusals > 1;
  };
  EXPECT_EQ(solve(Solver::cg, *slab.a, slab.b, x, with_callbacks({}, until_it_passes)).status,
            Status::cancelled);
  EXPECT_EQ(refusals, 1);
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
    EXPECT_LE(relative_residual(a.view(), x, b), 1e-11);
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
      EXPECT_EQ(solve(solver, a, b, x).status, Status::success) << excess;
      EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
      x.for_each([&](double entry) { EXPECT_LT(std::abs(entry), 20) << excess; });
    });
  }
}

}  // namespace
}  // namespace starling::tests
