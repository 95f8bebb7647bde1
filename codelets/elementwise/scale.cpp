#include "codelets/elementwise/scale.hpp"

#include <algorithm>

namespace starling::codelets {

template <Scalar T>
Cost Scale<T>::cost(View<T> c, T beta) {
  if (beta == T{0}) return {0, bytes_of(c)};
  return {(flops_per_product<T> / 2) * real_of(c.rows * c.columns), 2 * bytes_of(c)};
}

template <Scalar T>
void Scale<T>::cpu(Cpu& /*cpu*/, View<T> c, T beta) {
  for (Index j = 0; j < c.columns; ++j) {
    T* column = &c(0, j);
    if (beta == T{0}) {
      std::fill_n(column, c.rows, T{0});
    } else {
      for (Index i = 0; i < c.rows; ++i) column[i] = times(beta, column[i]);
    }
  }
}

#define INSTANTIATE(T) template struct Scale<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
