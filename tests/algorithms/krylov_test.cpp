#include "algorithms/krylov/methods.hpp"

#include "api/call.hpp"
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
  const KrylovResult result = algorithms::cg<double>(
      graph,
      {blocks, b_tiles.tiles(), x_tiles.tiles(), {.tolerance = 1e-13, .max_iterations = 100}});
  const Report report = api::Call::submitted(graph);

  EXPECT_EQ(report.cuda().tasks > 0, system_info().cuda_workers > 0);
  EXPECT_EQ(report.cpu().tasks > 0, system_info().cpu_workers > 0);
  EXPECT_EQ(blocks.cuts.count(), 7);
  EXPECT_EQ(result.status, Status::success);
  EXPECT_TRUE(is_near(x, expected, 1e5));
}

}  // namespace
}  // namespace starling::tests
