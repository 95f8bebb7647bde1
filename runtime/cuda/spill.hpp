// A last resort for a GPU whose memory others take during a call. StarPU would wait
// for room for ever, so a tile gets host memory instead, which the GPU reaches over the bus.
#pragma once

#include <cstddef>
#include <mutex>

#include "runtime/basics.hpp"

namespace starling::runtime {

struct GpuTraffic;

class Spill {
 public:
  explicit Spill(const GpuTraffic& traffic) : traffic_(traffic) {}

  /// Call this whenever the GPU has no room for a tile. Null while its tasks still make progress,
  /// since evicting is then far faster.
  std::byte* allocate(Index bytes);
  static void release(std::byte* memory);

 private:
  const GpuTraffic& traffic_;
  std::mutex mutex_;
  Index tasks_started_ = -1;
  double stuck_since_ = 0;
  double last_asked_ = 0;
};

}  // namespace starling::runtime
