#include "codelets/elementwise/copy.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// Bound by memory. CUDA's two-dimensional copy reaches half of that, and limits the pitch.
template <class D>
__global__ void copy_entries(View<const D> a, View<D> b) {
  constexpr int in_flight = 4;
  const Index rows = divide_up(a.rows, in_flight);
  for_each_entry(rows, a.columns, [&](Index i, Index j) {
    D entries[in_flight];
    for (int k = 0; k < in_flight; ++k) {
      if (i + k * rows < a.rows) entries[k] = a(i + k * rows, j);
    }
    for (int k = 0; k < in_flight; ++k) {
      if (i + k * rows < a.rows) b(i + k * rows, j) = entries[k];
    }
  });
}

}  // namespace

template <Scalar T>
void Copy<T>::cuda(Cuda& cuda, View<const T> a, View<T> b) {
  if (a.rows == 0) return;
  launch_strided<copy_entries<Device<T>>>(cuda, a.rows * a.columns, on_device(a), on_device(b));
}

STARLING_INSTANTIATE_CUDA(Copy)

}  // namespace starling::codelets
