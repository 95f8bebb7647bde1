#include "codelets/elementwise/copy.hpp"

#include <algorithm>
#include <limits>

#if STARLING_CUDA
#include "runtime/cuda/cuda_worker.hpp"
#endif

namespace starling::codelets {

template <Scalar T>
void Copy<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<T> b) {
  for (Index j = 0; j < a.columns; ++j) std::copy_n(&a(0, j), a.rows, &b(0, j));
}

#if STARLING_CUDA
template <Scalar T>
void Copy<T>::cuda(Cuda& cuda, View<const T> a, View<T> b) {
  constexpr Index size = sizeof(T);
  // A two-dimensional copy takes no pitch beyond 32 bits.
  if (a.columns > 1 && std::max(a.ld, b.ld) * size <= std::numeric_limits<int>::max()) {
    runtime::check(cudaMemcpy2DAsync(b.data, b.ld * size, a.data, a.ld * size, a.rows * size,
                                     a.columns, cudaMemcpyDeviceToDevice, cuda.stream()));
    return;
  }
  for (Index j = 0; j < a.columns; ++j) {
    runtime::check(cudaMemcpyAsync(&b(0, j), &a(0, j), a.rows * size, cudaMemcpyDeviceToDevice,
                                   cuda.stream()));
  }
}
#endif

STARLING_INSTANTIATE(struct Copy)

}  // namespace starling::codelets
