// LU with partial pivoting of a leaf: a tall matrix of up to `leaf_columns` columns.
//
// One kernel does it all, so that a GEMM on another stream delays it once and not for each column.
// A thread holds one or two rows of a strip of columns in registers. Rows never move: each only
// learns the position that LAPACK's exchanges would have given it, and the caller moves them
// afterwards. Bound by latency: for each column, the blocks elect a pivot.
#pragma once

#include "codelets/lu/pivot.hpp"
#include "codelets/lu/pivot_election.cuh"

namespace starling::codelets::leaf {

/// Wider leaves would do too much of their GEMM here, at a fraction of cuBLAS's rate.
inline constexpr int leaf_columns = 128;
inline constexpr int warps = block_threads / warp_threads;

template <class D>
struct Shared {
  static constexpr int width = strip_width<D>;
  using Row = StripRow<D>;

  Offer<D> offered[2][warps];  ///< Each warp's best row, for even and for odd columns.
  Row elected[warps];   ///< Each warp's copy of the pivot's row, with zeros for its part of L.
  Row diagonal[width];  ///< The pivots' rows, each as it was rotated when it won.
  /// U to the right of the strip, column after column. The padding spreads the banks.
  alignas(16) D upper[leaf_columns - width][width + 16 / sizeof(D)];
  unsigned source[leaf_columns];     ///< Where the pivot of each column lies,
  unsigned exchanged[leaf_columns];  ///< and its position when it won.

  __device__ D factor(int i, int j) const { return diagonal[i].entries[(j - i + width) % width]; }
};

template <class D, int ThreadRows, class Election>
struct Leaf {
  static constexpr int width = strip_width<D>;
  static constexpr int thread_rows = ThreadRows;
  static constexpr int block_rows = thread_rows * block_threads;

  View<D> a;
  Shared<D>& shared;
  Election election;

  /// The strip, rotated so that entry 0 is in the current column. L enters at the far end.
  D entries[thread_rows][width];
  unsigned position[thread_rows];  ///< `nobody` once the row has been a pivot.

  __device__ static unsigned row(int r) {
    return blockIdx.x * block_rows + r * block_threads + threadIdx.x;
  }
  __device__ bool is_active(int r) const { return position[r] != Claim::nobody; }

  __device__ void factor() {
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) position[r] = row(r) < a.rows ? row(r) : Claim::nobody;
    const int columns = static_cast<int>(a.columns);
    for (int first = 0; first < columns; first += width) {
      const int steps = min(width, columns - first);
      load_strip(first, steps);
#pragma unroll 1
      for (int step = 0; step < steps; ++step) {
        const unsigned column = first + step;
        offer(shared.offered[column % 2][threadIdx.x / warp_threads]);
        __syncthreads();
        const Offer<D>& own = best_of(shared.offered[column % 2], warps);
        eliminate(gridDim.x == 1 ? own : election.elect(own, column), column, step);
      }
      __syncthreads();
      __threadfence();  // With the one below and the elections between, orders other blocks'
                        // updates.
      store_strip(first, steps);
      // Only now has every other block read the rows that the last strip's U replaces.
      if (first > 0) store_upper(first - width);
      if (first + width >= columns) break;
      __syncthreads();
      solve_upper(first);
      __syncthreads();
      update_rest(first);
      __threadfence();
    }
  }

  __device__ void load_strip(int first, int steps) {
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      const D* from = &a(row(r), first);
#pragma unroll
      for (int j = 0; j < width; ++j)
        entries[r][j] = is_active(r) && j < steps ? from[j * a.ld] : D{};
    }
  }

  __device__ void offer(Offer<D>& made) {
    Claim best;
    int best_r = 0;
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      const Claim claim{is_active(r) ? size_of(entries[r][0]) : 0, position[r]};
      if (claim.beats(best)) {
        best = claim;
        best_r = r;
      }
    }
    if (best_lane(best) != threadIdx.x % warp_threads) return;
    made.size = best.size;
    made.position = best.position;
    made.source = row(best_r);
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      if (r != best_r) continue;
#pragma unroll
      for (int j = 0; j < width; ++j) made.row.entries[j] = entries[r][j];
    }
  }

  __device__ void eliminate(const Offer<D>& winner, unsigned column, int step) {
    const D pivot = winner.row.entries[0];
    const unsigned exchanged = winner.position;
    auto& elected = shared.elected[threadIdx.x / warp_threads].entries;
    if (const int lane = threadIdx.x % warp_threads; lane < width) {
      const D entry = winner.row.entries[lane];
      elected[lane] = lane < width - step ? entry : D{};
      if (threadIdx.x < width) shared.diagonal[step].entries[lane] = entry;
    }
    if (threadIdx.x == block_threads - 1) {
      shared.source[column] = winner.source;
      shared.exchanged[column] = exchanged;
    }
    __syncwarp();
    D multiplier[thread_rows];
    // One reciprocal and a correction give the quotients, unless the pivot is extreme.
    const D reciprocal = quotient(D{1}, pivot);
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      position[r] = position[r] == exchanged ? Claim::nobody
                    : position[r] == column  ? exchanged
                                             : position[r];
      const D guess = entries[r][0] * reciprocal;
      multiplier[r] = guess + (entries[r][0] - guess * pivot) * reciprocal;
    }
    if (const std::uint64_t exponent = size_of(pivot) >> 59; exponent == 0 || exponent == 31) {
#pragma unroll
      for (int r = 0; r < thread_rows; ++r) {
        multiplier[r] = is_zero(pivot) ? entries[r][0] : quotient(entries[r][0], pivot);
      }
    }
