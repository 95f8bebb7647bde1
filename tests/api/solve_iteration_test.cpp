// The checked solver on systems where a small residual can hide a large error.
#include "tests/api/solve_fixture.hpp"
#include "tests/meshes.hpp"

namespace starling::tests {
namespace {

using CheckedIteration = SolveTest;
INSTANTIATE_TEST_SUITE_P(, CheckedIteration, scenarios, scenario_name);

TEST_P(CheckedIteration, IteratesOnALargeSystemWhoseWallsAreHeldByAPenalty) {
  for (const double weight : {1e4, 1e30}) {
    PenaltyProblem problem(64, weight);
    Dense<double> x(problem.x.rows, 1);
    const SolveResult result = solve(PlacedSparse(problem.a, memory(), 0).view, problem.b.view(),
                                     x.view(), {.placement = placement()});
    EXPECT_EQ(result.status, Status::success);
    EXPECT_THAT(result.reason, testing::AnyOf(testing::HasSubstr("positive diagonal"),
                                              testing::HasSubstr("longer than")));
    EXPECT_TRUE(problem.is_solved_by(x)) << weight;
  }
}

TEST_P(CheckedIteration, AnIterationFindsTheErrorBehindInsulation) {
  const auto check = [&]<class T>(T error, int power) {
    InsulatedSlab<T> slab(24, std::ldexp(1.0, -power));
    for (const Method method :
         {Method::cg, Method::minres, Method::bicgstab, Method::bicg, Method::gmres}) {
      SCOPED_TRACE(testing::Message() << to_string(method) << ", 2^-" << power);
      Dense<T> x(slab.x.rows, 1);
      const SolveResult result = solve(PlacedSparse(*slab.a, memory(), 0).view, slab.b.view(),
                                       x.view(), {.placement = placement(), .method = method});
      const bool is_in_reach = DoubleScalar<T> && method == Method::cg && power < 40;
      EXPECT_TRUE(result.status == Status::success || !is_in_reach);
      if (result.status != Status::success) continue;
      EXPECT_TRUE(is_near(x, slab.x, error / epsilon<T>));
      EXPECT_THAT(result.warnings, testing::IsEmpty());
    }
  };
  for (const int power : {20, 27, 33, 52, 70}) check(1e-4, power);
  for (const int power : {10, 16, 20, 24, 30, 40}) check(1e-2F, power);
}

// Only one face is held, so x is 1 everywhere. Scaled rows make the matrix unsymmetric.
TEST_P(CheckedIteration, NoContrastHidesThePartBehindALayer) {
  constexpr int side = 30;
  for (const double contrast : {1e-10, 1e-11, 1e-12, 7e-13, 3e-13, 1e-13, 3e-14, 1e-14}) {
    const auto link = [&](int /*i*/, int j, int axis) {
      return j > 11 - axis && j < 15 ? contrast : 1;
    };
    for (const bool is_scaled : {false, true}) {
      Sparse<double> a = diffusion<double>(side, link, false);
      Dense<double> b(a.rows, 1);
      for (int row = 0; row < a.rows; ++row) {
        const std::span entries(&a.values[a.starts[row]], a.starts[row + 1] - a.starts[row]);
        if (row < side) entries.back() += b(row, 0) = 1;
        const double scale = is_scaled ? std::ldexp(1.0, -std::ilogb(entries.back())) : 1;
        for (double& entry : entries) entry *= scale;
        b(row, 0) *= scale;
      }
      for (const Preconditioner preconditioner : {Preconditioner::jacobi, Preconditioner::amg}) {
        for (const Method method : {Method::bicgstab, Method::cg, Method::minres}) {
          if (is_scaled && method != Method::bicgstab) continue;
          Dense<double> x(a.rows, 1, 1.0);
          const SolveResult result = solve(a.view(), b.view(), x.view(),
                                           {.placement = placement(),
                                            .method = method,
                                            .max_iterations = method == Method::cg ? -1 : 400,
                                            .preconditioner = preconditioner});
          EXPECT_TRUE(is_near(x, Dense<double>(a.rows, 1, 1.0), 0.02 / epsilon<double>))
              << contrast << ' ' << to_string(method) << ' ' << to_string(preconditioner);
          EXPECT_TRUE(result.status == Status::success || method != Method::cg || contrast < 1e-10)
              << result.failure;
        }
      }
    }
  }
}

// The conductivity falls over many layers and rises again, so no entry is small beside its row.
TEST_P(CheckedIteration, NorDoesInsulationThatIsGraded) {
  constexpr int side = 24;
  for (const double contrast : {1e-6, 1e-9, 1e-12, 1e-14, 1e-15, 1e-16, 1e-20}) {
    const auto link = [&](int /*i*/, int j, int /*axis*/) {
      return std::pow(contrast, std::max(1 - std::abs(j - 11) / 8.0, 0.0));
    };
    Sparse<double> a = diffusion<double>(side, link, false);
    Dense<double> b(a.rows, 1);
    for (int row = 0; row < side; ++row) a.values[a.starts[row + 1] - 1] += b(row, 0) = 1;
    for (const Method method : {Method::automatic, Method::sparse_direct, Method::cholesky,
                                Method::cg, Method::minres, Method::bicgstab}) {
      SCOPED_TRACE(testing::Message() << contrast << ' ' << to_string(method));
      Dense<double> x(a.rows, 1, 1.0);
      const SolveResult result =
          solve(a.view(), b.view(), x.view(),
                {.placement = placement(), .method = method, .max_iterations = 400});
      EXPECT_TRUE(is_near(x, Dense<double>(a.rows, 1, 1.0), 0.02 / epsilon<double>));
      EXPECT_TRUE(result.status == Status::success || contrast < 1e-9) << result.failure;
    }
  }
}

// Some pair's entries in any one random right-hand side cancel.
TEST(CheckedIterationOnAnyWorker, NoPairOfCellsHidesBehindItsTies) {
  constexpr int side = 12;
  for (int cell = side; cell + 1 < side * side; ++cell) {
    const auto link = [&](int i, int j, int axis) {
      const auto is_inside = [&](int at) { return at == cell || at == cell + 1; };
      return is_inside(i + side * j) != is_inside(i + side * j + (axis == 0 ? 1 : side)) ? 0x1p-60
                                                                                         : 1;
    };
    Sparse<double> a = diffusion<double>(side, link, false);
    Dense<double> b(a.rows, 1);
    for (int row = 0; row < side; ++row) a.values[a.starts[row + 1] - 1] += b(row, 0) = 1;
    Dense<double> x(a.rows, 1, 1.0);
    static_cast<void>(solve(a.view(), b.view(), x.view(), {.method = Method::cg}));
    EXPECT_TRUE(is_near(x, Dense<double>(a.rows, 1, 1.0), 0.02 / epsilon<double>)) << cell;
  }
}

TEST(CheckedIterationOnAnyWorker, AnEasyRightHandSideDoesNotCutTheProbeShort) {
  constexpr int n = 2400;
  const Sparse<double> rod(n, [](int row, auto add) {
    if (row > 0) add(row - 1, -1.0);
    add(row, 2.0);
    if (row + 1 < n) add(row + 1, -1.0);
  });
  std::vector<double> b(n);
  std::vector<double> x(n);
  for (int i = 0; i < n; ++i) b[i] = std::sin(M_PI * (i + 1) / (n + 1));
  const SolveResult result = solve(rod.view(), b, x, {.method = Method::minres});
  EXPECT_EQ(result.status, Status::success) << result.failure;
  EXPECT_NEAR(x[n / 2] * std::pow(2 * std::sin(M_PI / 2 / (n + 1)), 2), b[n / 2], 1e-8);
}

// A random direction, which nothing in the entries gives away, is stretched by ever less.
TEST_P(CheckedIteration, AnIterationIsRightOrWarnsHoweverSmallOneEigenvalueIs) {
  constexpr Index n = 60;
  const Dense<double> v(n, 1, random_);
  const double squares = product(1.0, v, v, 0.0, Dense<double>(1, 1), Operation::transpose)(0, 0);
  for (const double least : {1e-8, 1e-11, 1e-13, 1e-14, 1e-15, 1e-16}) {
    Dense<double> a(n, n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i)
        a(i, j) = (i == j ? 1 : 0) - (1 - least) * (v(i, 0) * v(j, 0)) / squares;
    }
    Dense<double> expected(n, 1, random_);
    for (Index i = 0; i < n; ++i) expected(i, 0) += v(i, 0);
    for (const Method method : {Method::cg, Method::minres, Method::bicgstab}) {
      SCOPED_TRACE(testing::Message() << least << ' ' << to_string(method));
      Dense<double> x(n, 1);
      const SolveResult result = solve_dense(a, product(a, expected), x, {.method = method});
      const bool is_trusted = result.status == Status::success && result.warnings.empty();
      EXPECT_TRUE(is_trusted || least < 1e-8) << result.failure;
      EXPECT_TRUE(!is_trusted || is_near(x, expected, 0.04 / epsilon<double>));
    }
  }
}

TEST_P(CheckedIteration, MinresTakesASaddlePointAndSoonGivesUpOnAnInconsistentSystem) {
  const SolveOptions options{.placement = placement(), .method = Method::minres};
  const MeshProblem<double> saddle(saddle_point<double>(12), random_);
  Dense<double> x(saddle.x.rows, 1);
  EXPECT_EQ(solve(saddle.a.view(), saddle.b.view(), x.view(), options).status, Status::success);
  EXPECT_LT(saddle.error_of(x), 1e-6);

  MeshProblem<double> free(diffusion<double>(
                               30, [](int, int, int) { return 1; }, false),
                           random_);
  free.b.for_each([](double& entry) { entry += 1e-3; });
  const SolveResult result = solve(free.a.view(), free.b.view(), free.x.view(), options);
  EXPECT_EQ(result.status, Status::not_converged);
  EXPECT_LT(result.iterations, 400);
}

// The first solve ends at the weak link, so the correction takes many times as long.
TEST_P(CheckedIteration, ALimitThatCutsACorrectionShortIsAFailure) {
  constexpr int n = 1500;
  const auto link = [](int i) { return i == n ? 0 : i == 5 ? std::ldexp(1.0, -30) : 1; };
  Sparse<double> rod(n, [&](int i, auto add) {
    if (i > 0) add(i - 1, -link(i));
    add(i, link(i) + link(i + 1));
    if (i + 1 < n) add(i + 1, -link(i + 1));
  });
  Dense<double> b(n, 1);
  b(0, 0) = 1;
  for (const Index limit : {100, -1}) {
    Dense<double> x(n, 1);
    const SolveResult result =
        solve(PlacedSparse(rod, memory(), 0).view, b.view(), x.view(),
              {.placement = placement(), .method = Method::cg, .max_iterations = limit});
    EXPECT_EQ(result.status, limit < 0 ? Status::success : Status::not_converged);
    EXPECT_TRUE(is_near(x, Dense<double>(n, 1, limit < 0 ? 1.0 : 0.0), 1e-4 / epsilon<double>));
  }
}

TEST_P(CheckedIteration, AnIterationSolvesASingularSystemThatIsConsistentBarRounding) {
  const Dense<double> a = graph_laplacian<double>(150, random_);
  const Dense<double> expected(150, 1, random_);
  for (const double offset : {0.0, 1e-14, 1e-13}) {
    Dense<double> b = product(a, expected);
    b.for_each([&](double& entry) { entry += offset; });
    for (const Method method :
         {Method::cg, Method::minres, Method::bicgstab, Method::bicg, Method::gmres}) {
      SCOPED_TRACE(testing::Message() << to_string(method) << ", " << offset);
      Dense<double> x(150, 1);
      ASSERT_EQ(solve_sparse(a, b, x, {.method = method}).status, Status::success);
      const double constant = x(0, 0) - expected(0, 0);
      x.for_each([&](double& entry) { entry -= constant; });
      EXPECT_TRUE(is_near(x, expected, 1e-6 / epsilon<double>));
    }
  }
}

// CG ends on so few rows with a residual that is all rounding error.
TEST_P(CheckedIteration, CgSolvesAShortRodWithFreeEnds) {
  for (const Index n : {5, 10, 20}) {
    Dense<double> a(n, n);
    for (Index i = 1; i < n; ++i) {
      a(i, i - 1) = a(i - 1, i) = -1;
      a(i, i) += 1;
      a(i - 1, i - 1) += 1;
    }
    const Dense<double> b = product(a, Dense<double>(n, 1, random_));
    Dense<double> x(n, 1);
    ASSERT_EQ(solve_sparse(a, b, x, {.method = Method::cg}).status, Status::success) << n;
    EXPECT_LT(scaled_residual(a, x, b), 1e-8);
  }
}

}  // namespace
}  // namespace starling::tests
