#include "codelets/lu/permute_rows.hpp"

#include <algorithm>

namespace starling::codelets {

template <Scalar T>
void PermuteRows<T>::cpu(Cpu& cpu, View<const std::int32_t> sources, View<T> a) {
  T* const old = cpu.workspace<T>(a.rows);
  for (Index j = 0; j < a.columns; ++j) {
    T* const column = &a(0, j);
    std::copy_n(column, a.rows, old);
    for (Index i = 0; i < a.rows; ++i) column[i] = old[sources.data[i]];
  }
}

STARLING_INSTANTIATE(struct PermuteRows)

}  // namespace starling::codelets
