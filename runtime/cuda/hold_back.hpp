// Makes a fast GPU stand in for a slow one, for the benchmark.
#pragma once

#include <cuda_runtime.h>

namespace starling::runtime {

/// Occupies the stream for `seconds` of the current device's time, which all its streams share.
void hold_back(cudaStream_t stream, double seconds);

}  // namespace starling::runtime
