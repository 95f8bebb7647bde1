// How long a product takes whose tiles cross the bus while others are multiplied.
#pragma once

#include <algorithm>

#include "algorithms/dense/product_order.hpp"

namespace starling::planning {

/// One block of C on its way through the GPU, in the order of `ProductOrder`. Times are per tile.
struct GemmStream {
  algorithms::Box count;
  double product;
  double load_a;
  double load_b;
  double load_c;
  double store_c;
  double add;  ///< Of a sum that was kept apart to C; 0 where that is ruled out.

  struct Choice {
    Index last_steps = 0;
    bool sums_apart = false;
    double seconds = std::numeric_limits<double>::infinity();
  };

  [[nodiscard]] Choice fastest(Index deepest) const {
    Choice best;
    for (Index steps = deepest; steps > 0; steps /= 2) {
      for (const bool apart : {false, true}) {
        if (apart && add == 0) continue;
        const Choice next{steps, apart, seconds(steps, apart)};
        // Too short a second phase costs far more than too long a one, if the bus's models are off.
        const double doubt = steps < best.last_steps ? store_c : 0;
        if (next.seconds + doubt < best.seconds) best = next;
      }
    }
    return best;
  }

  /// Whatever has been loaded, the products and stores that had to wait for it are still to come.
  [[nodiscard]] double seconds(Index last_steps, bool sums_apart) const {
    const double tiles = real_of(count.i * count.j);
    const double steps = real_of(last_steps);
    const double layers = real_of(count.k) - steps;
    const double whole_layer = real_of(count.i) * load_a + real_of(count.j) * load_b;
    const double finish = sums_apart ? add : 0;
    const double early_c = layers > 0 && !sums_apart ? load_c : 0;
    const double per_tile = steps * product + finish;
    // From the start of the second phase, with that many tiles to finish.
    const auto drain = [&](double left) {
      return std::max(left * per_tile + store_c, per_tile + left * store_c);
    };
    double longest = 0;
    for (Index side = 1;; side += 1 + side / 4) {
      const double rows = real_of(std::min(side, count.i));
      const double columns = real_of(std::min(side, count.j));
      const double done = rows * columns - 1;
      const double layer = rows * load_a + columns * load_b;
      if (layers > 0) {
        const double first = layer + (done + 1) * early_c + (layers * tiles - done) * product;
        longest = std::max(longest, first + drain(tiles));
      }
      const double loaded =
          layers * whole_layer + tiles * early_c + steps * layer + (done + 1) * (load_c - early_c);
      // The last tile to be loaded holds up one product, or only the addition.
      const double ahead = sums_apart ? std::min(load_c, steps * product)
                                      : (steps - 1) * std::min(product, load_a + load_b);
      longest = std::max(longest, loaded + drain(tiles - done) - ahead);
      if (side >= std::max(count.i, count.j)) return longest;
    }
  }
};

}  // namespace starling::planning
