// Starling itself, which brings StarPU and CUDA with it and so is loaded at the first offload.
#pragma once

#include <starling.h>

namespace starling::lapack {

#define STARLING_FOR_EACH_FUNCTION(apply)                                                          \
  apply(last_error) apply(workers) apply(expected_seconds) apply(gemm) apply(lu) apply(lu_factors) \
      apply(free_factors) apply(info) apply(pivots) apply(solve) apply(cholesky)                   \
          apply(cholesky_factor) apply(start_trace) apply(save_trace) apply(trsm) apply(trmm)      \
              apply(herk) apply(syrk) apply(hemm) apply(symm) apply(qr) apply(apply_q)             \
                  apply(form_q) apply(invert) apply(norm)

struct Library {
#define STARLING_MEMBER(name) decltype(&starling_##name) name;
  STARLING_FOR_EACH_FUNCTION(STARLING_MEMBER)
#undef STARLING_MEMBER
};

/// Loads it and starts its runtime, once. Null if that has failed, or cannot be done just now.
const Library* library();

}  // namespace starling::lapack
