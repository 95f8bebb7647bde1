#include "algorithms/box_order.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace starling::algorithms {
namespace {

TEST(BoxOrder, VisitsEachProductOnceWithDepthRising) {
  std::mt19937 random(1);
  const auto extent = [&] { return static_cast<Index>(1 + random() % 7); };
  for (int trial = 0; trial < 300; ++trial) {
    const Box all{extent(), extent(), extent()};
    std::map<std::pair<Index, Index>, Index> depth;
    visit_growing_box(all, {extent(), extent(), extent()}, [&](Box at) {
      EXPECT_TRUE(at.i < all.i && at.j < all.j);
      EXPECT_EQ(at.k, (depth[{at.i, at.j}]++));
    });
    EXPECT_EQ(std::ssize(depth), all.i * all.j);
    for (const auto& entry : depth) EXPECT_EQ(entry.second, all.k);
  }
}

TEST(BoxOrder, TheFirstCubeOfProductsNeedsOnlyItsOwnTiles) {
  std::set<std::tuple<char, Index, Index>> tiles;
  Index products = 0;
  visit_growing_box({6, 6, 6}, {6, 6, 6}, [&](Box at) {
    if (++products <= 27) tiles.insert({{'a', at.i, at.k}, {'b', at.k, at.j}, {'c', at.i, at.j}});
  });
  EXPECT_EQ(tiles.size(), 27U);
}

}  // namespace
}  // namespace starling::algorithms
