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
__global__ void wait_in_turn(Nanoseconds length) {
  atomicMax(&booked_until, clock_now());
  const Nanoseconds end = atomicAdd(&booked_until, length) + length;
  while (clock_now() < end) {
  }
}

}  // namespace

void hold_back(cudaStream_t stream, double seconds) {
  wait_in_turn<<<1, 1, 0, stream>>>(static_cast<Nanoseconds>(1e9 * seconds));
}

}  // namespace starling::runtime
