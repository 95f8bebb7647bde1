// The loops over one column that LU needs below the reach of GEMM. They are not left to BLAS, whose
// GEMV takes a process-wide lock for its buffer, and whose search may stray among NaNs.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "codelets/support/codelet.hpp"

// Clang 14 cannot clone templates, and the choice of a clone runs before ThreadSanitizer is ready.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define STARLING_WIDE_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define STARLING_WIDE_VECTORS
#endif

namespace starling::codelets {

/// The bits of |re| + |im|. They order as the numbers do, with NaN on top, and a maximum of
/// integers vectorizes where one of floating-point numbers does not.
template <Scalar T>
auto pivot_size(T value) {
  Real<T> size = std::abs(std::real(value));
  if constexpr (is_complex<T>) size += std::abs(value.imag());
  return std::bit_cast<std::conditional_t<sizeof size == 4, std::int32_t, std::int64_t>>(size);
}

template <Scalar T>
STARLING_WIDE_VECTORS std::int64_t largest_pivot_size(const T* column, Index rows) {
  auto largest = pivot_size(T{0});
  for (Index i = 0; i < rows; ++i) largest = std::max(largest, pivot_size(column[i]));
  return largest;
}

/// y = y − A·x.
template <Scalar T>
STARLING_WIDE_VECTORS void subtract_columns(View<T> a, const T* __restrict x, T* __restrict y) {
  Index k = 0;
  for (; k + 4 <= a.columns; k += 4) {
    for (Index i = 0; i < a.rows; ++i) {
      y[i] = y[i] - times(a(i, k), x[k]) - times(a(i, k + 1), x[k + 1]) -
             times(a(i, k + 2), x[k + 2]) - times(a(i, k + 3), x[k + 3]);
    }
  }
  for (; k < a.columns; ++k) {
    for (Index i = 0; i < a.rows; ++i) y[i] = y[i] - times(a(i, k), x[k]);
  }
}

/// A zero pivot leaves the column as it is.
template <Scalar T>
STARLING_WIDE_VECTORS void divide_by_pivot(T* column, Index rows, T pivot) {
  if (pivot == T{0}) return;
  const Real<T> size = std::max(std::abs(std::real(pivot)), std::abs(std::imag(pivot)));
  if (size < std::numeric_limits<Real<T>>::min()) {  // The reciprocal might overflow.
    for (Index i = 0; i < rows; ++i) column[i] /= pivot;
    return;
  }
  const T reciprocal = T{1} / pivot;
  for (Index i = 0; i < rows; ++i) column[i] = times(column[i], reciprocal);
}

}  // namespace starling::codelets
