// Lets the host follow the passes of a fused task on a GPU, and end them early, with no copy or
// event in the stream between them.
#pragma once

#include <functional>
#include <utility>

#include "runtime/basics.hpp"
#include "runtime/cuda/cuda_check.hpp"

namespace starling::runtime {

/// A kernel's argument. One thread in each pass sends it.
struct Pulse {
  volatile Index* word = nullptr;  ///< In pinned memory; null outside a repeated pass.
  Index pass = 0;

#ifdef __CUDACC__
  __device__ void send(bool stop) const {
    if (word != nullptr) *word = 2 * pass + (stop ? 1 : 0);
  }
#endif
};

class PulseWatcher : Immovable {
 public:
  PulseWatcher();

  /// Queues `pass` up to `most` times, a few ahead of the GPU, until one of them has sent a stop.
  /// Returns how many it queued.
  Index repeat(cudaStream_t stream, Index most, const std::function<void()>& pass);
  [[nodiscard]] Pulse current() const { return current_; }
  /// For a pass whose kernel makes the later ones too. Returns how many it may make, this one
  /// included. The kernel must send the pulse of its last.
  Index take_remaining() { return current_.word != nullptr ? std::exchange(remaining_, 0) : 1; }

 private:
  Owned<void*, cudaFreeHost> word_;
  Index queued_ = 0;  // Never reset, so that a pulse from an earlier task is known as such.
  Index remaining_ = 0;
  Pulse current_;
};

}  // namespace starling::runtime
