#include "codelets/blocks.cuh"
#include "codelets/swap_rows.hpp"

namespace starling::codelets {
namespace {

struct PanelMoves {
  static constexpr int capacity = 64;
  const Pivot* pivots[capacity];
  int rows[capacity];
  int count = 0;
};

// The exchanges of several panels, a column to a block, so that the column stays in the cache from
// one panel to the next. The new upper rows wait in shared memory while the old ones move down; a
// row below them only ever receives an upper row. Bound by scattered accesses.
template <class D>
__global__ void move_rows(const STARLING_GRID_CONSTANT PanelMoves panels, Index top,
                          const STARLING_GRID_CONSTANT Blocks<D> blocks) {
  extern __shared__ __align__(16) unsigned char shared[];
  D* upper = reinterpret_cast<D*>(shared);
  const View<D> a = blocks.views[blockIdx.y];
  if (blockIdx.x >= a.columns) return;
  D* column = &a(top, blockIdx.x);
  for (int panel = 0; panel < panels.count; ++panel) {
    const Pivot* pivots = panels.pivots[panel];
    const int count = panels.rows[panel];
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += block_threads)
      upper[i] = column[pivots[i].upper_source];
    __syncthreads();
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += block_threads) {
      const Pivot pivot = pivots[i];
      if (pivot.row >= count) column[pivot.row] = column[pivot.lower_source];
    }
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += block_threads) column[i] = upper[i];
    column += count;
  }
}

}  // namespace

template <Scalar T>
void SwapRows<T>::cuda(Cuda& cuda, Views<const Pivot> panels, Views<T> blocks) {
  for (Index top = 0; !panels.empty();) {
    PanelMoves batch{};
    Index rows = 0;
    Index widest = 0;
    for (; batch.count < batch.capacity && !panels.empty(); panels = panels.subspan(1)) {
      batch.pivots[batch.count] = panels.front().data;
      batch.rows[batch.count++] = narrow(panels.front().rows);
      rows += panels.front().rows;
      widest = std::max(widest, panels.front().rows);
    }
    launch_on_blocks(blocks, 1, [&](dim3 grid, const Blocks<Device<T>>& some) {
      move_rows<<<grid, block_threads, widest * sizeof(T), cuda.stream()>>>(batch, top, some);
    });
    top += rows;
  }
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(SwapRows<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
