// Makes CUDA describe hardware that the machine lacks. Set these before the runtime starts.
#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <functional>

namespace starling::tests {

struct Injection {
  int device_count = 0;  ///< 0 for the true one.
  /// Device 1 is really device 0.
  bool has_twin = false;
  bool twin_is_nearly_full = false;  ///< With 600 MiB free.
  bool lacks_memory_pools = false;
  bool lacks_concurrent_managed_access = false;
  /// Of recording an event, as behind another thread's pageable copy.
  std::atomic<int> microseconds_of_delay = 0;
  /// Runs before each copy from one device to another, and gets its stream.
  std::function<void(cudaStream_t)> before_peer_copy;

  std::atomic<int> events_made = 0;
};

extern Injection injection;

}  // namespace starling::tests
