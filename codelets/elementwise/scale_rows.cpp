#include "codelets/elementwise/scale_rows.hpp"

namespace starling::codelets {

template <Scalar T>
Cost ScaleRows<T>::cost(View<const T> h, View<T> a) {
  return {(flops_per_product<T> / 2) * real_of(a.rows * a.columns), bytes_of(h) + 2 * bytes_of(a)};
}

template <Scalar T>
void ScaleRows<T>::cpu(Cpu& /*cpu*/, View<const T> h, View<T> a) {
  for (Index j = 0; j < a.columns; ++j) {
    T* column = &a(0, j);
    for (Index i = 0; i < a.rows; ++i) column[i] = times(h.data[i], column[i]);
  }
}

#define INSTANTIATE(T) template struct ScaleRows<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
