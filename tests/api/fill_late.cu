#include "tests/api/fill_late.hpp"

namespace starling::tests {
namespace {

__device__ unsigned long long nanoseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
  return time;
}

// One block, which leaves the card free for work that wrongly does not wait.
__global__ void spin_and_fill(double* data, std::size_t count, double value) {
  const unsigned long long end = nanoseconds() + 100'000'000;
  while (nanoseconds() < end) {
  }
  for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) data[i] = value;
}

}  // namespace

cudaError_t fill_late(std::span<double> data, double value, cudaStream_t stream) {
  spin_and_fill<<<1, 32, 0, stream>>>(data.data(), data.size(), value);
  return cudaGetLastError();
}

}  // namespace starling::tests
