// The checked solver's choices, verdicts and arguments.
#include "tests/api/lapack.hpp"
#include "tests/api/solve_fixture.hpp"
#include "tests/meshes.hpp"

namespace starling::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using CheckedSolve = SolveTest;
INSTANTIATE_TEST_SUITE_P(, CheckedSolve, scenarios, scenario_name);

template <class T = double>
Dense<T> matrix_of(Index n, std::initializer_list<T> by_columns) {
  Dense<T> a(n, std::ssize(by_columns) / n);
  a.values = by_columns;
  return a;
}

template <class T = double>
Dense<T> hilbert_matrix(Index n) {
  Dense<T> a(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) a(i, j) = 1 / static_cast<T>(i + j + 1);
  }
  return a;
}

TEST_P(CheckedSolve, SolvesRandomSystemsAndEstimatesTheirCondition) {
  for_each_scalar([&]<class T>(T) {
    for (const auto& [n, columns, tile] : {std::tuple{1, 1, 0}, {37, 20, 0}, {90, 3, 16}}) {
      Dense<T> a(n, n, random_);
      for (Index i = 0; i < n; ++i) a(i, i) += 3;
      const Dense<T> expected(n, columns, random_);
      Dense<T> x(n, columns, not_a_number<T>, 2);
      const SolveResult result = solve_dense(a, product(a, expected), x, {.tile = tile});
      ASSERT_EQ(result.status, Status::success) << result.failure;
      EXPECT_EQ(result.method, Method::lu);
      EXPECT_LT(result.backward_error, 4 * epsilon<T>);
      EXPECT_TRUE(is_near(x, expected, 2 / result.reciprocal_condition));
      EXPECT_GT(result.report.cpu().flops + result.report.cuda().flops, 0.6 * n * n * (n - 1));

      Dense<T> identity(n, n);
      for (Index i = 0; i < n; ++i) identity(i, i) = 1;
      Dense<T> inverse(n, n);
      ASSERT_EQ(solve_dense(a, identity, inverse).status, Status::success);
      const double condition = lapack::lange(Norm::one, a) * lapack::lange(Norm::one, inverse);
      EXPECT_NEAR(std::log10(result.reciprocal_condition * condition), 0.2, 0.5);
    }
  });
}

TEST_P(CheckedSolve, JudgesTheEquilibratedMatrix) {
  Dense<double> x(2, 1);
  const SolveResult result =
      solve_dense(matrix_of(2, {2.0, 1.0, 2e20, 1.0}), matrix_of(2, {2e20, 2.0}), x);
  EXPECT_TRUE(is_near(x, Dense<double>(2, 1, 1.0), 2));
  EXPECT_GT(result.reciprocal_condition, 0.1);
  EXPECT_TRUE(result.warnings.empty());
}

TEST_P(CheckedSolve, EveryDirectMethodWarnsOfANearlySingularMatrix) {
  const Dense<double> a = hilbert_matrix(13);
  for (const Method method : {Method::lu, Method::cholesky, Method::mixed, Method::sparse_direct}) {
    Dense<double> x(13, 1);
    const SolveResult result =
        solve_dense(a, product(a, Dense<double>(13, 1, 1.0)), x, {.tile = 8, .method = method});
    EXPECT_EQ(result.status, Status::success);
    EXPECT_LT(result.reciprocal_condition, epsilon<double>);
    EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("singular"))) << to_string(method);
  }
}

// Its last column doubles with each step of partial pivoting.
TEST_P(CheckedSolve, OvercomesWilkinsonsGrowth) {
  for (const Index n : {55, 60, 200}) {
    Dense<double> a(n, n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = j; i < n; ++i) a(i, j) = i == j ? 1 : -1;
      a(j, n - 1) = 1;
    }
    const Dense<double> expected(n, 1, random_);
    Dense<double> x(n, 1);
    EXPECT_EQ(solve_dense(a, product(a, expected), x).status, Status::success) << n;
    EXPECT_TRUE(is_near(x, expected, 100.0 * static_cast<double>(n))) << n;
  }
}

TEST_P(CheckedSolve, SinglePrecisionIsRightOrSaysToUseDouble) {
  for (const Index n : {8, 16, 40, 100, 300}) {
    // A beam's stiffness, whose condition number grows as n⁴.
    Dense<float> a(n, n);
    for (Index i = 0; i < n; ++i) {
      for (Index j = std::max<Index>(i - 2, 0); j < std::min(i + 3, n); ++j) {
        a(i, j) = std::array{6.0F, -4.0F, 1.0F}.at(std::abs(i - j)) * 0.7F;
      }
    }
    Dense<float> expected(n, 1);
    for (Index i = 0; i < n; ++i) expected(i, 0) = 1 + static_cast<float>(i % 3) / 3;
    for (const Method method : {Method::lu, Method::cholesky, Method::sparse_direct}) {
      Dense<float> x(n, 1);
      const SolveResult result = solve_dense(a, product(a, expected), x, {.method = method});
      EXPECT_TRUE(n > 16 || result.status == Status::success);
      if (result.status == Status::success) {
        EXPECT_TRUE(is_near(x, expected, 0.01 / epsilon<float>)) << n;
      } else {
        EXPECT_THAT(result.failure, HasSubstr("use double precision")) << n;
      }
    }
  }
}

