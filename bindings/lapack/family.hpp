// The names under which BLAS libraries export a routine, and the width of their integers.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

namespace starling::lapack {

enum class Family {
  plain,     ///< `dgemm_` and `cblas_dgemm`.
  plain_64,  ///< `dgemm_64_` and `cblas_dgemm64_`, as in NumPy 1's wheels.
  scipy,     ///< `scipy_dgemm_` and `scipy_cblas_dgemm`, as in SciPy's wheels.
  scipy_64   ///< `scipy_dgemm_64_` and `scipy_cblas_dgemm64_`, as in NumPy's wheels.
};

constexpr bool has_64_bits(Family family) {
  return family == Family::plain_64 || family == Family::scipy_64;
}

template <Family F>
using IntOf = std::conditional_t<has_64_bits(F), std::int64_t, int>;

/// `plain` is such as "dgemm_" or "cblas_dgemm".
inline std::string symbol_in(Family family, const std::string& plain) {
  const bool has_prefix = family == Family::scipy || family == Family::scipy_64;
  return (has_prefix ? "scipy_" : "") + plain + (has_64_bits(family) ? "64_" : "");
}

}  // namespace starling::lapack
