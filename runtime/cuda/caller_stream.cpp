#include "runtime/cuda/caller_stream.hpp"

#include "runtime/cuda/cuda_driver.hpp"

namespace starling::runtime {

CallerStream::CallerStream(GpuTraffic& traffic, GpuMemory& memory)
    : context_(current_context()),
      traffic_(traffic),
      cuda_(stream_.get(), false, traffic, memory),
      mirrors_(memory, stream_.get()) {}

void CallerStream::reserve() {
  static_cast<void>(cuda_.blas());
  static_cast<void>(cuda_.solver());
  cuda_.workspace<std::byte>(1);
}

CallerStream::Run CallerStream::run(const Task& task, bool timed_apart) {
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
  try {
    run.up.bytes = mirrors_.upload(task);
    if (timed_apart) check(cudaStreamSynchronize(stream_.get()));
    run.up.seconds = lap();
    task.run(cuda_, home_node);
    if (timed_apart) check(cudaStreamSynchronize(stream_.get()));
    run.body.seconds = lap();
    run.down.bytes = mirrors_.download();
  } catch (...) {
    failure = std::current_exception();
  }
  const cudaError_t status = cudaStreamSynchronize(stream_.get());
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

void CallerStream::copy(const void* source, void* target, Index bytes) {
  const std::lock_guard lock(mutex_);
  const InContext ours(context_);
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_.get()));
  check(cudaStreamSynchronize(stream_.get()));
}

}  // namespace starling::runtime
