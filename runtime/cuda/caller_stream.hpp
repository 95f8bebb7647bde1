// Runs CUDA bodies on the calling thread. A call whose data lies on the GPU has nothing to move or
// to share, and waking the workers and then the caller again can take most of a millisecond.
#pragma once

#include <mutex>

#include "runtime/cuda/cuda_worker.hpp"
#include "runtime/tasks/task.hpp"

namespace starling::runtime {

class CallerStream : Immovable {
 public:
  /// Made and destroyed on a worker's thread, whose context it takes for its own.
  CallerStream(GpuTraffic& traffic, GpuMemory& memory);

  /// Waits for the result. Callers take turns, and each gets its own context back.
  Cuda::Timing run(const Task& task);
  /// Between the host and the GPU. Waits for the result.
  void copy(const void* source, void* target, Index bytes);

 private:
  void* context_;
  GpuTraffic& traffic_;
  std::mutex mutex_;
  Stream stream_ = make_stream();
  Cuda cuda_;
};

}  // namespace starling::runtime
