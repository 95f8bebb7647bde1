// What a codelet's body is given besides its tiles.
#pragma once

#include <memory>

#include "runtime/memory/memory.hpp"

namespace starling::runtime {

class Cpu {
 public:
  /// Scratch memory, valid until the next request on this worker.
  template <class T>
  T* workspace(Index count) {
    const auto bytes = static_cast<Index>(count * sizeof(T));
    if (bytes > workspace_bytes_) {
      workspace_ = allocate_zeros(bytes);
      workspace_bytes_ = bytes;
    }
    return reinterpret_cast<T*>(workspace_.get());
  }

  /// Runs `pass` up to `most` times, until a body in it asks for a stop. Returns how often it ran.
  template <class Pass>
  Index repeat(Index most, Pass pass) {
    Index done = 0;
    for (stopping_ = false; done < most && !stopping_; ++done) pass();
    return done;
  }
  void stop_repeating() { stopping_ = true; }

 private:
  bool stopping_ = false;
  std::shared_ptr<std::byte> workspace_;
  Index workspace_bytes_ = 0;
};

/// What became of a GPU task's emulated products.
struct EmulationTally {
  double flops = 0;        ///< Its kernels add these up.
  bool fell_back = false;  ///< Some of them were left to cuBLAS.
};

/// See cuda_worker.hpp, which only CUDA bodies include.
class Cuda;

}  // namespace starling::runtime
