#include "codelets/elementwise/identity.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// An entry to a thread. Bound by memory.
template <class D>
__global__ void set_identity_entries(View<D> a, Index offset, D one) {
  for_each_entry(a.rows, a.columns,
                 [&](Index i, Index j) { a(i, j) = i == j + offset ? one : D{}; });
}

}  // namespace

template <Scalar T>
void SetIdentity<T>::cuda(Cuda& cuda, View<T> a, Index offset) {
  launch_strided<set_identity_entries<Device<T>>>(cuda, a.rows * a.columns, on_device(a), offset,
                                                  on_device(T{1}));
}

STARLING_INSTANTIATE_CUDA(SetIdentity)

}  // namespace starling::codelets
