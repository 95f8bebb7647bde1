#include "runtime/cuda/kernel_probe.hpp"

namespace starling::runtime {
namespace {

// Built for the same architectures as every other kernel, and never launched.
__global__ void probe() {}

}  // namespace

bool has_kernels_for_current_device() {
  cudaFuncAttributes attributes{};
  const bool found = cudaFuncGetAttributes(&attributes, probe) == cudaSuccess;
  cudaGetLastError();
  return found;
}

}  // namespace starling::runtime
