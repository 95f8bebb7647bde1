#include "codelets/lu/permute_rows.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/support/blocks.cuh"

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

__global__ void count_up(View<std::int32_t> numbers) {
  const Index i = thread_in_grid();
  if (i < numbers.rows) numbers.data[i] = static_cast<std::int32_t>(i);
}

Index exchanges_in(Views<const Pivot> panels) {
  Index count = 0;
  for (const View<const Pivot>& pivots : panels) count += pivots.rows;
  return count;
}

template <Scalar T>
void move_panel_by_panel(Cuda& cuda, Views<const Pivot> panels, Views<T> blocks) {
  for (Index top = 0; !panels.empty();) {
    const Views<const Pivot> some =
        panels.first(std::min<std::size_t>(panels.size(), PanelMoves::capacity));
    PanelMoves batch{};
    Index widest = 0;
    for (const View<const Pivot>& pivots : some) {
      batch.pivots[batch.count] = pivots.data;
      batch.rows[batch.count++] = narrow(pivots.rows);
      widest = std::max(widest, pivots.rows);
    }
    launch_on_blocks(blocks, 1, [&](dim3 grid, const Blocks<Device<T>>& columns) {
      move_rows<<<grid, block_threads, widest * sizeof(T), cuda.stream()>>>(batch, top, columns);
    });
    top += exchanges_in(some);
    panels = panels.subspan(some.size());
  }
}

/// Makes the exchanges in a column of row numbers first, which `move_rows` only copies.
template <Scalar T>
void move_all_at_once(Cuda& cuda, Views<const Pivot> panels, Views<T> blocks) {
  const Index rows = blocks.front().rows;
  auto* const sources = cuda.workspace<std::int32_t>(rows);
  count_up<<<narrow(divide_up(rows, block_threads)), block_threads, 0, cuda.stream()>>>(
      view(sources, rows, 1));
  const View<float> bits = view(reinterpret_cast<float*>(sources), rows, 1);
  move_panel_by_panel<float>(cuda, panels, {&bits, 1});
  permute_in_shared_memory<T>(cuda, sources, blocks);
}

}  // namespace

template <Scalar T>
void SwapRows<T>::cuda(Cuda& cuda, Views<const Pivot> panels, Views<T> blocks) {
  // An exchange costs as much as moving about this many rows in order.
  constexpr Index scattering = 6;
  const Index rows = blocks.front().rows;
  std::size_t first = 0;  // The first panel below which a column fits in shared memory.
  Index top = 0;
  while (first < panels.size() && (rows - top) * Index{sizeof(T)} > cuda.shared_bytes())
    top += panels[first++].rows;
  const Views<const Pivot> rest = panels.subspan(first);
  if (rest.size() < 2 || scattering * exchanges_in(rest) < rows - top)
    return move_panel_by_panel(cuda, panels, blocks);
  move_panel_by_panel(cuda, panels.first(first), blocks);
  move_all_at_once<T>(cuda, rest, rows_of(blocks, top, rows - top));
}

STARLING_INSTANTIATE_CUDA(SwapRows)

}  // namespace starling::codelets
