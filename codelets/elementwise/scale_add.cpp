#include "codelets/elementwise/scale_add.hpp"

#include <algorithm>

namespace starling::codelets {

template <Scalar T>
void Add<T>::cpu(Cpu& /*cpu*/, T alpha, View<const T> a, T beta, View<T> b) {
  for (Index j = 0; j < a.columns; ++j) {
    const T* from = &a(0, j);
    T* to = &b(0, j);
    if (beta == T{0}) {
      for (Index i = 0; i < a.rows; ++i) to[i] = times(alpha, from[i]);
    } else {
      for (Index i = 0; i < a.rows; ++i) to[i] = times(alpha, from[i]) + times(beta, to[i]);
    }
  }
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

template <Scalar T>
void ScaleRows<T>::cpu(Cpu& /*cpu*/, View<const T> h, View<T> a) {
  for (Index j = 0; j < a.columns; ++j) {
    T* column = &a(0, j);
    for (Index i = 0; i < a.rows; ++i) column[i] = times(h.data[i], column[i]);
  }
}

STARLING_INSTANTIATE(struct Add)
STARLING_INSTANTIATE(struct Scale)
STARLING_INSTANTIATE(struct ScaleRows)

}  // namespace starling::codelets
