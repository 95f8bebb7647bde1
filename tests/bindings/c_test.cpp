// What the C API adds to the C++ one: types at run time, statuses, and structs that carry a size.
#include <starling.h>

#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"
#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;

template <class T>
starling_matrix c_view(View<T> a) {
  const Index type = lapack::routine<T>(STARLING_FLOAT, STARLING_DOUBLE, STARLING_COMPLEX_FLOAT,
                                        STARLING_COMPLEX_DOUBLE);
  return starling_view(type, a.data, a.rows, a.columns, a.ld);
}

template <class T>
starling_scalar c_scalar(T value) {
  return starling_scalar{std::real(value), std::imag(value)};
}

void expect_bad(starling_status status, const char* words) {
  EXPECT_EQ(status, STARLING_BAD_ARGUMENT) << words;
  EXPECT_THAT(starling_last_error(), HasSubstr(words));
}

class CApi : public ScenarioTest {
 protected:
  starling_options options_{
      .size = sizeof(starling_options), .tile = 7, .placement = static_cast<Index>(placement())};
};

TEST_P(CApi, LevelThreeQrAndInverseRefuseBadArguments) {
  Dense<std::complex<double>> a(2, 2, 1.0), c(2, 2), tau(1, 1);
  const starling_matrix left = c_view(a.view()), right = c_view(c.view());
  expect_bad(starling_trsm('X', 'L', 'N', 'N', 1, left, right, &options_), "side");
  expect_bad(starling_trmm('L', 'L', 'N', 'X', 1, left, right, &options_), "diagonal");
  expect_bad(starling_herk('L', 'N', starling_scalar{1, 1}, left, 0, right, &options_), "alpha");
  expect_bad(starling_qr(left, c_view(tau.view()), &options_), "tau");
  expect_bad(starling_least_squares('C', left, right, right, nullptr, &options_), "op");
  expect_bad(starling_invert(nullptr, right, &options_), "factors");
  expect_bad(starling_gmres_operator({}, left, right, nullptr, &options_), "no routine");
  EXPECT_THAT(a.values, Each(1.0));
}

TEST_P(CApi, QrAndLeastSquaresTakeOwnedMatrices) {
  Dense<double> a(20, 6, random_), x(6, 1, random_), tau(6, 1), q(20, 6), found(6, 1);
  Dense<double> b = product(a, x);
  std::array<starling_matrix, 2> handles{};
  for (starling_matrix& handle : handles) {
    ASSERT_EQ(starling_create(STARLING_DOUBLE, 20, 6, &handle), STARLING_SUCCESS);
    EXPECT_EQ(starling_copy(c_view(a.view()), handle, &options_), STARLING_SUCCESS);
  }
  EXPECT_EQ(starling_least_squares('N', handles[0], c_view(b.view()), c_view(found.view()), nullptr,
                                   &options_),
            STARLING_SUCCESS);
  EXPECT_TRUE(is_near(found, x, 100));
  EXPECT_EQ(starling_qr(handles[0], c_view(tau.view()), &options_), STARLING_SUCCESS);
  EXPECT_EQ(starling_form_q(handles[0], c_view(tau.view()), handles[1], &options_),
            STARLING_SUCCESS);
  EXPECT_EQ(starling_copy(handles[1], c_view(q.view()), &options_), STARLING_SUCCESS);
  const std::vector<double> lapacks = lapack::geqrf(a);
  EXPECT_TRUE(is_near(q, lapack::ungqr<double>(a, lapacks, 6), 100));
  for (starling_matrix& handle : handles) starling_destroy(&handle);
}

