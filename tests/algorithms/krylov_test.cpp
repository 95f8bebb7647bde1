#include "algorithms/krylov/methods.hpp"

#include <map>

#include "algorithms/krylov/operator.hpp"
#include "api/call.hpp"
#include "codelets/elementwise/copy.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {
namespace {

// The models choose this layout only beside a slow GPU. Without a GPU, the cores take all blocks.
TEST(SharedRows, CgWithALargeFirstBlockOnTheGpuAndTheRestOnTheCores) {
  Random random(5);
  const Dense<double> a = positive_definite<double>(101, random);
  const Sparse<double> sparse(a, random);
  const Dense<double> expected(101, 1, random);
  Dense<double> b = product(a, expected);
  Dense<double> x(101, 1, not_a_number<double>);

  const algorithms::RowLayout layout{.block_rows = 9, .gpu_rows = 56, .leading_rows = 47};
  const runtime::TiledMatrix<double> b_tiles(b.view(), {}, layout.tiles());
  const runtime::TiledMatrix<double> x_tiles(x.view(), {}, layout.tiles());
  runtime::Graph graph(api::current_engine(), {});
  const algorithms::RowBlocks<double> blocks(
      graph, {.view = sparse.view(), .entries = std::ssize(sparse.values)}, layout, true);
  algorithms::KnownCondition condition;
  const KrylovResult result =
      algorithms::cg<double>(graph, {blocks,
                                     b_tiles.tiles(),
                                     x_tiles.tiles(),
                                     "cg",
                                     condition,
                                     {.tolerance = 1e-13, .max_iterations = 100}});
  const Report report = api::Call::submitted(graph);

  EXPECT_EQ(report.cuda().tasks > 0, system_info().cuda_workers > 0);
  EXPECT_EQ(report.cpu().tasks > 0, system_info().cpu_workers > 0);
  EXPECT_EQ(blocks.cuts.count(), 7);
  EXPECT_EQ(result.status, Status::success);
  EXPECT_TRUE(is_near(x, expected, 1e5));
}

TEST(AdjointOperator, ScatteredColumnsTakeFewVectorsAndABandATermForEachBlock) {
  constexpr int n = 1280;
  constexpr Index block_rows = 10;
  for (const bool is_scattered : {true, false}) {
    Random random(7);
    Dense<double> a(n, n);
    Dense<double> v(n, 1, random);
    std::vector<double> expected(n);
    for (Index i = 0; i < n; ++i) {
      const Index j = is_scattered ? between(random, 0, n - 1) : std::max<Index>(i - 3, 0);
      a(i, i) = 4;
      a(i, j) = 1;
      expected[i] += a(i, i) * v(i, 0);
      if (j != i) expected[j] += v(i, 0);
    }
    const Sparse<double> sparse(a, random);
    const runtime::TiledMatrix<double> v_tiles(v.view(), {}, {.rows = block_rows});
    runtime::Graph graph(api::current_engine(), {});
    const algorithms::RowBlocks<double> blocks(
        graph, {.view = sparse.view(), .entries = std::ssize(sparse.values)}, {block_rows}, true);

    std::map<const runtime::TileData*, Index> terms;
    runtime::Graph observed([&](const runtime::Variants& variants) {
      if (variants[0]->kernel().name != "spmv_adjoint") return;
      for (const runtime::Access& access : variants[0]->accesses()) {
        if (access.mode != runtime::Mode::read) terms[access.tile] = access.tile->home().size();
      }
    });
    algorithms::adjoint_operator(observed, blocks)->times(codelets::Gate::always, v_tiles.tiles());
    Index bytes = 0;
    for (const auto& term : terms) bytes += term.second;
    EXPECT_LE(bytes, 9 * n * Index{sizeof(double)});
    EXPECT_EQ(std::ssize(terms) == blocks.cuts.count(), !is_scattered);

    const auto adjoint = algorithms::adjoint_operator(graph, blocks);
    adjoint->times(codelets::Gate::always,
                   v_tiles.tiles());  // The second product must not add to the first.
    const auto product = adjoint->times(codelets::Gate::always, v_tiles.tiles());
    std::vector<double> found(n);
    {
      const runtime::TiledMatrix<double> tiles(view(found, n, 1), {}, {.rows = block_rows});
      for (Index i = 0; i < blocks.cuts.count(); ++i)
        codelets::copy(graph, {}, product[i].v[0], tiles.tile(i));
      graph.wait();
    }
    EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(1e-13), expected));
  }
}

}  // namespace
}  // namespace starling::tests
