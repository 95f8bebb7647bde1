// producer.hpp, and the part of memory.hpp that needs CUDA. It runs on the caller's thread, and
// leaves that thread's device and last error as they were.
#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/cuda_driver.hpp"
#include "runtime/cuda/producer.hpp"
#include "runtime/memory/memory.hpp"

namespace starling::runtime {
namespace {

bool is_being_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status));
  return status != cudaStreamCaptureStatusNone;
}

// cudaDeviceSynchronize ruins every stream capture in the process, and CUDA tells only of those on
// streams that are tied to the default one. cudaFree waits for the device too, and leaves captures
// whole. But beside a busy driver it may never get its turn.
cudaError_t wait_for_current_device(bool driver_is_busy) {
  if (driver_is_busy) {
    cudaStreamCaptureStatus unused{};
    const cudaError_t status = cudaStreamIsCapturing(cudaStreamLegacy, &unused);
    return status == cudaSuccess ? cudaDeviceSynchronize() : status;
  }
  void* memory = nullptr;
  if (succeeded(cudaMalloc(&memory, 1))) return cudaFree(memory);
  const cudaError_t status = cudaHostAlloc(&memory, 1, cudaHostAllocDefault);
  return status == cudaSuccess ? cudaFreeHost(memory) : status;
}

}  // namespace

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

void wait_for_stream(void* stream) {
  if (is_being_captured(static_cast<cudaStream_t>(stream))) {
    throw ArgumentError("options.stream is being captured, and a CUDA graph cannot hold a call");
  }
  check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
}

void wait_for_device(int device, bool driver_is_busy) {
  int current = 0;
  check(cudaGetDevice(&current));
  // Setting the device, even to itself, would displace a driver-API context of the caller's.
  const bool elsewhere = device >= 0 && device != current;
  if (elsewhere) check(cudaSetDevice(device));
  const cudaError_t status = wait_for_current_device(driver_is_busy);
  if (elsewhere) check(cudaSetDevice(current));
  check(status);
}

cudaError_t copy_async(const Bytes& source, const Bytes& target, cudaStream_t stream) {
  if (source.pitch == source.height && target.pitch == target.height)
    return cudaMemcpyAsync(target.data, source.data, source.size(), cudaMemcpyDefault, stream);
  return cudaMemcpy2DAsync(target.data, target.pitch, source.data, source.pitch, source.height,
                           source.columns, cudaMemcpyDefault, stream);
}

void copy_from_device(const void* source, void* target, Index bytes) {
  // Work on the default stream would ruin a capture of any stream that is tied to it.
  const Stream spare = is_being_captured(cudaStreamPerThread) ? make_stream() : nullptr;
  cudaStream_t stream = spare ? spare.get() : cudaStreamPerThread;
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
}

bool pin(void* pages, Index bytes) noexcept {
  const RelaxedCapture relaxed;
  return succeeded(cudaHostRegister(pages, bytes, cudaHostRegisterPortable));
}

void unpin(void* pages) noexcept {
  const RelaxedCapture relaxed;
  succeeded(cudaHostUnregister(pages));
}

}  // namespace starling::runtime
