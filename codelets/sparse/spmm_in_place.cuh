// The sparse product on column-major matrices as they lie, for rows of like lengths.
#pragma once

#include "codelets/sparse/spmm_support.cuh"

namespace starling::codelets {

// Y = α·A·X + β·Y. A row goes to `lanes` neighbouring threads, which hold its sums for `Width`
// columns, and go through the `span` columns of their layer while the row stays in the first cache.
// Bound by memory where neighbouring rows reach neighbouring rows of X; otherwise each entry of X
// costs a whole sector.
template <class D, int Width>
__global__ void __launch_bounds__(product_threads)
    multiply_in_place(ProductRows<D> a, View<const D> x, View<D> y, Weights<D> weights, int lanes,
                      int span) {
  const Index row = thread_in_grid() >> (__ffs(lanes) - 1);
  const int lane = lane_in_warp() & (lanes - 1);
  const int begin = row < a.rows ? a.start(row) + lane : 0;
  const int end = row < a.rows ? a.start(row + 1) : 0;
  const bool writes = row < a.rows && lane == 0;
  const Index last = min(y.columns, (blockIdx.y + Index{1}) * span);
  for (Index j = Index{blockIdx.y} * span; j < last; j += Width) {
    const int width = static_cast<int>(min(Index{Width}, last - j));
    D old[Width];
    D sums[Width] = {};
#pragma unroll
    for (int c = 0; c < Width; ++c)
      old[c] = writes && c < width ? weights.old(&y(row, j + c)) : D{};
#pragma unroll 1
    for (int at = begin; at < end; at += lanes) {
      const int column = load_constant(a.columns + at) - a.origin;
      const D value = load_constant(a.values + at);
      D factors[Width];
#pragma unroll
      for (int c = 0; c < Width; ++c)
        factors[c] = c < width ? load_constant(&x(column, j + c)) : D{};
#pragma unroll
      for (int c = 0; c < Width; ++c) sums[c] = sums[c] + value * factors[c];
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
      for (int c = 0; c < Width; ++c) sums[c] = sums[c] + from_lane(sums[c], distance);
    }
#pragma unroll
    for (int c = 0; c < Width; ++c) {
      if (writes && c < width) store_streaming(&y(row, j + c), weights.blend(sums[c], old[c]));
    }
  }
}

template <class D>
void spmm_in_place(Cuda& cuda, ProductRows<D> a, View<const D> x, View<D> y, Weights<D> weights) {
  // More sums would cost registers, and with them more in resident threads than they gain.
  constexpr int width = 4;
  constexpr Index widest_layer = 64;
  // With more entries to a thread, the rows of the resident warps would overflow the first cache.
  const int lanes = lanes_for(divide_up(a.mean_length(), 8));
  const Index threads = Index{a.rows} * lanes;
  const Index wanted =
      std::clamp(divide_up(y.columns, widest_layer),
                 std::min(divide_up(4 * busy_threads(cuda), threads), most_layers), most_layers);
  const int span = narrow(round_up(divide_up(y.columns, wanted), width));
  launch_layers<multiply_in_place<D, width>>(cuda, threads, divide_up(y.columns, span), a, x, y,
                                             weights, lanes, span);
}

}  // namespace starling::codelets
