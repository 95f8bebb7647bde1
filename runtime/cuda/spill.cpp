#include "runtime/cuda/spill.hpp"

#include "runtime/cuda/cuda_worker.hpp"

namespace starling::runtime {

std::byte* Spill::allocate(Index bytes) {
  constexpr double patience = 1;  // Seconds; longer than any tile takes to go home.
  const std::lock_guard lock(mutex_);
  const double time = now();
  const bool was_idle = time - std::exchange(last_asked_, time) > patience;
  const Index started = traffic_.started;
  if (std::exchange(tasks_started_, started) != started || traffic_.running > 0 || was_idle) {
    stuck_since_ = time;
  }
  void* memory = nullptr;
  if (time - stuck_since_ > patience) {
    succeeded(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped));
  }
  return static_cast<std::byte*>(memory);
}

void Spill::release(std::byte* memory) { succeeded(cudaFreeHost(memory)); }

}  // namespace starling::runtime
