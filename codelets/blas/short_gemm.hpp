// GEMM through cuBLASLt, with the kernels of the last few shapes remembered. cuBLAS chooses anew in
// each call, which takes longer than a small product runs.
#pragma once

#include "codelets/blas/gemm.hpp"

namespace starling::codelets {

/// False, with nothing queued, for a product that is long or thin, or that cuBLASLt declines.
template <Scalar T>
bool queue_short_gemm(Cuda& cuda, View<const T> a, View<const T> b, View<T> c,
                      typename Gemm<T>::Scalars scalars);

}  // namespace starling::codelets
