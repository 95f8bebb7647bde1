// Makes a fast GPU stand in for a slow one, for the benchmark.
#pragma once

#include <cuda_runtime.h>

namespace starling::runtime {

/// Occupies the stream for as long as the flops take at that rate, in the current device's time,
/// which all its streams share. The GPU reads `exempt_flops` after the stream's earlier work.
void hold_back(cudaStream_t stream, double flops, const double& exempt_flops, double rate);

}  // namespace starling::runtime
