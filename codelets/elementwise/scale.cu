#include "codelets/elementwise/scale.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// C = β·C, an entry to a thread. Bound by memory.
template <class D>
__global__ void scale_entries(View<D> c, D beta) {
  for_each_entry(c.rows, c.columns,
                 [&](Index i, Index j) { c(i, j) = is_zero(beta) ? D{} : beta * c(i, j); });
}

}  // namespace

template <Scalar T>
void Scale<T>::cuda(Cuda& cuda, View<T> c, T beta) {
  launch_strided<scale_entries<Device<T>>>(cuda, c.rows * c.columns, on_device(c), on_device(beta));
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(Scale<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
