// The order of GEMM's tile products that needs the fewest tiles before each one.
#pragma once

#include <functional>

#include "runtime/basics.hpp"

namespace starling::algorithms {

/// A point or an extent in the space of products C(i, j) += A(i, k)·B(k, j).
struct Box {
  Index i = 0;
  Index j = 0;
  Index k = 0;
};

/// Visits every point of `all`, with k rising for each (i, j). A box grows from one corner a face
/// at a time, so s³ products need only 3s² tiles, and work starts long before the last tile
/// arrives.
///
/// `resident` is the most that should be in memory together. C is taken a block of that size at a
/// time, and once the box has that depth it widens to the whole block before it deepens further.
void visit_growing_box(Box all, Box resident, const std::function<void(Box)>& visit);

}  // namespace starling::algorithms
