// Copies on the GPU of a task's host tiles, which last for that task. The calling thread makes
// them, in the task's own stream: for small tiles that is quicker than waking any other thread.
#pragma once

#include <vector>

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/tasks/task.hpp"

namespace starling::runtime {

class GpuMemory;

class Mirrors : Immovable {
 public:
  Mirrors(GpuMemory& memory, cudaStream_t stream) : memory_(memory), stream_(stream) {}

  /// These two queue the copies that the task's accesses need, and return their bytes.
  Index upload(const Task& task);
  Index download();
  /// Once the stream is idle: ends the downloads if the task `succeeded`, and drops the copies.
  void finish(bool succeeded) noexcept;

 private:
  struct Mirror {
    Access access;
    Bytes on_gpu;
    Bytes bounce;  ///< Pageable memory passes through this. Its data is null for pinned memory.
    std::shared_ptr<std::byte> own_bounce;
  };

  std::byte* room_on_gpu(Index bytes);
  std::byte* room_for_bouncing(Index bytes);
  /// If CUDA refuses, the mirror gets a bounce buffer.
  bool copy_directly(Mirror& mirror, const Bytes& source, const Bytes& target);
  void upload_in_pieces(const Mirror& mirror);

  GpuMemory& memory_;
  cudaStream_t stream_;
  std::vector<Mirror> mirrors_;
  Owned<void*, cudaFree> kept_;
  std::shared_ptr<std::byte> borrowed_;  // In its place, for a task that needs more.
  std::vector<Owned<void*, cudaFreeHost>> bounces_;
  Index bounce_bytes_ = 0;  // Of the last.
};

}  // namespace starling::runtime
