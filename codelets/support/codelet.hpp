// The words that codelets are written in.
#pragma once

#include <tuple>

#include "runtime/tasks/submitter.hpp"

#ifdef __CUDACC__
#define STARLING_ANYWHERE __host__ __device__
#else
#define STARLING_ANYWHERE
#endif

/// Instantiates a CUDA body that is defined in a `.cu` file, apart from the rest of its codelet.
#define STARLING_CUDA_BODY(...) STARLING_INSTANCE(__VA_ARGS__::cuda)
#define STARLING_INSTANTIATE_CUDA(Codelet)         \
  STARLING_CUDA_BODY(Codelet<float>)               \
  STARLING_CUDA_BODY(Codelet<double>)              \
  STARLING_CUDA_BODY(Codelet<std::complex<float>>) \
  STARLING_CUDA_BODY(Codelet<std::complex<double>>)

namespace starling::codelets {

using perfmodels::flops_per_product;
using perfmodels::precision_of;
using runtime::Cost;
using runtime::Cpu;
using runtime::Cuda;
using runtime::Hints;
using runtime::Kernel;
using runtime::make_task;
using runtime::Submitter;
using runtime::Tile;
using runtime::Use;
using runtime::Variants;
using runtime::variants_of;
using runtime::Views;

/// One of a library's four routines.
template <Scalar T, class Single, class Double, class Complex, class DoubleComplex>
constexpr auto by_precision(Single s, Double d, Complex c, DoubleComplex z) {
  constexpr std::size_t which = std::string_view("sdcz").find(precision_of<T>);
  return std::get<which>(std::tuple(s, d, c, z));
}

/// Unlike `std::conj`, it keeps a real number real.
template <Scalar T>
constexpr T conjugated(T value) {
  if constexpr (is_complex<T>) value = std::conj(value);
  return value;
}

/// Without the library call that `std::complex` makes to recover infinities.
template <Scalar T>
constexpr T times(T a, T b) {
  if constexpr (is_complex<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

}  // namespace starling::codelets