TEST_P(CApi, Multiplies) {
  for_each_scalar([&]<class T>(T) {
    Dense<T> a(12, 17, random_);
    Dense<T> b(12, 9, random_);
    Dense<T> c(17, 9, random_);
    const T alpha = random_scalar<T>(random_);
    const Dense<T> expected = product(alpha, a, b, T{2}, c, Operation::adjoint);
    EXPECT_EQ(starling_gemm('c', 'N', c_scalar(alpha), c_view(PlacedDense(a, memory()).view),
                            c_view(PlacedDense(b, memory()).view), 2,
                            c_view(PlacedDense(c, memory()).view), &options_),
              STARLING_SUCCESS);
    EXPECT_TRUE(is_near(c, expected, 40));
    starling_report report{sizeof report};
    EXPECT_EQ(starling_last_report(&report), STARLING_SUCCESS);
    EXPECT_EQ(report.cpu_flops + report.gpu_flops, (is_complex<T> ? 8 : 2) * 12 * 17 * 9);
  });
}

TEST_P(CApi, FactorsAsLapackDoesAndSolvesWithLapacksFactors) {
  for_each_scalar([&]<class T>(T) {
    Dense<T> a(20, 20, random_);
    for (Index i = 0; i < 20; ++i) a((i + 3) % 20, i) += T{40};
    const Dense<T> x(20, 3, random_);
    const Dense<T> b = product(T{1}, a, x, T{0}, x, Operation::transpose);
    Dense<T> reference = a;
    const std::vector<int> pivots = lapack::getrf(reference);
    const PlacedDense ours(a, memory());
    const PlacedDense theirs(reference, memory());
    std::array<starling_factors*, 2> both{};
    ASSERT_EQ(starling_lu(c_view(ours.view), &both[0], &options_), STARLING_SUCCESS);
    ASSERT_EQ(starling_lu_factors(c_view(theirs.view), pivots.data(), 20, &both[1]), 0);
    for (starling_factors* factors : both) {
      std::vector<int> found(20);
      EXPECT_EQ(starling_pivots(factors, found.data(), 20), STARLING_SUCCESS);
      EXPECT_EQ(found, pivots);
      Dense<T> solution = b;
      EXPECT_EQ(
          starling_solve(factors, 'T', c_view(PlacedDense(solution, memory()).view), &options_),
          STARLING_SUCCESS);
      EXPECT_TRUE(is_near(solution, x, 40));
      starling_free_factors(factors);
    }
  });
}

TEST_P(CApi, SolvesByCholeskyAndInMixedPrecision) {
  Dense<double> a(20, 20, 1.0);
  for (Index i = 0; i < 20; ++i) a(i, i) = 21;
  const Dense<double> ones(20, 2, 1.0);
  Dense<double> b(20, 2, 40.0);
  Dense<double> x(20, 2);
  starling_mixed_result result{};
  EXPECT_EQ(starling_solve_mixed(c_view(a.view()), c_view(b.view()), c_view(x.view()), &result,
                                 &options_),
            STARLING_SUCCESS);
  EXPECT_EQ(result.fallback, STARLING_NO_FALLBACK);
  EXPECT_TRUE(is_near(x, ones, 10));
  Dense<float> single(1, 1);
  expect_bad(starling_solve_mixed(c_view(single.view()), {}, {}, nullptr, nullptr), "double");

  const PlacedDense placed(a, memory());
  starling_factors* factors = nullptr;
  expect_bad(starling_cholesky('X', c_view(placed.view), &factors, &options_), "triangle");
  ASSERT_EQ(starling_cholesky('U', c_view(placed.view), &factors, &options_), STARLING_SUCCESS);
  EXPECT_EQ(starling_solve(factors, 'N', c_view(b.view()), &options_), STARLING_SUCCESS);
  EXPECT_TRUE(is_near(b, ones, 10));
  expect_bad(starling_pivots(factors, nullptr, 0), "for LU");
  starling_free_factors(factors);
}

INSTANTIATE_TEST_SUITE_P(, CApi, scenarios, scenario_name);

