#include "runtime/cuda/hold_back.hpp"

namespace starling::runtime {
namespace {

using Nanoseconds = unsigned long long;

__device__ Nanoseconds booked_until;

__device__ Nanoseconds clock_now() {
  Nanoseconds time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// One thread books the next free stretch of the device's time, and waits for its end.
__global__ void wait_in_turn(double flops, const double* exempt_flops, double rate) {
  const auto length = static_cast<Nanoseconds>(1e9 * fmax(flops - *exempt_flops, 0.0) / rate);
  atomicMax(&booked_until, clock_now());
  const Nanoseconds end = atomicAdd(&booked_until, length) + length;
  while (clock_now() < end) {
  }
}

}  // namespace

void hold_back(cudaStream_t stream, double flops, const double& exempt_flops, double rate) {
  wait_in_turn<<<1, 1, 0, stream>>>(flops, &exempt_flops, rate);
}

}  // namespace starling::runtime
