#include "codelets/spmm.hpp"

namespace starling::codelets {

template <Scalar T>
Cost Spmm<T>::cost(SparseView<T> a, View<const T> /*x*/, View<T> y, T /*alpha*/, T /*beta*/) {
  return {flops_per_product<T> * real_of(a.entries()) * real_of(y.columns),
          a.bytes() + 3 * bytes_of(y)};
}

template <Scalar T>
void Spmm<T>::cpu(Cpu& /*cpu*/, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta) {
  for (Index j = 0; j < y.columns; ++j) {
    for (Index i = 0; i < y.rows; ++i) {
      T sum{0};
      for (Index at = a.starts.data[i] - a.base; at < a.starts.data[i + 1] - a.base; ++at) {
        sum += times(a.values.data[at], x(a.columns.data[at] - a.base, j));
      }
      y(i, j) = times(alpha, sum) + (beta == T{0} ? T{0} : times(beta, y(i, j)));
    }
  }
}

#define INSTANTIATE(T) template struct Spmm<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
