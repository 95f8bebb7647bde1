#include "codelets/elementwise/measure.hpp"
#include "codelets/krylov/step_frame.cuh"

namespace starling::codelets {
namespace {

// A thread takes one row of every gridDim.y-th column. Bound by memory.
template <class D>
__global__ void add_row_sizes(View<const D> a, View<const double> rows, View<const double> columns,
                              View<double> sizes) {
  const Index i = thread_in_grid();
  if (i >= a.rows) return;
  const double scale = scale_at(rows, i);
  double largest = 0;
  double sum = 0;
#pragma unroll 8
  for (Index j = blockIdx.y; j < a.columns; j += gridDim.y) {
    const double size = scale_at(columns, j) * (scale * size_of_entry(a(i, j)));
    largest = fmax(largest, size);
    sum += size;
  }
  // Numbers that are not negative order as their bits do.
  atomicMax(reinterpret_cast<long long*>(&sizes(i, 0)), __double_as_longlong(largest));
  atomicAdd(&sizes(i, 1), sum);
}

// A thread block reads a column. Bound by memory.
template <class D>
__global__ void __launch_bounds__(block_threads)
    find_column_sizes(View<const D> a, View<const double> rows, View<const double> columns,
                      View<double> sizes) {
  const Index j = blockIdx.x;
  const double scale = scale_at(columns, j);
  Sums largest;
  Sums sum;
#pragma unroll 8
  for (Index i = threadIdx.x; i < a.rows; i += block_threads) {
    const double size = scale * (scale_at(rows, i) * size_of_entry(a(i, j)));
    largest.size = fmax(largest.size, size);
    sum.size += size;
  }
  largest = reduce_block(largest, Reduction::maximum);
  __syncthreads();
  sum = reduce_block(sum, Reduction::sum);
  if (threadIdx.x != 0) return;
  sizes(j, 0) = largest.size;
  sizes(j, 1) = sum.size;
}

}  // namespace

template <Scalar T, Lines Of>
void Measure<T, Of>::cuda(Cuda& cuda, View<const T> a, View<const double> rows,
                          View<const double> columns, View<double> sizes) {
  if constexpr (Of == Lines::rows) {
    const dim3 grid(narrow(divide_up(a.rows, block_threads)), narrow(divide_up(a.columns, 64)));
    add_row_sizes<<<grid, block_threads, 0, cuda.stream()>>>(on_device(a), rows, columns, sizes);
  } else {
    find_column_sizes<<<narrow(a.columns), block_threads, 0, cuda.stream()>>>(on_device(a), rows,
                                                                              columns, sizes);
  }
  check(cudaGetLastError());
}

#define INSTANTIATE(T) \
  STARLING_CUDA_BODY(Measure<T, Lines::rows>) STARLING_CUDA_BODY(Measure<T, Lines::columns>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
