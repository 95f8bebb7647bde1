#include "tests/api/lapack.hpp"
#include "tests/ranks/ranks.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {
namespace {

TEST(SpreadMatrix, ScattersCopiesAndGathers) {
  Random random(1);
  for (int trial = 0; trial < 8; ++trial) {
    Dense<float> whole(between(random, 0, 70), between(random, 0, 70), random);
    const DistributedMatrix<float> a({world(), whole.rows, whole.columns, any_layout(random)});
    const DistributedMatrix<float> b({world(), whole.rows, whole.columns, any_layout(random)});
    const int root = trial % world().size();
    a.scatter(world().rank() == root ? whole.view() : View<float>{}, root);
    const Distribution& mine = a.distribution();
    for (Index j = 0; j < mine.local_columns(); ++j) {
      for (Index i = 0; i < mine.local_rows(); ++i) {
        EXPECT_EQ(a.local()(i, j), whole(mine.global_row(i), mine.global_column(j)));
      }
    }
    copy(a, b);
    EXPECT_TRUE(is_near(on_all_ranks(b), whole, 0));
  }
}

TEST(SpreadMatrix, RefusesMisuseOnAllRanks) {
  expect_refusal("must divide", [] { Distribution(world(), 5, 5, {.grid_rows = 5}); });
  expect_refusal("block_rows", [] { Distribution(world(), 5, 5, {.block_rows = 0}); });
  const Distribution square(world(), 50, 50, {.block_rows = 7, .block_columns = 7});
  Dense<double> local(square.local_rows() + (world().rank() == 0 ? 1 : 0), square.local_columns());
  expect_refusal("local", [&] { DistributedMatrix<double>(square, local.view()); });
  const DistributedMatrix<double> a(square);
  const DistributedMatrix<double> wide({world(), 50, 51, {.grid_rows = 1}});
  expect_refusal("whole", [&] { a.scatter(local.view()); });
  expect_refusal("gemm: c", [&] { gemm(1.0, a, a, 0.0, wide); });
  expect_refusal("gemm: c", [&] { gemm(1.0, a, a, 0.0, a); });
  expect_refusal("not square", [&] { return lu(wide).solve(local.view().block(0, 0, 0, 0)); });
  if (square.grid_rows() > 1) expect_refusal("grid_rows = 1", [&] { return lu(a); });
}

TEST(SpreadGemm, MatchesPlainLoopsInAnyLayouts) {
  Random random(2);
  for_each_scalar([&]<class T>(T /*zero*/) {
    for (int trial = 0; trial < 8; ++trial) {
      const Index m = between(random, 1, 60);
      const Index n = between(random, 1, 60);
      const Index k = trial == 7 ? 0 : between(random, 1, 60);
      const auto op_a = static_cast<Operation>(between(random, 0, 2));
      const auto op_b = static_cast<Operation>(between(random, 0, 2));
      const Dense<T> a = op_a == Operation::none ? Dense<T>(m, k, random) : Dense<T>(k, m, random);
      const Dense<T> b = op_b == Operation::none ? Dense<T>(k, n, random) : Dense<T>(n, k, random);
      const T alpha = trial == 6 ? T{0} : random_scalar<T>(random);
      const T beta = trial % 3 == 0 ? T{0} : random_scalar<T>(random);
      const Dense<T> c = beta == T{0} ? Dense<T>(m, n, not_a_number<T>) : Dense<T>(m, n, random);
      BlockCyclic common = any_layout(random);
      common.block_columns = common.block_rows;
      const auto layout = [&] { return trial % 2 == 0 ? common : any_layout(random); };
      const auto spread_a = spread(a, layout());
      const auto spread_b = spread(b, layout());
      const auto spread_c = spread(c, layout());
      gemm(op_a, op_b, alpha, spread_a, spread_b, beta, spread_c, {.tile = trial % 4 < 2 ? 0 : 13});
      EXPECT_TRUE(is_near(on_all_ranks(spread_c), product(alpha, a, b, beta, c, op_a, op_b), 100))
          << "trial " << trial;
    }
  });
}

TEST(SpreadGemm, WorksInTheCallersArrays) {
  for (const Memory memory : {Memory::pageable, Memory::pinned, Memory::device}) {
    if (memory != Memory::pageable && !obstacle(Placement::gpu).empty()) continue;
    const Distribution square(world(), 333, 333, {.block_rows = 40, .block_columns = 40});
    Dense<double> a(square.local_rows(), square.local_columns(), 2.0, 3);
    Dense<double> c(a.rows, a.columns, 1.0, 2);
    {
      const PlacedDense<double> placed_a(a, memory);
      const PlacedDense<double> placed_c(c, memory);
      const DistributedMatrix<double> spread_a(square, placed_a.view);
      gemm(1.0, spread_a, spread_a, 1.0, DistributedMatrix<double>(square, placed_c.view));
    }
    EXPECT_TRUE(is_near(c, Dense<double>(a.rows, a.columns, 1333.0), 0));
  }
}

TEST(SpreadLu, MatchesLapackAndSolves) {
  Random random(3);
  for_each_scalar([&]<class T>(T /*zero*/) {
    for (int trial = 0; trial < 6; ++trial) {
      const Index m = between(random, 1, 70);
      const Index n = trial < 3 ? m : between(random, 1, 70);
      const Dense<T> a(m, n, random);
      const auto factored = spread(a, any_layout(random, true));
      const DistributedLu<T> factors = lu(factored);
      Dense<T> reference = a;
      EXPECT_THAT(factors.pivots(), testing::ElementsAreArray(lapack::getrf(reference)));
      EXPECT_TRUE(is_near(recomposed(on_all_ranks(factored), factors.pivots()), a, 300));
      if (m != n) continue;

      const auto operation = static_cast<Operation>(trial % 3);
      const Dense<T> solution(n, between(random, 1, 30), random);
      const auto times_a = [&](const Dense<T>& x) {
        return product(T{1}, a, x, T{0}, Dense<T>(n, x.columns, T{0}, 2), operation);
      };
      Dense<T> x = times_a(solution);
      const auto spread_x = spread(x, any_layout(random, true));
      if (world().rank() > 0) x.for_each([](T& entry) { entry = 0; });
      factors.solve(operation, x.view());
      EXPECT_TRUE(is_near(times_a(x), times_a(solution), 2000));
      factors.solve(operation, spread_x);
      EXPECT_TRUE(is_near(times_a(on_all_ranks(spread_x)), times_a(solution), 2000));
    }
  });
}

TEST(SpreadLu, AllRanksLearnOfAZeroPivot) {
  Random random(4);
  for (const Pivoting pivoting : {Pivoting::partial, Pivoting::none}) {
    Dense<double> a(50, 50, random);
    for (Index i = 0; i < 50; ++i) a(i, 37) = 0;
    const DistributedLu<double> factors =
        lu(spread(a, {.grid_rows = 1, .block_columns = 6}), {.pivoting = pivoting});
    EXPECT_EQ(factors.status(), Status::singular);
    EXPECT_EQ(factors.info(), 38);
    Dense<double> b(50, 1, 1.0);
    expect_refusal("U(38, 38)", [&] { factors.solve(b.view()); });
  }
}

TEST(SpreadCholesky, MatchesLapackOnAnyGridAndAllRanksLearnOfABadPivot) {
  using T = std::complex<double>;
  Random random(6);
  for (int trial = 0; trial < 6; ++trial) {
    const Index n = between(random, 1, 70);
    const auto stored = static_cast<Triangle>(trial % 2);
    BlockCyclic layout = any_layout(random), layout_of_b = any_layout(random);
    layout_of_b.block_rows = layout.block_columns = layout.block_rows;
    Dense<T> a = positive_definite<T>(n, random);
    const auto factored = spread(a, layout);
    const DistributedCholesky<T> factor = cholesky(stored, factored);
    EXPECT_EQ(factor.status(), Status::success);
    Dense<T> expected = a;
    lapack::potrf(stored, expected);
    EXPECT_TRUE(is_near(on_all_ranks(factored), expected, 20));
    const Dense<T> solution(n, between(random, 1, 30), random);
    const auto x = spread(product(a, solution), layout_of_b);
    factor.solve(x);
    EXPECT_TRUE(is_near(on_all_ranks(x), solution, 50));

    a(n / 2, n / 2) = -1;
    const DistributedCholesky<T> failed = cholesky(stored, spread(a, layout));
    EXPECT_EQ(failed.info(), n / 2 + 1);
    expect_refusal("not positive definite", [&] { failed.solve(x); });
    ++layout.block_rows;
    expect_refusal("square blocks", [&] { return cholesky(stored, spread(a, layout)); });
    expect_refusal("as the factor has", [&] { factor.solve(spread(solution, layout)); });
  }
}

// Large enough for messages that wait for their receiver, and for submission to be throttled.
TEST(SpreadDense, SendsWhatTheLayoutNeeds) {
  constexpr Index n = 1000;
  constexpr double matrix = n * n * sizeof(double);
  Random random(5);
  const Dense<double> a(n, n, random);
  const auto on_grid = spread(a, {.block_rows = 50, .block_columns = 50});
  const DistributedMatrix<double> square(on_grid.distribution());
  const Distribution& grid = square.distribution();
  const auto others = static_cast<double>(grid.grid_rows() + grid.grid_columns() - 2);
  EXPECT_NEAR(sent_by_all(gemm(1.0, on_grid, on_grid, 0.0, square, {.tile = 200})), others * matrix,
              0.01 * matrix);
  EXPECT_TRUE(is_near(on_all_ranks(square), lapack::gemm(CblasNoTrans, a, a), 2000));

  Dense<double> gram = lapack::gemm(CblasTrans, a, a);
  for (Index i = 0; i < n; ++i) gram(i, i) += n;
  const BlockCyclic squares{.block_rows = 50, .block_columns = 50};
  const DistributedCholesky<double> factor = cholesky(Triangle::lower, spread(gram, squares));
  EXPECT_LE(sent_by_all(factor.report()), 0.6 * others * matrix);
  const Dense<double> solution(n, 1, random);
  const auto found = spread(product(gram, solution), squares);
  factor.solve(found);
  EXPECT_TRUE(is_near(on_all_ranks(found), solution, 1000));

  for (const Mode mode : possible_modes()) {
    const DistributedLu<double> factors =
        lu(spread(a, {.grid_rows = 1, .block_columns = 50}), {.mode = mode});
    EXPECT_LE(sent_by_all(factors.report()), 1.1 * (world().size() - 1) * matrix / 2);
    const Dense<double> ones(n, 1, 1.0);
    Dense<double> x = product(a, ones);
    EXPECT_LE(sent_by_all(factors.solve(x.view())), 0.05 * matrix);
    EXPECT_TRUE(is_near(x, ones, 1e7));
  }
}

}  // namespace
}  // namespace starling::tests
