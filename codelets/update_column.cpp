#include "codelets/update_column.hpp"

#include "codelets/substitute.hpp"
#include "codelets/swap_rows.hpp"

namespace starling::codelets {

template <Scalar T>
Cost UpdateColumn<T>::cost(View<const T> panel, View<const Pivot> pivots, View<T> column) {
  Cost total = Substitute<T>::cost(panel, column, Triangle::unit_lower);
  total.bytes += SwapRows<T>::cost({&pivots, 1}, column).bytes;
  return total;
}

template <Scalar T>
void UpdateColumn<T>::cpu(Cpu& cpu, View<const T> panel, View<const Pivot> pivots, View<T> column) {
  SwapRows<T>::cpu(cpu, {&pivots, 1}, column);
  Substitute<T>::cpu(cpu, panel, column, Triangle::unit_lower);
}

#if STARLING_CUDA
template <Scalar T>
void UpdateColumn<T>::cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots,
                           View<T> column) {
  SwapRows<T>::cuda(cuda, {&pivots, 1}, column);
  Substitute<T>::cuda(cuda, panel, column, Triangle::unit_lower);
}
#endif

#define INSTANTIATE(T) template struct UpdateColumn<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
