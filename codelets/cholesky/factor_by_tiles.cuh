// Cholesky's factorization of a small matrix in one kernel, where cuSOLVER launches several for
// every few columns.
//
// The triangle is cut into tiles of 32 × 32, and a thread block makes one tile of L, left-looking,
// from the tiles to its left as other blocks finish them. The block next to the diagonal goes on to
// the diagonal tile of its row. Blocks draw their tiles in the order of dependence, so they need
// not all be on the GPU together. Bound by the chain of steps along the diagonal.
#pragma once

#include <cuda/atomic>

#include "codelets/cholesky/factor_diagonal.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets::by_tiles {

inline constexpr int side = warp_threads;
inline constexpr int warps = block_threads / warp_threads;
inline constexpr int warp_columns = side / warps;

/// A tile of L in shared memory, by columns.
template <class D>
using Square = D[side][side + 16 / sizeof(D)];

/// A tile in registers: a lane has a row of its warp's columns.
template <class D>
struct Accumulator {
  D x[warp_columns];
  int lane = threadIdx.x % warp_threads;
  int warp = threadIdx.x / warp_threads;

  /// Subtracts left·rightᴴ, over `Count` of their columns.
  template <int Count>
  __device__ void subtract(const Square<D>& left, const Square<D>& right, int first) {
    D sums[warp_columns] = {};
#pragma unroll 8
    for (int k = 0; k < Count; ++k) {
#pragma unroll
      for (int c = 0; c < warp_columns; ++c) {
        sums[c] =
            sums[c] + left[first + k][lane] * conjugate(right[first + k][warp * warp_columns + c]);
      }
    }
#pragma unroll
    for (int c = 0; c < warp_columns; ++c) x[c] = x[c] - sums[c];
  }

  /// Leaves X·L⁻ᴴ in `result`. On the diagonal, L is that result itself. The warps take turns. A
  /// reciprocal and one correction give each quotient, and a pivot that is not positive a NaN.
  template <bool IsDiagonal>
  __device__ void solve(Square<D>& result, const Square<D>& l) {
    using R = decltype(real_part(D{}));
    R inverse_of_lane = 0;
    if constexpr (!IsDiagonal) inverse_of_lane = 1 / real_part(l[lane][lane]);
#pragma unroll 1
    for (int turn = 0; turn < warps; ++turn) {
      const int first = turn * warp_columns;
      if (warp == turn) {
        R own_pivot = real_part(x[0]);  // In the lane of the diagonal, without a shuffle.
#pragma unroll
        for (int c = 0; c < warp_columns; ++c) {
          const int k = first + c;
          R root;
          R inverse;
          if constexpr (IsDiagonal) {
            const R pivot = of_lane(own_pivot, k);
            inverse = rsqrt(pivot);
            root = pivot * inverse;
            root += (pivot - root * root) * (inverse / 2);
          } else {
            root = real_part(l[k][k]);
            inverse = of_lane(inverse_of_lane, k);
          }
          const D guess = inverse * x[c];
          x[c] = guess + inverse * (x[c] - root * guess);
          if (c + 1 < warp_columns) own_pivot = real_part(x[c + 1] - x[c] * conjugate(x[c]));
          result[k][lane] = IsDiagonal && lane == k ? D{root} : x[c];
#pragma unroll
          for (int later = c + 1; later < warp_columns; ++later) {
            const D factor = IsDiagonal ? of_lane(x[c], first + later) : l[k][first + later];
            x[later] = x[later] - x[c] * conjugate(factor);
          }
        }
      }
      __syncthreads();
      if (warp > turn) subtract<warp_columns>(result, l, first);
    }
  }
};

/// The stored triangle, seen as the lower one, and continued with the identity to whole tiles.
template <class D>
struct Tiles {
  View<D> a;
  Triangle stored;

  __device__ void load(int i, int j, Square<D>& to) const {
    each_entry(i, j, [&](int r, int c, const D* at) {
      to[c][r] = at != nullptr ? as_lower(load_coherent(at)) : i == j && r == c ? D{1} : D{};
    });
  }

  __device__ void store(int i, int j, const Square<D>& from) const {
    each_entry(i, j, [&](int r, int c, D* at) {
      if (at != nullptr) *at = as_lower(from[c][r]);
    });
  }

