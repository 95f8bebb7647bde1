#include "algorithms/sparse/spmm.hpp"

#include "api/call.hpp"
#include "tests/spmm_cases.hpp"

namespace starling::tests {
namespace {

// The models give the GPU a first block of any size, but only where they share out the rows.
TEST(SharedRows, SpmmTakesAFirstBlockOfAnySizeInBothLayouts) {
  Random random(6);
  const Sparse<double> a = rows_of_lengths<double>(lengths_between(60, 1, 4, random), 30, random);
  for (int trial = 0; trial < 20; ++trial) {
    const bool row_major = trial % 2 == 1;
    const Index leading = between(random, 1, 59);
    const algorithms::RowLayout layout{between(random, 1, 30), leading, leading};
    SpmmCase<double> job(2, a, 3, 5, row_major, 1, random);
    {
      const runtime::TileShape shape = layout.tiles(5);
      const runtime::TiledMatrix<double> x(job.x.view(), {}, {});
      const runtime::TiledMatrix<double> y(job.y.view(), {},
                                           row_major ? shape.transposed() : shape);
      runtime::Graph graph(api::current_engine(), {});
      const algorithms::RowBlocks<double> blocks(
          graph, {.view = a.view(), .entries = std::ssize(a.values)}, layout, false);
      algorithms::spmm(graph, 2.0, blocks, x, 3.0, y, {row_major, Placement::automatic, false});
      graph.wait();
    }
    EXPECT_TRUE(job.is_right()) << leading << " rows, then blocks of " << layout.block_rows;
  }
}

}  // namespace
}  // namespace starling::tests
