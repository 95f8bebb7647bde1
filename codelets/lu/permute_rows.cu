#include "codelets/lu/permute_rows.hpp"
#include "codelets/support/blocks.cuh"

namespace starling::codelets {
namespace {

// For columns that shared memory cannot hold: to(i, j) = from(sources[i], j), or a plain copy
// without sources. A thread moves an entry at a time. Bound by the cache, which holds the rows that
// are read out of order.
template <class D>
__global__ void gather_rows(const std::int32_t* sources, View<D> from, View<D> to) {
  for_each_entry(to.rows, to.columns, [&](Index i, Index j) {
    to(i, j) = from(sources != nullptr ? Index{sources[i]} : i, j);
  });
}

constexpr int permuting_threads = 1024;

// Row i becomes row sources[i]. A block takes a column through shared memory, so that device memory
// sees only whole lines. Bound by memory.
template <class D>
__global__ void __launch_bounds__(permuting_threads)
    permute_columns(const std::int32_t* sources, const STARLING_GRID_CONSTANT Blocks<D> blocks) {
  extern __shared__ __align__(16) unsigned char shared[];
  D* before = reinterpret_cast<D*>(shared);
  const View<D> a = blocks.views[blockIdx.y];
  if (blockIdx.x >= a.columns) return;
  D* column = &a(0, blockIdx.x);
  const int rows = static_cast<int>(a.rows);
#pragma unroll 8
  for (int i = threadIdx.x; i < rows; i += permuting_threads) before[i] = column[i];
  __syncthreads();
#pragma unroll 8
  for (int i = threadIdx.x; i < rows; i += permuting_threads)
    column[i] = before[__ldg(sources + i)];
}

}  // namespace

template <Scalar T>
void permute_in_shared_memory(Cuda& cuda, const std::int32_t* sources, Views<T> blocks) {
  const Index bytes = blocks.front().rows * Index{sizeof(T)};
  check(cudaFuncSetAttribute(permute_columns<Device<T>>,
                             cudaFuncAttributeMaxDynamicSharedMemorySize, cuda.shared_bytes()));
  launch_on_blocks(blocks, 1, [&](dim3 grid, const Blocks<Device<T>>& columns) {
    permute_columns<<<grid, permuting_threads, bytes, cuda.stream()>>>(sources, columns);
  });
}

template <Scalar T>
void PermuteRows<T>::cuda(Cuda& cuda, View<const std::int32_t> sources, View<T> a) {
  if (a.rows * Index{sizeof(T)} <= cuda.shared_bytes())
    return permute_in_shared_memory<T>(cuda, sources.data, {&a, 1});
  using D = Device<T>;
  constexpr Index cached_entries = (Index{8} << 20) / sizeof(T);
  const Index most = std::clamp<Index>(cached_entries / a.rows, 1, a.columns);
  D* const room = cuda.workspace<D>(a.rows * most);
  for (Index first = 0; first < a.columns; first += most) {
    const Index width = std::min(most, a.columns - first);
    const View<D> part = on_device(a.block(0, first, a.rows, width));
    const View<D> old{room, a.rows, width, a.rows};
    launch_strided<gather_rows<D>>(cuda, a.rows * width, nullptr, part, old);
    launch_strided<gather_rows<D>>(cuda, a.rows * width, sources.data, old, part);
  }
}

STARLING_INSTANTIATE_CUDA(PermuteRows)
STARLING_INSTANTIATE_FUNCTION(permute_in_shared_memory)

}  // namespace starling::codelets
