#include "codelets/demote.hpp"
#include "codelets/kernel_support.cuh"
#include "codelets/measure_rows.hpp"

namespace starling::codelets {
namespace {

// A thread takes one row of every gridDim.y-th column. Bound by memory.
template <class D>
__global__ void add_row_sizes(View<const D> a, View<double> sizes) {
  const Index i = thread_in_grid();
  if (i >= a.rows) return;
  double largest = 0;
  double sum = 0;
#pragma unroll 4
  for (Index j = blockIdx.y; j < a.columns; j += gridDim.y) {
    const double size = size_of_entry(a(i, j));
    largest = fmax(largest, size);
    sum += size;
  }
  // Numbers that are not negative order as their bits do.
  atomicMax(reinterpret_cast<long long*>(&sizes(i, 0)), __double_as_longlong(largest));
  atomicAdd(&sizes(i, 1), sum);
}

}  // namespace

template <Scalar T>
void MeasureRows<T>::cuda(Cuda& cuda, View<const T> a, View<double> sizes) {
  const dim3 grid(narrow(divide_up(a.rows, block_threads)), narrow(divide_up(a.columns, 64)));
  add_row_sizes<<<grid, block_threads, 0, cuda.stream()>>>(on_device(a), sizes);
  check(cudaGetLastError());
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(MeasureRows<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
