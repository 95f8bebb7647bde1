// From a precision chosen at run time to the templates for the four scalar types.
#pragma once

#include <complex>

#define STARLING_FOR_EACH_SCALAR(apply) \
  apply(float) apply(double) apply(std::complex<float>) apply(std::complex<double>)

namespace starling::tools {

/// Returns `run(T{})` for the scalar type `T` that the flags name.
template <class Run>
int with_scalar_type(bool single, bool complex, Run run) {
  if (complex) return single ? run(std::complex<float>{}) : run(std::complex<double>{});
  return single ? run(float{}) : run(double{});
}

}  // namespace starling::tools
