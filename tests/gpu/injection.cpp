#include "tests/gpu/injection.hpp"

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <thread>

starling::tests::Injection starling::tests::injection;

using starling::tests::injection;

#define REAL(function) reinterpret_cast<Same<function>>(dlsym(RTLD_NEXT, #function))

template <auto Function>
using Same = decltype(Function);

namespace {
thread_local bool is_on_nearly_full_device = false;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  if (injection.device_count == 0) return REAL(cudaGetDeviceCount)(count);
  *count = injection.device_count;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  is_on_nearly_full_device = device == injection.nearly_full_device;
  return REAL(cudaSetDevice)(is_on_nearly_full_device ? 0 : device);
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const cudaError_t status = REAL(cudaMemGetInfo)(free, total);
  if (is_on_nearly_full_device) *free = size_t{600} << 20;
  return status;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  const cudaError_t status = REAL(cudaDeviceGetAttribute)(value, which, device);
  if (which == cudaDevAttrConcurrentManagedAccess && injection.lacks_concurrent_managed_access)
    *value = 0;
  return status;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (injection.lacks_memory_pools) return cudaErrorNotSupported;
  return REAL(cudaMemPoolCreate)(pool, properties);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  ++injection.events_made;
  return REAL(cudaEventCreateWithFlags)(event, flags);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  std::this_thread::sleep_for(std::chrono::microseconds(injection.microseconds_of_delay));
  return REAL(cudaEventRecord)(event, stream);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
