// Makes CUDA describe hardware that the machine lacks. Set these before the runtime starts.
#pragma once

#include <atomic>

namespace starling::tests {

struct Injection {
  int device_count = 0;  ///< 0 for the true one.
  /// A device that is really device 0, with 600 MiB free.
  int nearly_full_device = -1;
  bool lacks_memory_pools = false;
  bool lacks_concurrent_managed_access = false;
  /// Of recording an event, as behind another thread's pageable copy.
  std::atomic<int> microseconds_of_delay = 0;

  std::atomic<int> events_made = 0;
};

extern Injection injection;

}  // namespace starling::tests
