#include "runtime/cuda/caller_stream.hpp"

#include "runtime/cuda/cuda_driver.hpp"

namespace starling::runtime {

CallerStream::CallerStream(GpuTraffic& traffic, GpuMemory& memory, Team* team)
    : context_(current_context()),
      traffic_(traffic),
      cuda_(stream_.get(), false, traffic, memory),
      mirrors_(memory, team) {}

CallerStream::~CallerStream() { succeeded(cudaFree(byte_to_free_)); }

bool CallerStream::wait_for_device_quickly() {
  void* const byte = is_current_context(context_) ? byte_to_free_.exchange(nullptr) : nullptr;
  if (byte != nullptr) check(cudaFree(byte));
  return byte != nullptr;
}

void CallerStream::reserve() {
  static_cast<void>(cuda_.blas());
  static_cast<void>(cuda_.solver());
  cuda_.workspace<std::byte>(1);
}

CallerStream::Run CallerStream::run(Tasks tasks, bool timed_apart) {
  const std::lock_guard lock(mutex_);
  const InContext ours(context_);
  // Bodies learn of a failed launch from the thread's last error, which may be the caller's.
  cudaGetLastError();
  std::exception_ptr failure;
  const bool began_alone = traffic_.running++ == 0;
  const Index number = ++traffic_.started;
  Run run{};
  // By the host's clock. Events would add microseconds to a call that waits anyway.
  auto lap = [last = now()]() mutable {
    const double before = std::exchange(last, now());
    return last - before;
  };
  const bool overlaps = tasks.size() > 1 && !timed_apart;
  try {
    mirrors_.place(tasks);
    if (overlaps) {
      queue_overlapping(tasks, run);
    } else {
      for (const auto& task : tasks) run.up.bytes += mirrors_.upload(*task, stream_.get());
      if (timed_apart) check(cudaStreamSynchronize(stream_.get()));
      run.up.seconds = lap();
      for (const auto& task : tasks) task->run(cuda_, home_node);
      if (timed_apart) check(cudaStreamSynchronize(stream_.get()));
      run.body.seconds = lap();
      for (const auto& task : tasks)
        run.down.bytes += mirrors_.download(*task, stream_.get(), false);
    }
    if (void* byte = nullptr; byte_to_free_ == nullptr && succeeded(cudaMalloc(&byte, 1)))
      byte_to_free_ = byte;
    if (overlaps) mirrors_.unpack_as_they_arrive();
  } catch (...) {
    failure = std::current_exception();
  }
  cudaError_t status = cudaStreamSynchronize(stream_.get());
  for (cudaStream_t other : {upload_stream_.get(), cuda_.download_stream()}) {
    if (overlaps && status == cudaSuccess) status = cudaStreamSynchronize(other);
  }
  if (!timed_apart) run.body.seconds += lap();
  mirrors_.finish(!failure && status == cudaSuccess);
  run.down.seconds = lap();
  run.body.ran_alone = began_alone && traffic_.started == number;
  run.body.emulation = cuda_.take_emulation_tally();
  --traffic_.running;
  cuda_.return_workspace();
  if (failure) std::rethrow_exception(failure);
  check(status);
  return run;
}

void CallerStream::queue_overlapping(Tasks tasks, Run& run) {
  const auto hand_over = [&](cudaStream_t from, cudaStream_t to) {
    check(cudaEventRecord(handover_.get(), from));
    check(cudaStreamWaitEvent(to, handover_.get()));
  };
  for (const auto& task : tasks) {
    run.up.bytes += mirrors_.upload(*task, upload_stream_.get());
    hand_over(upload_stream_.get(), stream_.get());
    task->run(cuda_, home_node);
    hand_over(stream_.get(), cuda_.download_stream());
    run.down.bytes += mirrors_.download(*task, cuda_.download_stream(), task != tasks.back());
  }
}

void CallerStream::copy(const void* source, void* target, Index bytes) {
  const std::lock_guard lock(mutex_);
  const InContext ours(context_);
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_.get()));
  check(cudaStreamSynchronize(stream_.get()));
}

}  // namespace starling::runtime
