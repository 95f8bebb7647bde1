#include "runtime/cuda/caller_stream.hpp"

#include "runtime/cuda/cuda_driver.hpp"

namespace starling::runtime {

CallerStream::CallerStream(GpuTraffic& traffic, GpuMemory& memory)
    : context_(current_context()),
      traffic_(traffic),
      cuda_(stream_.get(), false, traffic, memory) {}

Cuda::Timing CallerStream::run(const Task& task) {
  const std::lock_guard lock(mutex_);
  const InContext ours(context_);
  // Bodies learn of a failed launch from the thread's last error, which may be the caller's.
  cudaGetLastError();
  std::exception_ptr failure;
  // By the host's clock. Events would add microseconds to a call that waits anyway.
  const bool began_alone = traffic_.running++ == 0;
  const Index number = ++traffic_.started;
  const double start = now();
  try {
    task.run(cuda_, home_node);
  } catch (...) {
    failure = std::current_exception();
  }
  const cudaError_t status = cudaStreamSynchronize(stream_.get());
  const Cuda::Timing timing{now() - start, began_alone && traffic_.started == number,
                            cuda_.take_emulation_tally()};
  --traffic_.running;
  cuda_.return_workspace();
  if (failure) std::rethrow_exception(failure);
  check(status);
  return timing;
}

void CallerStream::copy(const void* source, void* target, Index bytes) {
  const std::lock_guard lock(mutex_);
  const InContext ours(context_);
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_.get()));
  check(cudaStreamSynchronize(stream_.get()));
}

}  // namespace starling::runtime
