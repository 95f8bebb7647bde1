// B = L⁻¹·B by substitution, for a small unit lower triangle and thousands of columns.
//
// A thread holds one column of B in registers and solves it alone. Shared memory first turns the
// block's columns, so that device memory sees whole lines, then holds L, and then turns them back.
// Bound by reading L from there.
#pragma once

#include "codelets/support/kernel_support.cuh"

namespace starling::codelets::wide {

template <class D>
inline constexpr int largest_order = std::floating_point<D> ? 64 : 32;

/// For as many threads, and so columns, in a block as `largest_order`.
template <class D>
__global__ void __launch_bounds__(largest_order<D>) solve_lower(View<const D> l, View<D> b) {
  constexpr int order = largest_order<D>;
  __shared__ __align__(16) D memory[order * (order + 1)];
  auto* turned = reinterpret_cast<D(*)[order + 1]>(memory);
  auto* triangle = reinterpret_cast<D(*)[order]>(memory);
  const int t = threadIdx.x;
  const Index left = Index{blockIdx.x} * order;
  const int columns = t < l.rows ? static_cast<int>(min(Index{order}, b.columns - left)) : 0;

#pragma unroll 32
  for (int j = 0; j < order; ++j) turned[j][t] = j < columns ? b(t, left + j) : D{};
  __syncthreads();
  D x[order];
#pragma unroll
  for (int i = 0; i < order; ++i) x[i] = turned[t][i];
  __syncthreads();
#pragma unroll 32
  for (int k = 0; k < order; ++k) triangle[k][t] = k < t && t < l.rows ? l(t, k) : D{};
  __syncthreads();
#pragma unroll
  for (int k = 0; k < order; ++k) {
#pragma unroll
    for (int i = k + 1; i < order; ++i) x[i] = x[i] - triangle[k][i] * x[k];
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < order; ++i) turned[t][i] = x[i];
  __syncthreads();
#pragma unroll 8
  for (int j = 0; j < columns; ++j) b(t, left + j) = turned[j][t];
}

}  // namespace starling::codelets::wide
