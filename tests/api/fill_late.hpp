#pragma once

#include <cuda_runtime.h>

#include <span>

namespace starling::tests {

/// Launches a kernel that spins for 100 ms and only then fills `data`.
cudaError_t fill_late(std::span<double> data, double value, cudaStream_t stream);

}  // namespace starling::tests