#pragma unroll
    for (int j = 1; j < width; ++j) {
      const D upper = elected[j];
#pragma unroll
      for (int r = 0; r < thread_rows; ++r)
        entries[r][j - 1] = entries[r][j] - multiplier[r] * upper;
    }
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) entries[r][width - 1] = multiplier[r];
  }

  __device__ void store_strip(int first, int steps) {
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      if (!is_active(r)) continue;
      D* to = &a(row(r), first + steps - width);
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (j >= width - steps) to[j * a.ld] = entries[r][j];
      }
    }
    for (int at = thread_in_grid(); at < steps * steps; at += threads_in_grid()) {
      a(shared.source[first + at % steps], first + at / steps) =
          shared.factor(at % steps, at / steps);
    }
  }

  /// Every block solves for all of U to the right of the strip, a column to a thread. That is
  /// cheaper than sharing it.
  __device__ void solve_upper(int first) {
    const int j = threadIdx.x;
    if (first + width + j >= a.columns) return;
    D x[width];
#pragma unroll
    for (int i = 0; i < width; ++i)
      x[i] = load_coherent(&a(shared.source[first + i], first + width + j));
#pragma unroll
    for (int k = 0; k < width; ++k) {
#pragma unroll
      for (int i = k + 1; i < width; ++i) x[i] = x[i] - shared.factor(i, k) * x[k];
      shared.upper[j][k] = x[k];
    }
  }

  __device__ void store_upper(int first) {
    const int count = (static_cast<int>(a.columns) - first - width) * width;
    for (int at = thread_in_grid(); at < count; at += threads_in_grid()) {
      a(shared.source[first + at % width], first + width + at / width) =
          shared.upper[at / width][at % width];
    }
  }

  /// The sums start from zero, so that they need not wait for the loads.
  __device__ void update_rest(int first) {
    constexpr int group = 4;
    const int count = static_cast<int>(a.columns) - first - width;
#pragma unroll 1
    for (int left = 0; left < count; left += group) {
      D old[thread_rows][group];
      D sum[thread_rows][group] = {};
#pragma unroll
      for (int r = 0; r < thread_rows; ++r) {
#pragma unroll
        for (int j = 0; j < group; ++j) {
          if (is_active(r) && left + j < count) old[r][j] = a(row(r), first + width + left + j);
        }
      }
#pragma unroll
      for (int k = 0; k < width; ++k) {
#pragma unroll
        for (int j = 0; j < group; ++j) {
          const D upper = shared.upper[left + j][k];
#pragma unroll
          for (int r = 0; r < thread_rows; ++r) sum[r][j] = sum[r][j] + entries[r][k] * upper;
        }
      }
#pragma unroll
      for (int r = 0; r < thread_rows; ++r) {
#pragma unroll
        for (int j = 0; j < group; ++j) {
          if (is_active(r) && left + j < count)
            a(row(r), first + width + left + j) = old[r][j] - sum[r][j];
        }
      }
    }
  }

  /// By the first block, which holds every row that an exchange can push down.
  __device__ void record(Pivot* moves, std::int64_t* one_based, int offset) {
    const int count = static_cast<int>(a.columns);
    const int i = threadIdx.x;
    if (i >= count) return;
    moves[i].row = shared.exchanged[i];
    moves[i].upper_source = shared.source[i];
    one_based[i] = offset + shared.exchanged[i] + 1;
    if (!is_active(0)) return;
    for (int j = 0; j < count; ++j) {
      if (shared.exchanged[j] == position[0]) moves[j].lower_source = i;
    }
  }
};

/// `a` has no more columns than rows, and starts at row and column `offset` of its panel. Leaves
/// the moves that put its rows in order, and LAPACK's pivots as they count in the panel.
template <class D, int ThreadRows, class Election>
__global__ void __launch_bounds__(block_threads, 1)
    factor_leaf(View<D> a, int offset, Election election, Pivot* moves, std::int64_t* one_based) {
  __shared__ __align__(16) unsigned char memory[sizeof(Shared<D>)];
  Leaf<D, ThreadRows, Election> leaf{a, *reinterpret_cast<Shared<D>*>(memory), election};
  election.open();
  leaf.factor();
  if (blockIdx.x == 0) leaf.record(moves, one_based, offset);
  election.close();
}

}  // namespace starling::codelets::leaf
