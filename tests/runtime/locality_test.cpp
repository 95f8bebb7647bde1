// Placement among several devices. The host's memory nodes stand in for GPUs.
#include "algorithms/dense/gemm.hpp"
#include "algorithms/dense/lu.hpp"
#include "api/call.hpp"
#include "tests/dense.hpp"

namespace starling::tests {
namespace {

using testing::ElementsAre;

TEST(Locality, RanksGetEvenRunsOfTheDevices) {
  EXPECT_THAT((runtime::Partition{0, 3}.of(8)), ElementsAre(0, 1));
  EXPECT_THAT((runtime::Partition{2, 3}.of(8)), ElementsAre(5, 6, 7));
  for (Index things = 1; things <= 9; ++things) {
    for (Index ranks = 1; ranks <= 9; ++ranks) {
      std::vector<Index> users(things);
      for (Index rank = 0; rank < ranks; ++rank) {
        const std::vector<int> mine = runtime::Partition{rank, ranks}.of(things);
        EXPECT_FALSE(mine.empty());
        for (const int thing : mine) ++users.at(thing);
      }
      EXPECT_GE(std::ranges::min(users), 1);
      EXPECT_EQ(std::ranges::max(users), (runtime::Partition{0, ranks}.crowd(things)));
    }
  }
}

TEST(Locality, GoToTheAllowedDevicesInTurn) {
  EXPECT_EQ(runtime::device_for(0b11010, -1), 0b11010);
  EXPECT_EQ(runtime::device_for(0b11010, 0), 0b00010);
  EXPECT_EQ(runtime::device_for(0b11010, 2), 0b10000);
  EXPECT_EQ(runtime::device_for(0b11010, 4), 0b01000);
}

class TwoNodes : public testing::Test {
 protected:
  static constexpr Index n = 192;
  static constexpr Index tile = 16;
  static constexpr double matrix = n * n * sizeof(double);

  void SetUp() override {
    if (api::current_engine()->numa_nodes() != 2) GTEST_SKIP() << "needs two memory nodes";
  }

  template <class Submit>
  static double bytes_between_nodes(Submit submit) {
    runtime::Graph graph(api::current_engine(), {.placement = Placement::cpu});
    submit(graph);
    graph.ledger()->close();
    return real_of(graph.ledger()->wait().bytes_between_peers);
  }

  Random random_{8};
};

// The second node gets all of A and half of B, and its half of C comes and goes once.
TEST_F(TwoNodes, TilesOfAProductStayWhereTheyAre) {
  Dense<double> a(n, n, random_);
  Dense<double> b(n, n, random_);
  Dense<double> c(n, n, random_);
  const Dense<double> expected = product(1.0, a, b, 1.0, c);
  const double bytes = bytes_between_nodes([&](runtime::Graph& graph) {
    const auto tiles = [](Dense<double>& whole) {
      return runtime::TiledMatrix<double>(whole.view(), {}, {2 * tile, 2 * tile});
    };
    algorithms::gemm(graph, 1.0, {tiles(a), Operation::none}, {tiles(b), Operation::none}, 1.0,
                     tiles(c), {.order = {.last_steps = 1}, .owners = 2});
  });
  EXPECT_EQ(bytes, 2.5 * matrix);
  EXPECT_TRUE(is_near(c, expected, 1000));
}

// Half of the columns go out, and each column visits the other node as a panel and then comes home.
TEST_F(TwoNodes, ColumnsOfAFactorizationStayWhereTheyAre) {
  Dense<double> a(n, n, random_);
  const double bytes = bytes_between_nodes([&](runtime::Graph& graph) {
    const runtime::TiledMatrix<double> columns(a.view(), {}, {.columns = tile});
    const auto pivots = runtime::TiledMatrix<codelets::Pivot>::zeros(n, 1, {.rows = tile});
    algorithms::lu(graph, columns, pivots.tiles(), {.owners = 2});
  });
  EXPECT_NEAR(bytes, 2 * matrix, 0.1 * matrix);
}

}  // namespace
}  // namespace starling::tests
