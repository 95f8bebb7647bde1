// LU without pivoting. For complex panels cuSOLVER squares each pivot to divide by it, which makes
// wrong factors where that leaves the range. So these are halved down to leaves of our own.
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/pivot_records.hpp"
#include "codelets/lu/substitute.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

template <class D>
__device__ D divided(D entry, D pivot) {
  return is_zero(pivot) ? entry : quotient(entry, pivot);
}

// Factors a square of up to 32 columns. One warp, with a thread for each row. Bound by latency.
template <class D>
__global__ void factor_square(View<D> a) {
  const Index i = threadIdx.x;
  for (Index k = 0; k < a.columns; ++k) {
    if (i > k && i < a.rows) {
      const D l = a(i, k) = divided(a(i, k), a(k, k));
      for (Index j = k + 1; j < a.columns; ++j) a(i, j) = a(i, j) - l * a(k, j);
    }
    __syncwarp();
  }
}

// The rows below that square: L = A·U⁻¹, with a thread for each row. Bound by the first cache.
template <class D>
__global__ void divide_rows(View<D> a) {
  for (Index i = a.columns + thread_in_grid(); i < a.rows; i += threads_in_grid()) {
    for (Index j = 0; j < a.columns; ++j) {
      D entry = a(i, j);
      for (Index k = 0; k < j; ++k) entry = entry - a(i, k) * a(k, j);
      a(i, j) = divided(entry, a(j, j));
    }
  }
}

template <Scalar T>
void factor_by_halving(Cuda& cuda, View<T> a) {
  const Index order = std::min(a.rows, a.columns);
  if (a.columns == order && order <= warp_threads) {
    factor_square<<<1, warp_threads, 0, cuda.stream()>>>(on_device(a.block(0, 0, order, order)));
    return launch_strided<divide_rows<Device<T>>>(cuda, a.rows - order, on_device(a));
  }
  const Index left = a.columns > order ? order : round_up(order / 2, warp_threads);
  factor_by_halving(cuda, a.block(0, 0, a.rows, left));
  Substitute<T>::cuda(cuda, a.block(0, 0, a.rows, left), a.block(0, left, a.rows, a.columns - left),
                      lu_factor(Triangle::lower));
  if (left < order) factor_by_halving(cuda, a.block(left, left, a.rows - left, a.columns - left));
}

}  // namespace

template <Scalar T>
void FactorUnpivoted<T>::cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots) {
  if constexpr (is_complex<T>) {
    factor_by_halving(cuda, panel);
    record_pivots(cuda, panel, nullptr, pivots);
  } else {
    factor_by_cusolver(cuda, panel, pivots, Pivoting::none);
  }
}

STARLING_INSTANTIATE_CUDA(FactorUnpivoted)

}  // namespace starling::codelets