 private:
  __device__ D as_lower(D entry) const {
    return stored == Triangle::lower ? entry : conjugate(entry);
  }

  /// A warp visits neighbours in memory. An entry that is not stored has no address.
  template <class Visit>
  __device__ void each_entry(int i, int j, Visit visit) const {
    const bool is_lower = stored == Triangle::lower;
#pragma unroll
    for (int turn = 0; turn < warp_columns; ++turn) {
      const int down = threadIdx.x % warp_threads;
      const int across = turn * warps + threadIdx.x / warp_threads;
      const int r = is_lower ? down : across;
      const int c = is_lower ? across : down;
      const int row = i * side + r;
      const int column = j * side + c;
      const bool is_stored = row < a.rows && column <= row;
      visit(r, c, !is_stored ? nullptr : is_lower ? &a(row, column) : &a(column, row));
    }
  }
};

/// All zeros at first.
struct Progress {
  using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

  int* tickets;
  int* tiles_of_row;  ///< That are finished.

  /// Until both rows have so many.
  __device__ void await(int row, int other, int tiles) const {
    if (threadIdx.x < 2) {
      const Counter finished(tiles_of_row[threadIdx.x == 0 ? row : other]);
      while (finished.load(cuda::memory_order_acquire) < tiles) {
      }
    }
    __syncthreads();
  }

  /// By the warp whose turn in a solve comes last.
  __device__ void announce(int row, int tiles) const {
    __syncthreads();
    if (threadIdx.x == block_threads - 1)
      Counter(tiles_of_row[row]).store(tiles, cuda::memory_order_release);
  }
};

/// For a block on each tile below the diagonal, and one more.
template <class D>
__global__ void __launch_bounds__(block_threads)
    factor(Tiles<D> tiles, Progress progress, CholeskyInfo* info) {
  __shared__ __align__(16) Square<D> left;
  __shared__ __align__(16) Square<D> right;
  __shared__ int ticket;
  if (threadIdx.x == 0) {
    ticket = gridDim.x > 1 ? atomicAdd(progress.tickets, 1) : 0;
    if (ticket == 0) *info = {};  // Every other block waits for this one before it adds to that.
  }
  __syncthreads();
  const int count = (static_cast<int>(tiles.a.rows) + side - 1) / side;
  int i = ticket;
  int j = 0;
  while (i >= count) i -= count - 1 - ++j;
  const bool ends_row = i <= j + 1;

  Accumulator<D> below;
  Accumulator<D> diagonal;
  tiles.load(i, j, left);
  tiles.load(ends_row ? i : count, i, right);
  __syncthreads();
  bool is_spoilt = false;
#pragma unroll
  for (int c = 0; c < warp_columns; ++c) {
    const int column = below.warp * warp_columns + c;
    below.x[c] = left[column][below.lane];
    const D entry = right[column][below.lane];
    diagonal.x[c] = column == below.lane ? D{real_part(entry)} : entry;
    is_spoilt |=
        !isfinite(size_of_entry(diagonal.x[c])) || (i > j && !isfinite(size_of_entry(below.x[c])));
  }
  is_spoilt = __syncthreads_or(is_spoilt) != 0;

  for (int k = 0; k < j; ++k) {
    progress.await(i, j, k + 1);
    tiles.load(i, k, left);
    tiles.load(j, k, right);
    __syncthreads();
    below.template subtract<side>(left, right, 0);
    if (ends_row) diagonal.template subtract<side>(left, left, 0);
  }
  if (i > j) {
    progress.await(j, j, j + 1);
    tiles.load(j, j, right);
    __syncthreads();
    below.template solve<false>(left, right);
    tiles.store(i, j, left);
    progress.announce(i, j + 1);
  }
  if (is_spoilt && threadIdx.x == 0) atomicOr(&info->not_finite, 1);
  if (!ends_row) return;

  if (i > j) diagonal.template subtract<side>(left, left, 0);
  diagonal.template solve<true>(right, right);
  tiles.store(i, i, right);
  const unsigned unsound =
      __ballot_sync(whole_warp, !(real_part(right[below.lane][below.lane]) > 0));
  if (unsound != 0 && threadIdx.x == 0) atomicCAS(&info->info, 0, i * side + __ffs(unsound));
  progress.announce(i, i + 1);
}

}  // namespace starling::codelets::by_tiles
