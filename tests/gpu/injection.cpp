#include "tests/gpu/injection.hpp"

#include <dlfcn.h>

#include <thread>

starling::tests::Injection starling::tests::injection;

using starling::tests::injection;

// In two steps, since CUDA's headers define some names as macros for other symbols.
#define NAME_OF(function) #function
#define REAL(function) reinterpret_cast<Same<function>>(dlsym(RTLD_NEXT, NAME_OF(function)))

template <auto Function>
using Same = decltype(Function);

namespace {

thread_local bool is_on_twin = false;

int really(int device) { return injection.has_twin && device == 1 ? 0 : device; }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  if (injection.device_count == 0) return REAL(cudaGetDeviceCount)(count);
  *count = injection.device_count;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  is_on_twin = really(device) != device;
  return REAL(cudaSetDevice)(really(device));
}

cudaError_t cudaGetDevice(int* device) {
  const cudaError_t status = REAL(cudaGetDevice)(device);
  if (is_on_twin) *device = 1;
  return status;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return REAL(cudaGetDeviceProperties)(properties, really(device));
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  if (injection.before_peer_copy) injection.before_peer_copy(stream);
  return REAL(cudaMemcpyPeerAsync)(to, really(to_device), from, really(from_device), bytes, stream);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* given, cudaStream_t stream) {
  if (injection.before_peer_copy) injection.before_peer_copy(stream);
  cudaMemcpy3DPeerParms block = *given;
  block.srcDevice = really(block.srcDevice);
  block.dstDevice = really(block.dstDevice);
  return REAL(cudaMemcpy3DPeerAsync)(&block, stream);
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const cudaError_t status = REAL(cudaMemGetInfo)(free, total);
  if (is_on_twin && injection.twin_is_nearly_full) *free = size_t{600} << 20;
  return status;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  const cudaError_t status = REAL(cudaDeviceGetAttribute)(value, which, really(device));
  if (which == cudaDevAttrConcurrentManagedAccess && injection.lacks_concurrent_managed_access)
    *value = 0;
  return status;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (injection.lacks_memory_pools) return cudaErrorNotSupported;
  cudaMemPoolProps real = *properties;
  real.location.id = really(real.location.id);
  return REAL(cudaMemPoolCreate)(pool, &real);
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
