// The part of memory.hpp that needs CUDA. It runs on the caller's thread, and leaves that thread's
// device and last error as they were.
#include "runtime/cuda_check.hpp"
#include "runtime/memory.hpp"

namespace starling::runtime {

Location locate(const void* address) {
  cudaPointerAttributes attributes{};
  if (!succeeded(cudaPointerGetAttributes(&attributes, address))) return {};
  switch (attributes.type) {
    case cudaMemoryTypeHost:
      return {MemoryKind::pinned, attributes.device};
    case cudaMemoryTypeManaged:
      return {MemoryKind::managed, attributes.device};
    case cudaMemoryTypeDevice:
      return {MemoryKind::device, attributes.device};
    default:
      return {};
  }
}

void wait_for_producer(const Location& location, void* stream) {
  if (stream != nullptr) {
    check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
    return;
  }
  if (!location.is_known_to_cuda()) return;
  int current = 0;
  check(cudaGetDevice(&current));
  // Setting the device, even to itself, would displace a driver-API context of the caller's.
  const bool elsewhere = location.device >= 0 && location.device != current;
  if (elsewhere) check(cudaSetDevice(location.device));
  const cudaError_t status = cudaDeviceSynchronize();
  if (elsewhere) check(cudaSetDevice(current));
  check(status);
}

void copy_from_device(const void* source, void* target, Index bytes) {
  check(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
}

bool pin(void* pages, Index bytes) noexcept {
  return succeeded(cudaHostRegister(pages, bytes, cudaHostRegisterPortable));
}

void unpin(void* pages) noexcept { succeeded(cudaHostUnregister(pages)); }

}  // namespace starling::runtime