TEST_P(CheckedSolve, NamesWhatIsWrong) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Dense<double> ones(2, 1, 1.0);
  struct Case {
    Dense<double> a;
    Dense<double> b;
    SolveOptions options;
    Status status;
    const char* words;
  };
  const std::vector<Case> cases = {
      {matrix_of(3, {1.0, 4.0, 7.0, 2.0, 5.0, 8.0, 3.0, 6.0, 9.0}),
       matrix_of(3, {1.0, 0.0, 0.0}),
       {},
       Status::singular,
       "no solution"},
      {matrix_of(2, {1.0, 0.0, 1.0, 0.0}), ones, {}, Status::singular, "row 2 is empty"},
      {matrix_of(2, {1.0, infinity, 0.0, 1.0}), ones, {}, Status::not_finite, "row 2"},
      {matrix_of(2, {1.0, 0.0, 0.0, 1.0}),
       matrix_of(2, {infinity, 1.0}),
       {},
       Status::not_finite,
       "right-hand side"},
      {matrix_of(1, {1e-200}), matrix_of(1, {1e200}), {}, Status::not_finite, "overflows"},
      {matrix_of(1, {1e200}), matrix_of(1, {1e-200}), {}, Status::inaccurate, "underflows"},
      {matrix_of(2, {0.0, 1.0, 1.0, 0.0}),
       ones,
       {.method = Method::lu_without_pivoting},
       Status::zero_pivot,
       "pivot 1"},
      {matrix_of(2, {1.0, 2.0, 2.0, 1.0}),
       ones,
       {.method = Method::cholesky},
       Status::not_positive_definite,
       "pivot 2"},
      {hilbert_matrix(9),
       Dense<double>(9, 1, 1.0),
       {.tolerance = 1e-15},
       Status::inaccurate,
       "exceeds the tolerance 1e-15"},
      {hilbert_matrix(2),
       ones,
       {.progress = [](const SolveProgress&, void*) { return false; }},
       Status::cancelled,
       "cancelled"}};
  for (const Case& each : cases) {
    for (const bool sparse : {false, true}) {
      Dense<double> x(each.b.rows, 1, 7.0);
      const SolveResult result = solve_either(sparse, each.a, each.b, x, each.options);
      EXPECT_EQ(result.status, each.status) << each.words;
      EXPECT_THAT(result.failure, HasSubstr(each.words));
      EXPECT_TRUE(is_near(x, Dense<double>(x.rows, 1, 7.0), 0)) << each.words;
    }
  }
}

TEST_P(CheckedSolve, TakesANearlySymmetricMatrixAndMeasuresAnyOther) {
  Dense<double> a = positive_definite<double>(20, random_);
  const Dense<double> expected(20, 1, random_);
  for (const Method method : {Method::cholesky, Method::cg}) {
    Dense<double> x(20, 1);
    a(0, 1) = a(1, 0) * (1 + 1e-9);
    EXPECT_EQ(solve_dense(a, product(a, expected), x, {.method = method}).status, Status::success);
    EXPECT_TRUE(is_near(x, expected, method == Method::cg ? 1e9 : 20));
    a(0, 1) = a(1, 0) + std::sqrt(a(0, 0) * a(1, 1)) / 4;
    expect_refusal("entries (1, 2) and (2, 1) differ by 2.5e-01",
                   [&] { return solve_dense(a, product(a, expected), x, {.method = method}); });
  }
}

TEST_P(CheckedSolve, IteratesOnALargeSystemWhoseWallsAreHeldByAPenalty) {
  for (const double weight : {1e4, 1e30}) {
    PenaltyProblem problem(64, weight);
    Dense<double> x(problem.x.rows, 1);
    const SolveResult result = solve(PlacedSparse(problem.a, memory(), 0).view, problem.b.view(),
                                     x.view(), {.placement = placement()});
    EXPECT_EQ(result.status, Status::success);
    EXPECT_THAT(result.reason,
                testing::AnyOf(HasSubstr("positive diagonal"), HasSubstr("longer than")));
    EXPECT_TRUE(problem.is_solved_by(x)) << weight;
  }
}

