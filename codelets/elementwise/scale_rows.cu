#include "codelets/elementwise/scale_rows.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// A = diag(h)·A, an entry to a thread. Bound by memory; h comes from the cache.
template <class D>
__global__ void scale_entries_by_row(View<const D> h, View<D> a) {
  for_each_entry(a.rows, a.columns, [&](Index i, Index j) { a(i, j) = h.data[i] * a(i, j); });
}

}  // namespace

template <Scalar T>
void ScaleRows<T>::cuda(Cuda& cuda, View<const T> h, View<T> a) {
  launch_strided<scale_entries_by_row<Device<T>>>(cuda, a.rows * a.columns, on_device(h),
                                                  on_device(a));
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(ScaleRows<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