TEST(CApiOnHost, OwnedMatricesTakeTheSmallOperations) {
  Dense<double> ones(5, 3, 1.0);
  std::vector<double> h{1, 2, 3, 4, 5};
  starling_matrix a;
  ASSERT_EQ(starling_create(STARLING_DOUBLE, 5, 3, &a), STARLING_SUCCESS);
  EXPECT_EQ(starling_copy(c_view(ones.view()), a, nullptr), 0);
  EXPECT_EQ(starling_scale(3, a, nullptr), 0);
  EXPECT_EQ(starling_add(2, c_view(ones.view()), -1, a, nullptr), 0);
  EXPECT_EQ(starling_scale_rows(c_view(view(h, 5, 1)), a, nullptr), 0);
  for (const auto& [which, expected] :
       {std::pair('1', 15.0), {'i', 15.0}, {'M', 5.0}, {'F', std::sqrt(165.0)}}) {
    double found = 0;
    EXPECT_EQ(starling_norm(which, a, &found, nullptr), 0);
    EXPECT_DOUBLE_EQ(found, expected) << which;
  }
  EXPECT_EQ(starling_copy(a, c_view(ones.view()), nullptr), 0);
  EXPECT_EQ(ones(3, 2), -4);
  starling_destroy(&a);
  starling_destroy(&a);
  EXPECT_EQ(starling_wait(), STARLING_SUCCESS);
}

TEST(CApiOnHost, SolvesAndMultipliesWithSparseMatrices) {
  const std::vector<std::int64_t> starts{1, 3, 6, 8};
  const std::vector<std::int32_t> columns{1, 2, 1, 2, 3, 2, 3};
  const std::vector<double> values{2, -1, -1, 2, -1, -1, 2};
  starling_csr a{STARLING_DOUBLE, 3, 3, nullptr, starts.data(), columns.data(), values.data(), 1};
  std::vector<double> x(3, 1.0);
  std::vector<double> b(3);
  const starling_matrix x_view = c_view(view(x, 3, 1));
  const starling_matrix b_view = c_view(view(b, 3, 1));
  EXPECT_EQ(starling_spmm(2, a, x_view, 0, b_view, nullptr), 0);
  EXPECT_THAT(b, testing::ElementsAre(2, 0, 2));
  EXPECT_EQ(
      starling_spmm_row_major(-1, a, c_view(view(x, 1, 3)), 1, c_view(view(b, 1, 3)), nullptr), 0);
  EXPECT_THAT(b, testing::ElementsAre(1, 0, 1));

  ASSERT_EQ(starling_prepare(&a, nullptr), STARLING_SUCCESS);
  std::array<double, 2> history{};
  int calls = 0;
  const starling_options options{.size = sizeof options,
                                 .precondition =
                                     [](const void* r, void* z, std::int64_t n, void* count) {
                                       std::memcpy(z, r, n * sizeof(double));
                                       ++*static_cast<int*>(count);
                                     },
                                 .context = &calls,
                                 .history = history.data(),
                                 .history_capacity = 1};
  for (const auto solver : {starling_cg, starling_bicgstab}) {
    x.assign(3, 0);
    starling_result result{};
    EXPECT_EQ(solver(a, b_view, x_view, &result, &options), STARLING_SUCCESS);
    EXPECT_THAT(x, Each(DoubleNear(1, 1e-14)));
    EXPECT_EQ(result.iterations, 2);
    EXPECT_GE(std::exchange(calls, 0), 2);
    EXPECT_THAT(history, testing::ElementsAre(1, 0));
  }
  x.assign(3, 0);
  EXPECT_EQ(starling_bicg(a, b_view, x_view, nullptr, &options), STARLING_BAD_ARGUMENT);
  EXPECT_EQ(starling_bicg(a, b_view, x_view, nullptr, nullptr), STARLING_SUCCESS);
  EXPECT_THAT(x, Each(DoubleNear(1, 1e-8)));
  x.assign(3, 0);
  const std::vector<double> constant(3, 1);
  starling_options by_amg{.size = sizeof by_amg,
                          .preconditioner = STARLING_AMG,
                          .near_null_space = constant.data(),
                          .near_null_space_columns = 1};
  EXPECT_EQ(starling_minres(a, b_view, x_view, nullptr, &by_amg), STARLING_SUCCESS);
  EXPECT_THAT(x, Each(DoubleNear(1, 1e-7)));
  by_amg.near_null_space = nullptr;
  expect_bad(starling_minres(a, b_view, x_view, nullptr, &by_amg), "near_null_space");
  EXPECT_EQ(starling_update_prepared(&a, nullptr), STARLING_SUCCESS);
  starling_unprepare(&a);
  expect_bad(starling_update_prepared(&a, nullptr), "is not prepared");
  const starling_options one_step{.size = sizeof one_step, .max_iterations = 1};
  EXPECT_EQ(starling_cg(a, b_view, x_view, nullptr, &one_step), STARLING_NOT_CONVERGED);
  EXPECT_STREQ(starling_last_error(), starling_status_name(STARLING_NOT_CONVERGED));
  a.entries = 6;
  expect_bad(starling_cg(a, b_view, x_view, nullptr, nullptr), "after 7 entries");
}

