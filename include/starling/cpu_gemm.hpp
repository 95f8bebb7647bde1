// A GEMM routine of the caller's, for the CPU's share of a product.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include <starling/types.hpp>

namespace starling {

/// A pointer to a function with the signature of Fortran's `?gemm_` and 32-bit integers:
/// (transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), all by address. The declaration
/// may leave out `const`, use any type for the scalars, and end with Fortran's two string lengths.
struct CpuGemm {
  void (*routine)() = nullptr;
  /// BLAS's letter for the type of `c`, which a call checks; 0 if that is no type of ours.
  std::int64_t precision = 0;

  CpuGemm() = default;
  CpuGemm(std::nullptr_t) {}

  template <class Result, class... Arguments>
  CpuGemm(Result (*function)(Arguments...)) : routine(reinterpret_cast<void (*)()>(function)) {
    static_assert(sizeof...(Arguments) == 13 || sizeof...(Arguments) == 15,
                  "cpu_gemm needs Fortran's signature, not CBLAS's");
    using M = std::remove_pointer_t<std::tuple_element_t<2, std::tuple<Arguments...>>>;
    using C = std::remove_pointer_t<std::tuple_element_t<11, std::tuple<Arguments...>>>;
    static_assert(sizeof(M) == sizeof(std::int32_t), "cpu_gemm needs 32-bit integers");
    if constexpr (std::is_same_v<C, float>) precision = 's';
    if constexpr (std::is_same_v<C, double>) precision = 'd';
    if constexpr (std::is_same_v<C, std::complex<float>>) precision = 'c';
    if constexpr (std::is_same_v<C, std::complex<double>>) precision = 'z';
  }
};

}  // namespace starling
