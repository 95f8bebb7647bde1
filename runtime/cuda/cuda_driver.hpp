// What only the driver's API can do without making a context on the caller's current device.
#pragma once

#include "runtime/basics.hpp"

namespace starling::runtime {

bool has_cuda_driver();

/// While any thread captures a CUDA graph in global mode, most CUDA calls of other threads fail and
/// ruin the capture. This exempts the thread that it lives on.
class RelaxedCapture : Immovable {
 public:
  RelaxedCapture() noexcept;
  ~RelaxedCapture();

 private:
  int other_mode_;
};

/// The same, for a thread of our own.
void relax_capture_for_good();

/// Of the calling thread.
void* current_context();
bool is_current_context(void* context);

/// Makes a context current, with capture relaxed, and then gives the thread its own back.
class InContext : Immovable {
 public:
  explicit InContext(void* context) noexcept;
  ~InContext();

 private:
  RelaxedCapture relaxed_;
  bool pushed_;
};

}  // namespace starling::runtime
