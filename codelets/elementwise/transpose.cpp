#include "codelets/elementwise/transpose.hpp"

#include <algorithm>

#include "codelets/support/cublas.hpp"

namespace starling::codelets {

// A few of A's columns at a time, whose cache lines then serve several columns of B.
template <Scalar T>
void Transpose<T>::cpu(Cpu& /*cpu*/, Operation operation, View<const T> a, View<T> b) {
  constexpr Index band = 16;
  for (Index first = 0; first < b.rows; first += band) {
    const Index end = std::min(first + band, b.rows);
    for (Index j = 0; j < b.columns; ++j) {
      for (Index i = first; i < end; ++i)
        b(i, j) = operation == Operation::adjoint ? conjugated(a(j, i)) : a(j, i);
    }
  }
}

#if STARLING_CUDA
template <Scalar T>
void Transpose<T>::cuda(Cuda& cuda, Operation operation, View<const T> a, View<T> b) {
  Cublas<T>::transpose(cuda, operation, a, b);
}
#endif

STARLING_INSTANTIATE(struct Transpose)

}  // namespace starling::codelets