TEST(CApiOnHost, ConstructorsServeACallerWithoutTheHeader) {
  const std::array<std::int32_t, 3> starts{0, 2, 4};
  const std::array<std::int32_t, 4> columns{0, 1, 0, 1};
  const std::array<double, 4> values{4, 1, 1, 3};
  std::array<double, 2> b{6, 7};
  const std::unique_ptr<starling_options, decltype(&starling_free_options)> options(
      starling_new_options(), starling_free_options);
  EXPECT_EQ(starling_set_option(options.get(), "method", STARLING_METHOD_BICG), 0);
  EXPECT_EQ(starling_set_option(options.get(), "tolerance", 1e-12), 0);
  expect_bad(starling_set_option(options.get(), "tile", 1.5), "whole number for tile");
  expect_bad(starling_set_option(options.get(), "stream", 1), "'stream'");
  const starling_matrix x = starling_make_view(STARLING_DOUBLE, b.data(), 2, 1, 2);
  const starling_csr a =
      starling_make_csr(STARLING_DOUBLE, 2, 2, starts.data(), columns.data(), values.data(), 4);
  starling_solve_result result;
  ASSERT_EQ(starling_solve_sparse(a, x, x, &result, options.get()), STARLING_SUCCESS);
  EXPECT_EQ(result.method, STARLING_METHOD_BICG);
  EXPECT_THAT(b,
              testing::ElementsAre(testing::DoubleNear(1, 1e-11), testing::DoubleNear(2, 1e-11)));
  // The manual gives foreign callers these sizes.
  static_assert(sizeof x == 6 * sizeof(std::int64_t) && sizeof a == 10 * sizeof(std::int64_t));
}

TEST(CApiOnHost, SavesATrace) {
  const Scratch scratch;
  starling_trace* trace = nullptr;
  ASSERT_EQ(starling_start_trace(&trace), STARLING_SUCCESS);
  Dense<double> a(8, 8, 1.0);
  Dense<double> c(8, 8);
  EXPECT_EQ(
      starling_gemm('N', 'N', 1, c_view(a.view()), c_view(a.view()), 0, c_view(c.view()), nullptr),
      0);
  EXPECT_EQ(starling_save_trace(trace, (scratch / "t.json").c_str()), STARLING_SUCCESS);
  EXPECT_THAT(contents(scratch / "t.json"), testing::HasSubstr("gemm"));
  expect_bad(starling_save_trace(trace, nullptr), "path is null");
  starling_free_trace(trace);
}

