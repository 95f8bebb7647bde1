#include "codelets/kernel_support.cuh"
#include "codelets/swap_rows.hpp"

namespace starling::codelets {
namespace {

// One panel's exchanges, a column to a block. The new upper rows wait in shared memory while the
// old ones move down; a row below them only ever receives an upper row. Bound by scattered
// accesses.
template <class D>
__global__ void move_rows(View<const Pivot> pivots, View<D> a) {
  extern __shared__ __align__(16) unsigned char shared[];
  D* upper = reinterpret_cast<D*>(shared);
  D* column = &a(0, blockIdx.x);
  const int count = static_cast<int>(pivots.rows);
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += block_threads) {
    upper[i] = column[pivots.data[i].upper_source];
  }
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += block_threads) {
    const Pivot pivot = pivots.data[i];
    if (pivot.row >= count) column[pivot.row] = column[pivot.lower_source];
  }
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += block_threads) column[i] = upper[i];
}

}  // namespace

template <Scalar T>
void SwapRows<T>::cuda(Cuda& cuda, Views<const Pivot> panels, View<T> a) {
  for (const View<const Pivot>& pivots : panels) {
    move_rows<<<narrow(a.columns), block_threads, pivots.rows * sizeof(T), cuda.stream()>>>(
        pivots, on_device(a));
    check(cudaGetLastError());
    a = a.block(pivots.rows, 0, a.rows - pivots.rows, a.columns);
  }
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(SwapRows<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
