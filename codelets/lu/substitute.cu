// A whole step of `Substitute` for one vector, where cuBLAS passes every 32 rows through device
// memory.
//
// A thread takes a row, and works through it 32 columns at a time. A warp that comes to its
// diagonal block solves with it, and hands those 32 unknowns to its own thread block in shared
// memory, and to later ones in letters. U is taken from its last row up. Bound by the chain of
// rows.
#include <limits>

#include "codelets/lu/substitute.hpp"
#include "codelets/support/kernel_support.cuh"
#include "codelets/support/mailbox.cuh"

namespace starling::codelets {
namespace {

template <class R>
__device__ R solve_in_warp(const R (&row)[warp_threads], R diagonal, R x) {
  const int lane = threadIdx.x % warp_threads;
  // A reciprocal and one correction give the quotient, unless the reciprocal is out of range.
  const R inverse = 1 / diagonal;
  const bool is_tame = fabs(inverse) < std::numeric_limits<R>::max() &&
                       fabs(inverse) > std::numeric_limits<R>::min();
  const auto solve = [&](auto divided) {
#pragma unroll
    for (int k = 0; k < warp_threads; ++k) {
      const R solved = of_lane(divided(x), k);
      if (lane > k) x -= row[k] * solved;
    }
    return divided(x);
  };
  if (__all_sync(whole_warp, diagonal == 1)) return solve([](R value) { return value; });
  if (!__all_sync(whole_warp, is_tame)) return solve([&](R value) { return value / diagonal; });
  return solve([&](R value) {
    const R guess = value * inverse;
    return guess + (value - guess * diagonal) * inverse;
  });
}

/// A thread's way along its row, towards the diagonal.
template <class R>
struct RowReader {
  const R* start;
  Index stride;
  int length;        ///< The entries that multiply other unknowns.
  int warps_length;  ///< The least in the warp.

  __device__ void read(int first, R (&run)[warp_threads]) const {
    const R* entry = start + first * stride;
    if (first + warp_threads <= warps_length) {
#pragma unroll
      for (int k = 0; k < warp_threads; ++k, entry += stride) run[k] = *entry;
    } else {
#pragma unroll
      for (int k = 0; k < warp_threads; ++k, entry += stride)
        run[k] = first + k < length ? *entry : 0;
    }
  }

  /// Into the L2 cache. Each lane asks for one column of the warp's rows, at both ends.
  __device__ void prefetch(int first) const {
    const int column = first + static_cast<int>(threadIdx.x % warp_threads);
    for (const int lane : {0, warp_threads - 1}) {
      const R* const row = reinterpret_cast<const R*>(
          __shfl_sync(whole_warp, reinterpret_cast<std::uintptr_t>(start), lane));
      if (column < length) asm volatile("prefetch.global.L2 [%0];" ::"l"(row + column * stride));
    }
  }
};

/// `mail` has a letter for each unknown, and `tickets` numbers the thread blocks as they start, so
/// that none waits for one that has no place on the GPU yet. A single block needs neither.
template <class R>
__global__ void __launch_bounds__(block_threads, 1)
    solve_one_vector(View<const R> a, R* b, bool is_upper, bool is_unit, int* tickets,
                     Letter* mail) {
  constexpr int runs_ahead = 4;
  __shared__ __align__(16) R solved[2][warp_threads];
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = gridDim.x > 1 ? atomicAdd(tickets, 1) : 0;
  __syncthreads();
  const int rows = static_cast<int>(a.rows);
  const int order = static_cast<int>(min(a.rows, a.columns));
  const int lane = threadIdx.x % warp_threads;
  const int top = ticket * block_threads;
  const int place = top + threadIdx.x;
  const int own = place - lane;
  const int i = min(place, rows - 1);  // Spare threads repeat the last row.
  const int at = is_upper ? rows - 1 - i : i;
  const RowReader<R> row{&a(at, is_upper ? order - 1 : 0), is_upper ? -a.ld : a.ld, min(i, order),
                         min(min(own, rows - 1), order)};

  R x = b[at];
  const R diagonal = is_unit || place >= order ? 1 : row.start[i * row.stride];
  R next[warp_threads];
  row.read(0, next);
  for (int ahead = 1; ahead < runs_ahead; ++ahead) row.prefetch(ahead * warp_threads);
#pragma unroll 1
  for (int first = 0; first < min(order, top + block_threads); first += warp_threads) {
    R* const unknowns = solved[first / warp_threads % 2];
    R run[warp_threads];
    if (first == own) {
      x = solve_in_warp(next, diagonal, x);
      const R known = unknowns[lane] = place < order ? x : 0;
      if (gridDim.x > 1) mail[place].send({std::uint64_t(__double_as_longlong(known))}, 1);
    } else if (first < own) {
#pragma unroll
      for (int k = 0; k < warp_threads; ++k) run[k] = next[k];
      row.read(first + warp_threads, next);
      row.prefetch(first + runs_ahead * warp_threads);
    }
    if (first < top && own == top)
      unknowns[lane] = static_cast<R>(__longlong_as_double(mail[first + lane].await(1).payload));
    __syncthreads();
    if (first >= own) continue;
    R sums[4] = {};
#pragma unroll
    for (int k = 0; k < warp_threads; ++k) sums[k % 4] += run[k] * unknowns[k];
    x -= (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  if (place < rows) b[at] = x;
}

}  // namespace

template <std::floating_point R>
void substitute_one_vector(Cuda& cuda, View<const R> a, View<R> b, TriangularForm form) {
  const Index blocks = divide_up(a.rows, block_threads);
  const Index letters = 1 + round_up(std::min(a.rows, a.columns), warp_threads);
  Letter* const room = cuda.workspace<Letter>(letters);
  if (blocks > 1) check(cudaMemsetAsync(room, 0, letters * sizeof(Letter), cuda.stream()));
  solve_one_vector<<<narrow(blocks), block_threads, 0, cuda.stream()>>>(
      a, b.data, form.triangle == Triangle::upper, form.diagonal == Diagonal::unit,
      reinterpret_cast<int*>(room + letters - 1), room);
  check(cudaGetLastError());
}

STARLING_INSTANCE(substitute_one_vector<float>)
STARLING_INSTANCE(substitute_one_vector<double>)

}  // namespace starling::codelets