TEST(CApiOnHost, RefusesBadArgumentsAndWritesNothing) {
  Dense<double> ones(2, 2, 1.0);
  Dense<double> out(2, 2, 7.0);
  Dense<float> single(2, 2);
  const starling_matrix a = c_view(ones.view());
  const starling_matrix c = c_view(out.view());
  expect_bad(starling_gemm('X', 'N', 1, a, a, 0, c, nullptr), "op_a");
  expect_bad(starling_gemm('N', 'N', starling_scalar{0, 1}, a, a, 0, c, nullptr),
             "alpha is complex");
  expect_bad(starling_gemm('N', 'N', 1, a, c_view(single.view()), 0, c, nullptr), "another type");
  expect_bad(starling_scale(1, {}, nullptr), "none of the four types");
  expect_bad(starling_norm('\0', a, &out(0, 0), nullptr), "which");
  expect_bad(starling_lu(c, nullptr, nullptr), "factors is null");
  expect_bad(starling_solve(nullptr, 'N', c, nullptr), "factors is null");
  expect_bad(starling_cg({STARLING_DOUBLE}, a, c, nullptr, nullptr), "row_start");
  starling_factors* factors = nullptr;
  const std::array<int, 2> pivots{3, 2};
  expect_bad(starling_lu_factors(a, pivots.data(), 2, &factors), "has 3 at index 0");
  expect_bad(starling_lu_factors(a, pivots.data(), 1, &factors), "pivots");
  for (const std::size_t size : {std::size_t{1}, sizeof(starling_options) + 8}) {
    const starling_options options{size};
    expect_bad(starling_scale(2, c, &options), "options.size");
  }
  EXPECT_THAT(out.values, Each(7.0));

  // A program that was built when the struct was shorter.
  const starling_options older{.size = offsetof(starling_options, placement), .placement = 99};
  EXPECT_EQ(starling_scale(2, c, &older), STARLING_SUCCESS);
  EXPECT_STREQ(starling_last_error(), "");
  EXPECT_EQ(starling_lu(c, &factors, nullptr), STARLING_SINGULAR);
  EXPECT_EQ(starling_info(factors), 2);
  starling_free_factors(factors);
}

TEST(CApiOnHost, TheCheckedSolverSolvesOrSaysWhyNot) {
  const std::array<double, 4> scaled_rows{2, 1, 2e20, 1};
  const std::array<double, 2> b{2e20, 2};
  std::array<double, 2> x{};
  const auto column = [](const auto& v) {
    return starling_view(STARLING_DOUBLE, v.data(), 2, 1, 2);
  };
  starling_solve_result result{};
  EXPECT_EQ(starling_solve_dense(starling_view(STARLING_DOUBLE, scaled_rows.data(), 2, 2, 2),
                                 column(b), column(x), &result, nullptr),
            STARLING_SUCCESS);
  EXPECT_THAT(x, Each(testing::DoubleEq(1)));
  EXPECT_EQ(result.method, STARLING_METHOD_LU);
  EXPECT_STREQ(result.reason, "the matrix is dense");
  EXPECT_STREQ(result.warnings, "");

  const std::array<int32_t, 3> starts{0, 2, 4};
  const std::array<int32_t, 4> columns{0, 1, 0, 1};
  const std::array<double, 4> ones{1, 1, 1, 1};
  const starling_csr singular{STARLING_DOUBLE, 2,          2, starts.data(), nullptr,
                              columns.data(),  ones.data()};
  EXPECT_EQ(starling_solve_sparse(singular, column(b), column(x), nullptr, nullptr),
            STARLING_SINGULAR);
  EXPECT_THAT(starling_last_error(), testing::HasSubstr("no solution"));
  const starling_options by_cg{.size = sizeof by_cg, .method = STARLING_METHOD_CG};
  EXPECT_EQ(starling_solve_sparse(singular, column(ones), column(x), &result, &by_cg),
            STARLING_SUCCESS);
  EXPECT_EQ(result.method, STARLING_METHOD_CG);
  EXPECT_DOUBLE_EQ(x[0] + x[1], 1);
}

TEST(CApiOnHost, ExpectsLargerCallsToTakeLonger) {
  for (const int routine :
       {STARLING_ROUTINE_GEMM, STARLING_ROUTINE_LU, STARLING_ROUTINE_LU_SOLVE}) {
    double before = 0;
    for (const Index n : {10, 1000, 30000}) {
      double seconds = 0;
      EXPECT_EQ(starling_expected_seconds(routine, STARLING_DOUBLE, n, n, n, &seconds), 0);
      EXPECT_GT(seconds, before);
      before = seconds;
    }
  }
}

}  // namespace
}  // namespace starling::tests