TEST_P(CheckedSolve, AnIterationFindsTheErrorBehindInsulation) {
  const auto check = [&]<class T>(T error, int power) {
    InsulatedSlab<T> slab(24, std::ldexp(1.0, -power));
    for (const Method method : {Method::cg, Method::minres, Method::bicgstab, Method::bicg}) {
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
TEST_P(CheckedSolve, NoContrastHidesThePartBehindALayer) {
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
TEST_P(CheckedSolve, NorDoesInsulationThatIsGraded) {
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
TEST(CheckedSolveOnAnyWorker, NoPairOfCellsHidesBehindItsTies) {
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

TEST(CheckedSolveOnAnyWorker, AnEasyRightHandSideDoesNotCutTheProbeShort) {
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
TEST_P(CheckedSolve, AnIterationIsRightOrWarnsHoweverSmallOneEigenvalueIs) {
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

TEST_P(CheckedSolve, MinresTakesASaddlePointAndSoonGivesUpOnAnInconsistentSystem) {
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
TEST_P(CheckedSolve, ALimitThatCutsACorrectionShortIsAFailure) {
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

TEST_P(CheckedSolve, AnIterationSolvesASingularSystemThatIsConsistentBarRounding) {
  const Dense<double> a = graph_laplacian<double>(150, random_);
  const Dense<double> expected(150, 1, random_);
  for (const double offset : {0.0, 1e-14, 1e-13}) {
    Dense<double> b = product(a, expected);
    b.for_each([&](double& entry) { entry += offset; });
    for (const Method method : {Method::cg, Method::minres, Method::bicgstab, Method::bicg}) {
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
TEST_P(CheckedSolve, CgSolvesAShortRodWithFreeEnds) {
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

TEST_P(CheckedSolve, SinglePrecisionDoesNotCallARegularMatrixSingular) {
  for (const Index n : {300, 700}) {
    Dense<float> a(n, n);
    for (Index i = 0; i < n; ++i) {
      a(i, i) = 2;
      if (i > 0) a(i, i - 1) = a(i - 1, i) = -1;
    }
    Dense<float> x(n, 1);
    const SolveResult result = solve_dense(a, Dense<float>(n, 1, 0.3F), x);
    if (result.status == Status::success) {
      EXPECT_NEAR(x(0, 0), 0.15 * static_cast<double>(n), 0.01);
    } else {
      EXPECT_EQ(result.status, Status::inaccurate) << result.failure;
    }
  }
}

TEST_P(CheckedSolve, SendsAOnceAndKeepsItsFactors) {
  if (placement() != Placement::gpu) GTEST_SKIP() << "nothing need cross a bus";
  constexpr Index n = 700;
  Dense<double> x(n, 1);
  const SolveResult result =
      solve_dense(Dense<double>(n, n, random_), Dense<double>(n, 1, random_), x, {.tile = 128});
  EXPECT_EQ(result.status, Status::success);
  EXPECT_LT(result.report.bytes_to_gpu(), 1.1 * n * n * sizeof(double));
  EXPECT_LT(result.report.bytes_from_gpu(), 0.1 * n * n * sizeof(double));
}

TEST(CheckedSolveArguments, TakesContainersAndPointersAndSolvesInPlace) {
  std::vector<double> a{4, 2, 1, 3};
  const std::vector<double> b{6, 8};
  std::vector<double> x(2);
  const auto is_right = ElementsAre(testing::DoubleEq(1), testing::DoubleEq(2));
  EXPECT_EQ(solve(view(a, 2, 2), b, x).status, Status::success);
  EXPECT_THAT(x, is_right);
  x = b;
  EXPECT_EQ(solve(view(a, 2, 2), x.data(), x.data()).status, Status::success);
  EXPECT_THAT(x, is_right);
  EXPECT_EQ(solve(view(a, 0, 0), view(b, 0, 1), view(x, 0, 1)).status, Status::success);

  // Entries in the same place add up.
  const std::vector<std::int32_t> starts{0, 3, 5};
  std::vector<std::int32_t> columns{0, 1, 0, 1, 0};
  const std::vector<double> values{1, 1, 3, 3, 2};
  EXPECT_EQ(solve(csr(2, 2, starts, columns, values), b, x).status, Status::success);
  EXPECT_THAT(x, is_right);

  columns[4] = 2;
  expect_refusal("a.column_index: row 1 ",
                 [&] { return solve(csr(2, 2, starts, columns, values), b, x); });
  expect_refusal("b is 4 x 1", [&] { return solve(view(a, 2, 2), a, x); });
  expect_refusal("x overlaps a", [&] { return solve(view(a, 2, 2), b, std::span(a).first(2)); });
  expect_refusal("not square", [&] { return solve(view(a, 4, 1), a, x); });
  expect_refusal("tolerance", [&] { return solve(view(a, 2, 2), b, x, {.tolerance = -1}); });
  expect_refusal("options.mode", [&] {
    return solve(view(a, 2, 2), b, x, {.method = Method::cg, .mode = Mode::cpu});
  });
  std::vector<float> single{1};
  expect_refusal("double precision", [&] {
    return solve(view(single, 1, 1), single, single, {.method = Method::mixed});
  });
}

TEST(CheckedSolveArguments, FindsAnEmptyRowWithoutADenseCopy) {
  constexpr Index n = 3'000'000;
  std::vector<std::int32_t> starts(n + 1, 1);
  starts[0] = 0;
  const std::vector<std::int32_t> columns{0};
  const std::vector<double> values{1};
  std::vector<double> x(n);
  const SolveResult result = solve(csr(n, n, starts, columns, values), x, x);
  EXPECT_EQ(result.status, Status::singular);
  EXPECT_THAT(result.failure, HasSubstr("row 2 is empty"));
}

}  // namespace
}  // namespace starling::tests
