// LU with partial pivoting of a leaf: a tall matrix of up to `leaf_columns` columns.
//
// One cooperative kernel does it all, so that a GEMM on another stream delays it once and not for
// each column. A thread holds two rows of a strip of columns in registers. Rows never move: each
// only learns the position that LAPACK's exchanges would have given it, and the caller moves them
// afterwards. Bound by latency: for each column, the blocks elect a pivot through a mailbox.
#pragma once

#include "codelets/lu/pivot.hpp"
#include "codelets/lu/pivot_claim.cuh"
#include "codelets/support/kernel_support.cuh"
#include "codelets/support/mailbox.cuh"

namespace starling::codelets::leaf {

/// Wider leaves would do too much of their GEMM here, at a fraction of cuBLAS's rate.
inline constexpr int leaf_columns = 128;
inline constexpr int thread_rows = 2;
inline constexpr int block_rows = thread_rows * block_threads;
/// The columns of a strip: half of a thread's registers.
template <class D>
inline constexpr int strip_width = sizeof(D) > 8 ? 16 : 32;
inline constexpr int warps = block_threads / warp_threads;

/// Two rounds of letters: no block can be more than one column ahead of another.
struct Mailbox {
  Letter* letters;

  static constexpr int letters_per_block = 2 * (1 + warp_threads);

  __device__ Letter& claim(unsigned tag, int block) const {
    return letters[tag % 2 * gridDim.x + block];
  }
  __device__ Letter& row(unsigned tag, int block, int lane) const {
    return letters[2 * gridDim.x + (tag % 2 * gridDim.x + block) * warp_threads + lane];
  }
};

template <class D>
struct Shared {
  static constexpr int width = strip_width<D>;
  /// A row of a strip as the words that a warp carries.
  static constexpr int words = width * sizeof(D) / sizeof(std::uint64_t);
  union alignas(16) Row {
    D entries[width];
    std::uint64_t bits[words];
  };

  Row offered[warps];  ///< Each warp's best row,
  Claim claims[warps];
  unsigned offered_row[warps];  ///< and where it lies.
  Row elected;                  ///< The pivot's row, with zeros in place of its part of L.
  Row diagonal[width];          ///< The pivots' rows, each as it was rotated when it won.
  /// U to the right of the strip, column after column. The padding spreads the banks.
  alignas(16) D upper[leaf_columns - width][width + 16 / sizeof(D)];
  unsigned source[leaf_columns];     ///< Where the pivot of each column lies,
  unsigned exchanged[leaf_columns];  ///< and its position when it won.

  __device__ D factor(int i, int j) const { return diagonal[i].entries[(j - i + width) % width]; }
};

template <class D>
struct Leaf {
  static constexpr int width = strip_width<D>;

  View<D> a;
  Shared<D>& shared;
  Mailbox mailbox;
  unsigned first_tag;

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
        offer(first + step);
        __syncthreads();
        if (threadIdx.x < warp_threads) elect(first + step, step);
        __syncthreads();
        eliminate(first + step);
      }
      __threadfence();  // With the one below and the letters between, orders other blocks' updates.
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

  __device__ void offer(unsigned column) {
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
    const int warp = threadIdx.x / warp_threads;
    shared.claims[warp] = best;
    shared.offered_row[warp] = row(best_r);
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      if (r != best_r) continue;
#pragma unroll
      for (int j = 0; j < width; ++j) shared.offered[warp].entries[j] = entries[r][j];
    }
  }

  /// One warp finds the block's best row, and then the grid's.
  __device__ void elect(int column, int step) {
    constexpr int words = Shared<D>::words;
    const int lane = threadIdx.x;
    const int warp = best_lane(lane < warps ? shared.claims[lane] : Claim{});
    Claim best = shared.claims[warp];
    Letter::Contents part{shared.offered[warp].bits[lane % words], shared.offered_row[warp]};
    if (gridDim.x > 1) {
      const unsigned tag = first_tag + column;
      if (lane == 0) mailbox.claim(tag, blockIdx.x).send({best.size, best.position}, tag);
      if (lane < words) mailbox.row(tag, blockIdx.x, lane).send(part, tag);
      best = {};
      for (int block = lane; block < gridDim.x; block += warp_threads) {
        const Letter::Contents letter = mailbox.claim(tag, block).await(tag);
        const Claim claim{letter.payload, letter.extra};
        if (claim.beats(best)) {
          best = claim;
          part.extra = block;
        }
      }
      const int winner = best_lane(best);
      best.position = __shfl_sync(whole_warp, best.position, winner);
      part = mailbox.row(tag, __shfl_sync(whole_warp, part.extra, winner), lane % words).await(tag);
    }
    if (lane < words) shared.diagonal[step].bits[lane] = part.payload;
    if (lane == 0) {
      shared.source[column] = part.extra;
      shared.exchanged[column] = best.position;
    }
    __syncwarp();
    if (lane < width)
      shared.elected.entries[lane] =
          lane < width - step ? shared.diagonal[step].entries[lane] : D{};
  }

  __device__ void eliminate(unsigned column) {
    const D pivot = shared.elected.entries[0];
    const unsigned exchanged = shared.exchanged[column];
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
      const D upper = shared.elected.entries[j];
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
template <class D>
__global__ void __launch_bounds__(block_threads, 1)
    factor_leaf(View<D> a, int offset, Mailbox mailbox, Pivot* moves, std::int64_t* one_based) {
  __shared__ __align__(16) unsigned char memory[sizeof(Shared<D>)];
  Leaf<D> leaf{a, *reinterpret_cast<Shared<D>*>(memory), mailbox, offset + 1U};
  leaf.factor();
  if (blockIdx.x == 0) leaf.record(moves, one_based, offset);
}

}  // namespace starling::codelets::leaf
