#include "algorithms/dense/product_order.hpp"

#include <algorithm>

namespace starling::algorithms {
namespace {

template <class Visit>
void grow_square(Index rows, Index columns, Visit visit) {
  for (Index side = 0; side < std::max(rows, columns); ++side) {
    for (Index j = 0; side < rows && j < std::min(side, columns); ++j) visit(side, j);
    for (Index i = 0; side < columns && i < std::min(side + 1, rows); ++i) visit(i, side);
  }
}

}  // namespace

void ProductOrder::visit(Box count, const std::function<void(Box)>& product) const {
  const Index layers = count.k - std::min(last_steps, count.k);
  for (Index left = 0; left < count.j; left += std::min(block_columns, count.j)) {
    for (Index top = 0; top < count.i; top += std::min(block_rows, count.i)) {
      const auto sweep = [&](Index from, Index to) {
        grow_square(std::min(block_rows, count.i - top), std::min(block_columns, count.j - left),
                    [&](Index i, Index j) {
                      for (Index k = from; k < to; ++k) product({top + i, left + j, k});
                    });
      };
      for (Index k = 0; k < layers; ++k) sweep(k, k + 1);
      sweep(layers, count.k);
    }
  }
}

}  // namespace starling::algorithms
