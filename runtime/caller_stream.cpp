#include "runtime/caller_stream.hpp"

#include <dlfcn.h>

namespace starling::runtime {
namespace {

// Only the driver's API can put a context back. Linking it would keep the library from loading on a
// machine without a driver.
template <class Argument>
void call_driver(const char* name, Argument argument) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  const auto function =
      reinterpret_cast<int (*)(Argument)>(driver != nullptr ? dlsym(driver, name) : nullptr);
  if (function == nullptr || function(argument) != 0) throw Error(std::string(name) + " failed");
}

template <class Step>
void in_context(void* context, Step step) {
  call_driver("cuCtxPushCurrent_v2", context);
  std::exception_ptr failure;
  try {
    step();
  } catch (...) {
    failure = std::current_exception();
  }
  call_driver("cuCtxPopCurrent_v2", &context);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

CallerStream::CallerStream(GpuTraffic& traffic) : traffic_(traffic) {
  call_driver("cuCtxGetCurrent", &context_);
}

Cuda::Timing CallerStream::run(const Task& task) {
  const std::lock_guard lock(mutex_);
  Cuda::Timing timing{};
  in_context(context_, [&] {
    if (!cuda_) cuda_ = std::make_unique<Cuda>(stream_.get(), false, traffic_);
    std::exception_ptr failure;
    cuda_->begin_task();
    try {
      task.run(*cuda_, home_node);
    } catch (...) {
      failure = std::current_exception();
    }
    cuda_->end_of_launches();
    const cudaError_t status = cudaStreamSynchronize(stream_.get());
    timing = cuda_->end_task();
    if (failure) std::rethrow_exception(failure);
    check(status);
  });
  return timing;
}

}  // namespace starling::runtime
