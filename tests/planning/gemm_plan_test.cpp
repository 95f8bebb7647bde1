#include "planning/gemm_plan.hpp"

#include "tests/dense.hpp"

namespace starling::tests {
namespace {

TEST(PartSize, IsWholeTilesAndAsManyAsMayHaveHandles) {
  using algorithms::Box;
  Random random(5);
  const auto up_to_bits = [&](Index bits) {
    return between(random, 1, Index{1} << between(random, 0, bits));
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const Box size{up_to_bits(24), up_to_bits(24), up_to_bits(24)};
    const Box tile{up_to_bits(12), up_to_bits(12), up_to_bits(12)};
    const auto tiles_in = [&](Box box) {
      const Index i = (box.i + tile.i - 1) / tile.i;
      const Index j = (box.j + tile.j - 1) / tile.j;
      const Index k = (box.k + tile.k - 1) / tile.k;
      return i * k + k * j + i * j;
    };
    const Box part = planning::part_size(size, tile);
    ASSERT_TRUE(part.i > 0 && part.j > 0 && part.k > 0) << trial;
    ASSERT_EQ(part.i % tile.i + part.j % tile.j + part.k % tile.k, 0) << trial;
    ASSERT_LE(tiles_in(part), 8192) << trial;
    if (tiles_in(size) <= 8192) {
      ASSERT_TRUE(part.i >= size.i && part.j >= size.j && part.k >= size.k) << trial;
    } else {
      ASSERT_GE(tiles_in(part), 8192 * 3 / 4) << trial;
    }
  }
}

}  // namespace
}  // namespace starling::tests
