// B = L⁻¹·B by substitution, for a unit lower triangle of order up to `largest_order`.
//
// A thread block takes a few columns of B, and each of its threads holds two rows of them in
// registers. For every 32 rows, the warps solve with the diagonal block, each for its own column,
// and then all threads take the solution out of their rows. Bound by the arithmetic for many
// columns, and by the chain of steps for few.
#pragma once

#include "codelets/support/blocks.cuh"

namespace starling::codelets::lower {

inline constexpr int thread_rows = 2;
inline constexpr int largest_order = thread_rows * block_threads;
/// One for each warp.
inline constexpr int block_columns = block_threads / warp_threads;

template <class D>
__global__ void __launch_bounds__(block_threads, sizeof(D) > 8 ? 1 : 2)
    solve_lower(View<const D> l, const STARLING_GRID_CONSTANT Blocks<D> blocks) {
  constexpr int step_rows = warp_threads;
  constexpr int warps = block_columns;
  constexpr int per_thread = step_rows / warps;
  __shared__ D diagonal[step_rows][step_rows];  // By columns.
  __shared__ __align__(16) D solved[2][step_rows][block_columns + 16 / sizeof(D)];

  const View<D> b = blocks.views[blockIdx.y];
  const int left = blockIdx.x * block_columns;
  if (left >= b.columns) return;
  const int columns = min(block_columns, static_cast<int>(b.columns) - left);
  const int order = static_cast<int>(l.rows);
  const int lane = threadIdx.x % warp_threads;
  const int warp = threadIdx.x / warp_threads;

  D entries[thread_rows][block_columns];
#pragma unroll
  for (int r = 0; r < thread_rows; ++r) {
    const int i = r * block_threads + threadIdx.x;
#pragma unroll
    for (int j = 0; j < block_columns; ++j)
      entries[r][j] = i < order && j < columns ? b(i, left + j) : D{};
  }

  D coming[per_thread];  // Of the next diagonal block.
  const auto fetch_diagonal = [&](int top) {
#pragma unroll
    for (int j = 0; j < per_thread; ++j) {
      const int column = warp * per_thread + j;
      coming[j] = lane > column && top + lane < order ? l(top + lane, top + column) : D{};
    }
  };
  fetch_diagonal(0);

#pragma unroll
  for (int half = 0; half < thread_rows; ++half) {
#pragma unroll 1
    for (int owner = 0; owner < warps; ++owner) {
      const int top = half * block_threads + owner * step_rows;
      if (top >= order) return;
      auto& x = solved[owner % 2];
#pragma unroll
      for (int j = 0; j < per_thread; ++j) diagonal[warp * per_thread + j][lane] = coming[j];
      if (warp == owner) {
#pragma unroll
        for (int j = 0; j < block_columns; ++j) x[lane][j] = entries[half][j];
      }
      fetch_diagonal(top + step_rows);
      __syncthreads();

      D mine = x[lane][warp];
#pragma unroll
      for (int k = 0; k < step_rows - 1; ++k) {
        const D rest = mine - diagonal[k][lane] * of_lane(mine, k);
        if (lane > k) mine = rest;
      }
      x[lane][warp] = mine;
      if (top + lane < order && warp < columns) b(top + lane, left + warp) = mine;
      __syncthreads();

      const int first_row = half * block_threads + threadIdx.x;
      const bool has_first = warp > owner && first_row < order;
      const bool has_second = half == 0 && first_row + block_threads < order;
      const D* factors = &l(first_row, top);
      if (has_first && has_second) {
#pragma unroll 8
        for (int k = 0; k < step_rows; ++k) {
          const D first = factors[k * l.ld];
          const D second = factors[k * l.ld + block_threads];
#pragma unroll
          for (int j = 0; j < block_columns; ++j) {
            entries[0][j] = entries[0][j] - first * x[k][j];
            entries[1][j] = entries[1][j] - second * x[k][j];
          }
        }
      } else {
#pragma unroll
        for (int r = half; r < thread_rows; ++r) {
          if (!(r == half ? has_first : has_second)) continue;
#pragma unroll 16
          for (int k = 0; k < step_rows; ++k) {
            const D factor = factors[k * l.ld + (r - half) * block_threads];
#pragma unroll
            for (int j = 0; j < block_columns; ++j)
              entries[r][j] = entries[r][j] - factor * x[k][j];
          }
        }
      }
    }
  }
}

}  // namespace starling::codelets::lower
