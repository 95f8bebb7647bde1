#include "codelets/elementwise/add.hpp"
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

}  // namespace

template <Scalar T>
void Add<T>::cuda(Cuda& cuda, T alpha, View<const T> a, T beta, View<T> b) {
  launch_strided<add_entries<Device<T>>>(cuda, a.rows * a.columns, on_device(alpha), on_device(a),
                                         on_device(beta), on_device(b));
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(Add<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
