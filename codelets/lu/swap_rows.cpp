#include "codelets/lu/swap_rows.hpp"

#include <algorithm>

#include "codelets/support/blocks.hpp"

namespace starling::codelets {
namespace {

template <Scalar T>
void exchange_rows(Views<const Pivot> panels, View<T> a) {
  for (Index j = 0; j < a.columns; ++j) {
    T* top = &a(0, j);
    // The next column's rows are known, and fetching them now hides most of the misses.
    const Index ahead = j + 1 < a.columns ? a.ld : 0;
    for (const View<const Pivot>& pivots : panels) {
      for (Index i = 0; i < pivots.rows; ++i) {
        T* other = top + pivots.data[i].row;
        __builtin_prefetch(other + ahead, 1, 2);
        std::swap(top[i], *other);
      }
      top += pivots.rows;
    }
  }
}

}  // namespace

template <Scalar T>
Cost SwapRows<T>::cost(Views<const Pivot> panels, Views<T> blocks) {
  const View<T> a = side_by_side(blocks);
  Index exchanges = 0;
  for (const View<const Pivot>& pivots : panels) exchanges += pivots.rows;
  // An exchange touches a cache line of its own, until the whole column is in the cache.
  constexpr Index line = 64;
  const Index per_column = std::min<Index>(exchanges * line, a.rows * sizeof(T));
  return {0, 2 * real_of(per_column) * real_of(a.columns), real_of(std::ssize(panels))};
}

template <Scalar T>
void SwapRows<T>::cpu(Cpu& /*cpu*/, Views<const Pivot> panels, Views<T> blocks) {
  for (const View<T>& a : blocks) exchange_rows(panels, a);
}

STARLING_INSTANTIATE(struct SwapRows)

}  // namespace starling::codelets
