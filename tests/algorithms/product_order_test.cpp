#include "algorithms/dense/product_order.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace starling::algorithms {
namespace {

TEST(ProductOrder, VisitsEachProductOnceWithDepthRising) {
  std::mt19937 random(1);
  const auto extent = [&] { return static_cast<Index>(1 + random() % 7); };
  for (int trial = 0; trial < 300; ++trial) {
    const Box all{extent(), extent(), extent()};
    std::map<std::pair<Index, Index>, Index> depth;
    ProductOrder{extent(), extent(), extent()}.visit(all, [&](Box at) {
      EXPECT_TRUE(at.i < all.i && at.j < all.j);
      EXPECT_EQ(at.k, (depth[{at.i, at.j}]++));
    });
    EXPECT_EQ(std::ssize(depth), all.i * all.j);
    for (const auto& entry : depth) EXPECT_EQ(entry.second, all.k);
  }
}

TEST(ProductOrder, StartsWithFewTilesAndFinishesThemOneByOne) {
  std::set<std::tuple<char, Index, Index>> tiles;
  std::vector<Index> finished_at;
  Index products = 0;
  ProductOrder{.last_steps = 2}.visit({6, 6, 6}, [&](Box at) {
    if (++products <= 16) tiles.insert({{'a', at.i, at.k}, {'b', at.k, at.j}});
    if (at.k == 5) finished_at.push_back(products);
  });
  EXPECT_EQ(tiles.size(), 8U);
  for (Index i = 0; i < 36; ++i) EXPECT_EQ(finished_at.at(i), 4 * 36 + 2 * (i + 1));
}

}  // namespace
}  // namespace starling::algorithms
