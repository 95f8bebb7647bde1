// One CUDA worker: its stream, its library handles and its clock.
#pragma once

#include <array>
#include <atomic>
#include <functional>

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/pulse.hpp"
#include "runtime/tasks/worker.hpp"

namespace starling::runtime {

class GpuMemory;

/// Shared by the workers of one GPU, to tell whether a task had the card to itself.
struct GpuTraffic {
  std::atomic<int> running = 0;
  std::atomic<Index> started = 0;
};

/// Made and used on the worker's own thread. A body only queues work on `stream()`.
class Cuda : Immovable {
 public:
  /// `starpu_stream` is the one whose end StarPU takes for the end of a task. An urgent worker runs
  /// on a high-priority stream of its own, which that one waits for.
  Cuda(cudaStream_t starpu_stream, bool urgent, GpuTraffic& traffic, GpuMemory& memory);

  [[nodiscard]] cudaStream_t stream() const { return on_side_ ? side_stream_.get() : stream_; }
  [[nodiscard]] cudaStream_t download_stream() const { return download_stream_.get(); }
  // The handles are made on first use, since each takes up to 100 MiB.
  [[nodiscard]] cublasHandle_t blas(cublasMath_t math = CUBLAS_DEFAULT_MATH);
  [[nodiscard]] cusolverDnHandle_t solver();
  [[nodiscard]] cusolverDnParams_t solver_parameters();
  [[nodiscard]] cusparseHandle_t sparse();
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  /// The most that a thread block can ask for.
  [[nodiscard]] int shared_bytes() const { return shared_bytes_; }
  [[nodiscard]] bool launches_cooperatively() const { return cooperative_ != 0; }

  /// Queues independent steps on two streams in turn, so that each one's last thread blocks share
  /// the GPU with the next one's first. They may use `stream()` and `blas()`.
  void side_by_side(Index count, const std::function<void(Index)>& step);

  /// Lets a body queue more work, and then wait for just that before the mark.
  void mark() { check(cudaEventRecord(mark_.get(), stream_)); }
  void wait_for_mark() const { check(cudaEventSynchronize(mark_.get())); }

  /// Scratch GPU memory, for the work queued until the next request or the end of the task.
  template <class T>
  T* workspace(Index count) {
    return static_cast<T*>(grow(workspace_, static_cast<Index>(count * sizeof(T))));
  }
  /// A second one, for a body that calls another.
  template <class T>
  T* outer_workspace(Index count) {
    return static_cast<T*>(grow(outer_workspace_, static_cast<Index>(count * sizeof(T))));
  }
  /// A third, for a body that can do without. It may ask for `spare_bytes()`, and gets null if
  /// those have been taken meanwhile.
  std::byte* spare_workspace(Index bytes);
  [[nodiscard]] Index spare_bytes() const;
  /// Gives back all but the little that every worker keeps. The stream must be idle.
  void return_workspace();

  /// As `Cpu::repeat`. A kernel asks for the stop through `pulse()`, and a few more passes may
  /// follow.
  Index repeat(Index most, const std::function<void()>& pass) {
    return watcher_.repeat(stream(), most, pass);
  }
  [[nodiscard]] Pulse pulse() const { return watcher_.current(); }
  Index take_remaining_passes() { return watcher_.take_remaining(); }
  Cpu& host() { return host_; }

  /// Of the task that is being queued, in pinned memory.
  [[nodiscard]] EmulationTally* emulation_tally() const { return tally_of(begun_); }
  /// Of the task that has just ended.
  EmulationTally take_emulation_tally() { return std::exchange(*tally_of(ended_), {}); }

  struct Timing {
    double seconds;
    bool ran_alone;
    EmulationTally emulation;
    const char* fault = nullptr;  ///< CUDA's words, if the task did not reach its end.
  };

  // StarPU keeps a few tasks in flight on a worker, and they end in order.
  void begin_task() noexcept;
  void end_of_launches() noexcept;
  Timing end_task() noexcept;

 private:
  struct Stopwatch {
    Event start = make_event();
    Event end = make_event();
    bool began_alone = false;
    Index begun_by_others = 0;
  };
  static constexpr Index pipeline_depth = 8;

  struct Workspace {
    Owned<void*, cudaFree> kept;
    std::shared_ptr<std::byte> borrowed;  // In its place, for a task that needs more.
    Index borrowed_bytes = 0;
  };

  void* grow(Workspace& workspace, Index bytes);
  [[nodiscard]] EmulationTally* tally_of(Index task) const {
    return static_cast<EmulationTally*>(tallies_.get()) + task % pipeline_depth;
  }

  cudaStream_t starpu_stream_;
  Stream urgent_stream_;
  cudaStream_t stream_;
  Stream side_stream_;
  Stream download_stream_ = make_stream();
  Event meeting_ = make_event(cudaEventDisableTiming);
  Event mark_ = make_event(cudaEventDisableTiming);
  bool on_side_ = false;
  Owned<cublasHandle_t, cublasDestroy> blas_;
  Owned<cublasHandle_t, cublasDestroy> side_blas_;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  Owned<cusolverDnParams_t, cusolverDnDestroyParams> solver_parameters_;
  Owned<cusparseHandle_t, cusparseDestroy> sparse_;
  int multiprocessors_ = 0;
  int shared_bytes_ = 0;
  int cooperative_ = 0;
  Workspace workspace_;
  Workspace outer_workspace_;
  Workspace spare_workspace_;
  Owned<void*, cudaFreeHost> tallies_;
  PulseWatcher watcher_;
  Cpu host_;

  GpuTraffic& traffic_;
  GpuMemory& memory_;
  std::array<Stopwatch, pipeline_depth> stopwatches_;
  Index begun_ = 0;
  Index ended_ = 0;
};

}  // namespace starling::runtime
