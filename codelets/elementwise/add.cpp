#include "codelets/elementwise/add.hpp"

namespace starling::codelets {

template <Scalar T>
Cost Add<T>::cost(T /*alpha*/, View<const T> a, T beta, View<T> /*b*/) {
  return {0, (beta == T{0} ? 2 : 3) * bytes_of(a)};
}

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

#define INSTANTIATE(T) template struct Add<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
