#include "codelets/elementwise/scale_add.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// B = α·A + β·B, an entry to a thread. Bound by memory.
template <class D>
__global__ void add_entries(D alpha, View<const D> a, D beta, View<D> b) {
  for_each_entry(a.rows, a.columns, [&](Index i, Index j) {
    b(i, j) = is_zero(beta) ? alpha * a(i, j) : alpha * a(i, j) + beta * b(i, j);
  });
}

// C = β·C, an entry to a thread. Bound by memory.
template <class D>
__global__ void scale_entries(View<D> c, D beta) {
  for_each_entry(c.rows, c.columns,
                 [&](Index i, Index j) { c(i, j) = is_zero(beta) ? D{} : beta * c(i, j); });
}

// A = diag(h)·A, an entry to a thread. Bound by memory; h comes from the cache.
template <class D>
__global__ void scale_entries_by_row(View<const D> h, View<D> a) {
  for_each_entry(a.rows, a.columns, [&](Index i, Index j) { a(i, j) = h.data[i] * a(i, j); });
}

}  // namespace

template <Scalar T>
void Add<T>::cuda(Cuda& cuda, T alpha, View<const T> a, T beta, View<T> b) {
  launch_strided<add_entries<Device<T>>>(cuda, a.rows * a.columns, on_device(alpha), on_device(a),
                                         on_device(beta), on_device(b));
}

template <Scalar T>
void Scale<T>::cuda(Cuda& cuda, View<T> c, T beta) {
  launch_strided<scale_entries<Device<T>>>(cuda, c.rows * c.columns, on_device(c), on_device(beta));
}

template <Scalar T>
void ScaleRows<T>::cuda(Cuda& cuda, View<const T> h, View<T> a) {
  launch_strided<scale_entries_by_row<Device<T>>>(cuda, a.rows * a.columns, on_device(h),
                                                  on_device(a));
}

STARLING_INSTANTIATE_CUDA(Add)
STARLING_INSTANTIATE_CUDA(Scale)
STARLING_INSTANTIATE_CUDA(ScaleRows)

}  // namespace starling::codelets
