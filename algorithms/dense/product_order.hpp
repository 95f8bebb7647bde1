// The order of GEMM's tile products, which decides when each tile must cross the bus.
#pragma once

#include <functional>
#include <limits>

#include "runtime/basics.hpp"

namespace starling::algorithms {

/// A point or an extent in the space of products C(i, j) += A(i, k)·B(k, j).
struct Box {
  Index i = 0;
  Index j = 0;
  Index k = 0;
};

/// C is taken a block of tiles at a time, and a block in two phases. First come whole layers, one k
/// after the other: s² products for only 2s tiles, so work starts early and soon outruns the bus.
/// Then each tile of C gets all its remaining products, so that the tiles are finished, and go
/// home, one by one. Within a layer, and in the second phase, a square grows from one corner.
struct ProductOrder {
  static constexpr Index all = std::numeric_limits<Index>::max();

  Index block_rows = all;
  Index block_columns = all;
  /// The depth of the second phase, which is at least 1.
  Index last_steps = all;

  /// Visits every point of `count`, with k rising for each (i, j).
  void visit(Box count, const std::function<void(Box)>& product) const;
};

}  // namespace starling::algorithms
