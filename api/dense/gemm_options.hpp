// Checks GEMM's manual controls. Each check throws an `ArgumentError` that names the option.
#pragma once

#include "api/call.hpp"

namespace starling::api {

/// What can be told without the runtime. `precision` is BLAS's letter for the call's scalars.
GemmOptions checked_gemm_options(const GemmOptions& given, char precision);

void check_workers_for(const GemmOptions& options, const runtime::Engine& engine);

}  // namespace starling::api
