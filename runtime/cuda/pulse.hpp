// Lets the host follow the passes of a fused task on a GPU, and end them early, with no copy or
// event in the stream between them.
#pragma once

#include <functional>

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

 private:
  Owned<void*, cudaFreeHost> word_;
  Index queued_ = 0;  // Never reset, so that a pulse from an earlier task is known as such.
  Pulse current_;
};

}  // namespace starling::runtime
