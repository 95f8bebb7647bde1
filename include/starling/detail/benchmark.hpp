// For `starling bench` alone. No part of the API: it may change in any release.
#pragma once

#include <starling/types.hpp>

namespace starling::detail {

/// Slows the GPU's native arithmetic to this rate, or lifts the limit with 0. The models are not
/// told, and nothing that they learn in this process is stored.
STARLING_API void limit_gpu_rate(double flops_per_second);

}  // namespace starling::detail
