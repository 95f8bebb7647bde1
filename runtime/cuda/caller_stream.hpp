// Runs CUDA bodies on the calling thread. A call whose data is small, or lies on the GPU, has
// nothing to share, and waking the workers and then the caller again can take most of a
// millisecond.
#pragma once

#include <mutex>

#include "runtime/cuda/cuda_worker.hpp"
#include "runtime/cuda/mirrors.hpp"

namespace starling::runtime {

class CallerStream : Immovable {
 public:
  /// Made and destroyed on a worker's thread, whose context it takes for its own.
  CallerStream(GpuTraffic& traffic, GpuMemory& memory, Team* team);
  ~CallerStream();

  /// Makes the handles and the workspace now, since the program may later fill the GPU.
  void reserve();

  struct Copies {
    Index bytes = 0;
    double seconds = 0;
  };
  struct Run {
    Copies up;
    Cuda::Timing body;
    Copies down;
  };

  /// Waits for the result. Callers take turns, and each gets its own context back. The body's time
  /// includes most of the copies', unless they are to be `timed_apart`. Otherwise the copies of
  /// several tasks have streams of their own.
  Run run(Tasks tasks, bool timed_apart);
  /// Between the host and the GPU. Waits for the result.
  void copy(const void* source, void* target, Index bytes);

  /// `wait_for_device` in half the time, by freeing a byte that the last run allocated while the
  /// GPU was at work. False, having done nothing, if there is none or the thread has another
  /// context.
  bool wait_for_device_quickly();

 private:
  void queue_overlapping(Tasks tasks, Run& run);

  void* context_;
  GpuTraffic& traffic_;
  std::mutex mutex_;
  Stream stream_ = make_stream();
  Stream upload_stream_ = make_stream();
  Event handover_ = make_event(cudaEventDisableTiming);
  Cuda cuda_;
  Mirrors mirrors_;
  std::atomic<void*> byte_to_free_ = nullptr;
};

}  // namespace starling::runtime
