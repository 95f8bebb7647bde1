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
