// x = L⁻¹·x or U⁻¹·x for one vector, where cuBLAS passes every 32 rows through device memory.
//
// One thread block takes a triangle, and a thread a row. The warps solve with their diagonal blocks
// in turn, while the later ones fetch their next 32 columns. U is taken from its last row up. Bound
// by the chain of rows.
#include <limits>

#include "codelets/lu/substitute.hpp"
#include "codelets/support/cublas.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

/// So that two runs of 32 entries fit in a thread's registers.
template <class R>
constexpr int rows_in_block = 2048 / sizeof(R);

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

/// Into the L2 cache, by all blocks but the first. One multiprocessor alone would wait for memory.
template <class R>
__device__ void prefetch_triangle(View<const R> a, bool is_upper) {
  constexpr int sector = 32 / sizeof(R);
  const int sectors = (static_cast<int>(a.rows) + sector - 1) / sector;
  for (int at = thread_in_grid() - blockDim.x; at < sectors * a.columns;
       at += threads_in_grid() - blockDim.x) {
    const int i = at % sectors * sector;
    const int j = at / sectors;
    if (is_upper ? i <= j : i + sector > j)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(&a(i, j)));
  }
}

template <class R>
__global__ void __launch_bounds__(rows_in_block<R>, 1)
    solve_one_vector(View<const R> a, R* b, bool is_upper, bool is_unit) {
  __shared__ __align__(16) R solved[rows_in_block<R>];
  const int order = static_cast<int>(a.rows);
  if (blockIdx.x > 0) return prefetch_triangle(a, is_upper);
  const int own = threadIdx.x / warp_threads * warp_threads;
  const int i = min(threadIdx.x, order - 1);  // Spare threads repeat the last row.
  const int at = is_upper ? order - 1 - i : i;
  const Index stride = is_upper ? -a.ld : a.ld;
  const R* entry = &a(at, is_upper ? order - 1 : 0);

  R x = b[at];
  const R diagonal = is_unit ? 1 : entry[i * stride];
  R next[warp_threads];
  const auto fetch_next = [&](int first) {
    if (first < own) {
#pragma unroll
      for (int k = 0; k < warp_threads; ++k, entry += stride) next[k] = *entry;
    } else {
#pragma unroll
      for (int k = 0; k < warp_threads; ++k, entry += stride) next[k] = own + k < i ? *entry : 0;
    }
  };
  fetch_next(0);
#pragma unroll 1
  for (int first = 0; first < order; first += warp_threads) {
    R run[warp_threads];
    if (first == own) {
      solved[threadIdx.x] = x = solve_in_warp(next, diagonal, x);
    } else if (first < own) {
#pragma unroll
      for (int k = 0; k < warp_threads; ++k) run[k] = next[k];
      fetch_next(first + warp_threads);
    }
    __syncthreads();
    if (first >= own) continue;
    R sums[4] = {};
#pragma unroll
    for (int k = 0; k < warp_threads; ++k) sums[k % 4] += run[k] * solved[first + k];
    x -= (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  if (threadIdx.x < order) b[at] = x;
}

}  // namespace

template <std::floating_point R>
void substitute_one_vector(Cuda& cuda, View<const R> a, View<R> b, TriangularForm form) {
  const bool is_upper = form.triangle == Triangle::upper;
  const Index order = std::min(a.rows, a.columns);
  for (Index done = 0; done < order; done += rows_in_block<R>) {
    const Index count = std::min<Index>(order - done, rows_in_block<R>);
    const Index rest = a.rows - done - count;
    const Index top = is_upper ? rest : done;
    const Index left = is_upper ? order - done - count : done;
    const Index others = is_upper ? 0 : top + count;
    solve_one_vector<<<narrow(1 + count / 16), narrow(round_up(count, warp_threads)), 0,
                       cuda.stream()>>>(a.block(top, left, count, count), b.data + top, is_upper,
                                        form.diagonal == Diagonal::unit);
    check(cudaGetLastError());
    if (rest == 0) return;
    Cublas<R>::subtract_product(cuda, Operation::none, a.block(others, left, rest, count),
                                b.block(top, 0, count, 1), b.block(others, 0, rest, 1));
  }
}

STARLING_INSTANCE(substitute_one_vector<float>)
STARLING_INSTANCE(substitute_one_vector<double>)

}  // namespace starling::codelets
