// Sparse LU, and the checked solver's turns to it. Its property tests are with the other methods'.
#include <numeric>
#include <thread>

#include "tests/api/solve_fixture.hpp"
#include "tests/meshes.hpp"

namespace starling::tests {
namespace {

constexpr SolveOptions by_sparse_lu{.method = Method::sparse_direct};

template <class T>
SolveResult expect_solved(const MeshProblem<T>& problem, const SolveOptions& options,
                          double error) {
  Dense<T> x(problem.x.rows, 1);
  SolveResult result = solve(problem.a.view(), problem.b.view(), x.view(), options);
  EXPECT_EQ(result.status, Status::success) << result.failure;
  EXPECT_LT(problem.error_of(x), error);
  EXPECT_THAT(result.warnings, testing::IsEmpty());
  return result;
}

TEST(SparseDirect, EstimatesTheConditionAsDenseLuDoes) {
  Random random(1);
  for_each_scalar([&]<class T>(T) {
    const Dense<T> a = unsymmetric<T>(70, random);
    const Dense<T> expected(70, 40, random);
    const Dense<T> b = product(a, expected);
    Dense<T> x(70, 40, not_a_number<T>, 3);
    const SolveResult dense = solve(a.view(), b.view(), x.view());
    const SolveResult sparse = solve(a.view(), b.view(), x.view(), by_sparse_lu);
    EXPECT_TRUE(is_near(x, expected, 50));
    EXPECT_NEAR(sparse.reciprocal_condition / dense.reciprocal_condition, 1, 1e-3);
    EXPECT_GT(sparse.report.cpu().flops, 0);
  });
}

TEST(SparseDirect, TakesOverWhereAnIterationHasLittleHope) {
  Random random(2);
  for (const Sparse<double>& a : {shifted_mesh(70, 0.3), saddle_point<double>(60)})
    EXPECT_EQ(expect_solved<double>({a, random}, {}, 1e-10).method, Method::sparse_direct);
  using T = std::complex<double>;
  const MeshProblem<T> damped(shifted_mesh(70, T{0.3, 0.01}), random);
  EXPECT_EQ(expect_solved(damped, {.max_iterations = 5}, 1e-10).method, Method::sparse_direct);
}

// Without a large diagonal to go by, the factors would fill.
TEST(SparseDirect, RowsInAnyOrderCostLittleMore) {
  Random random(3);
  const Sparse<double> ordered = mesh<double>(70, 0.5);
  std::vector<int> order(ordered.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  const Sparse<double> shuffled(ordered.rows, [&](int row, auto add) {
    for (int at = ordered.starts[order[row]]; at < ordered.starts[order[row] + 1]; ++at)
      add(ordered.columns[at], ordered.values[at]);
  });
  const auto flops = [&](const Sparse<double>& a) {
    return expect_solved<double>({a, random}, by_sparse_lu, 1e-12).report.cpu().flops;
  };
  EXPECT_LT(flops(shuffled), 3 * flops(ordered));
}

TEST(SparseDirect, OvercomesGrowthAndPivotsThatMustWait) {
  Random random(4);
  constexpr int n = 300;
  const Sparse<double> wilkinson(n, [](int row, auto add) {
    for (int j = 0; j < row; ++j) add(j, -1);
    add(row, 1);
    if (row + 1 < n) add(n - 1, 1);
  });
  expect_solved<double>({wilkinson, random}, by_sparse_lu, 1e-10);
  expect_solved<double>({shifted_mesh(60, 4 - 1e-3), random}, by_sparse_lu, 1e-9);
}

TEST(SparseDirect, TheUnitsOfASaddlePointDoNotChangeItsFill) {
  Random random(7);
  const auto flops = [&](double weight, bool is_singular) {
    // Darcy's flow: a velocity on each edge of a square mesh, and a pressure at each point.
    constexpr int side = 24;
    constexpr int points = side * side;
    Dense<double> a(Index{3} * points, Index{3} * points);
    for (int edge = 0; edge < 2 * points; ++edge) {
      const int from = edge / 2;
      const int to = edge % 2 == 0 ? (from + 1) % points : (from + side) % points;
      a(points + edge, points + edge) = weight * (1 + edge % 7 / 10.0);
      a(points + edge, from) = a(from, points + edge) = 1;
      if (to > from || is_singular) a(points + edge, to) = a(to, points + edge) = -1;
    }
    MeshProblem<double> problem(Sparse<double>(a, random), random);
    if (!is_singular) return expect_solved(problem, by_sparse_lu, 1e-6).report.cpu().flops;
    problem.b(0, 0) += 1e-3;
    const SolveResult result =
        solve(problem.a.view(), problem.b.view(), problem.x.view(), by_sparse_lu);
    EXPECT_EQ(result.status, Status::singular) << weight;
    return result.report.cpu().flops;
  };
  const double plain = flops(1, false);
  for (const double weight : {1e-2, 1e-5}) {
    EXPECT_LT(flops(weight, false), 1.5 * plain) << weight;
    flops(weight, true);
  }
}

TEST(SparseDirect, AFreeMeshIsSolvedOnlyIfItsLoadsBalance) {
  Random random(5);
  const Dense<double> weights(51, 51, random);
  for (const double roughness : {0.0, 0.9}) {
    const auto link = [&](int i, int j, int) { return 1 + roughness * weights(i + 1, j + 1); };
    MeshProblem<double> problem(diffusion<double>(50, link, false), random);
    Dense<double> x(2500, 1);
    const SolveResult result = solve(problem.a.view(), problem.b.view(), x.view(), by_sparse_lu);
    EXPECT_THAT(result.warnings, testing::ElementsAre(testing::HasSubstr("singular")));
    EXPECT_LT(problem.error_of(x, true), 1e-9);
    problem.b(7, 0) += 1e-3;
    EXPECT_EQ(solve(problem.a.view(), problem.b.view(), x.view(), by_sparse_lu).status,
              Status::singular);
  }
}

// Three rows have entries in two columns alone, though no row or column is empty.
TEST(SparseDirect, FindsAPatternThatIsSingular) {
  const Sparse<double> a(6, [](int row, auto add) {
    for (int j = row < 3 ? 4 : 0; j < 6; ++j) add(j, 1.0 / (1 + row + j));
  });
  std::vector<double> x{1, 0, 0, 0, 0, 0};
  EXPECT_EQ(solve(a.view(), x, x, by_sparse_lu).status, Status::singular);
}

TEST(SparseDirect, ThreadsGetTheSameBits) {
  Random random(6);
  const MeshProblem<double> problem(mesh<double>(40, 3), random);
  std::vector<Dense<double>> results(4, Dense<double>(1600, 1));
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Dense<double>& x : results) {
      threads.emplace_back([&] {
        static_cast<void>(solve(problem.a.view(), problem.b.view(), x.view(), by_sparse_lu));
      });
    }
  }
  EXPECT_LT(problem.error_of(results[0]), 1e-13);
  for (const Dense<double>& x : results) EXPECT_EQ(x.values, results[0].values);
}

}  // namespace
}  // namespace starling::tests
