#include "codelets/elementwise/scaled_copy.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// A thread block copies a column. Bound by memory; the row scales come from the cache.
template <class From, class To>
__global__ void __launch_bounds__(block_threads)
    copy_scaled_columns(View<const From> a, View<const double> rows, View<const double> columns,
                        View<To> b, DiagonalShift shift) {
  const Index j = blockIdx.x;
  const double scale = scale_at(columns, j);
  const From* __restrict__ from = &a(0, j);
  To* __restrict__ to = &b(0, j);
#pragma unroll 8
  for (Index i = threadIdx.x; i < a.rows; i += block_threads) {
    to[i] = scaled_entry<To>(from[i], scale_at(rows, i), scale,
                             i == j + shift.offset ? shift.value : 0);
  }
}

}  // namespace

template <Scalar From, Scalar To>
void ScaledCopy<From, To>::cuda(Cuda& cuda, View<const From> a, View<const double> rows,
                                View<const double> columns, View<To> b, DiagonalShift shift) {
  copy_scaled_columns<<<narrow(a.columns), block_threads, 0, cuda.stream()>>>(
      on_device(a), rows, columns, on_device(b), shift);
  check(cudaGetLastError());
}

#define INSTANTIATE(T) \
  STARLING_CUDA_BODY(ScaledCopy<T, Single<T>>) STARLING_CUDA_BODY(ScaledCopy<T, Double<T>>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
