// NVIDIA's libraries as peers. Handles, GPU buffers and workspace are made before the clock starts.
#pragma once

#include <cuda_runtime.h>

#include "bench/race.hpp"

namespace starling::bench {

/// Every CUDA library's success is 0.
template <class Status>
void require(Status status, const char* call) {
  if (status != Status{}) {
    throw Error(std::string(call) + " failed in a peer, with status " + std::to_string(status));
  }
}

template <class Handle, class Create, class Destroy>
std::shared_ptr<std::remove_pointer_t<Handle>> make_handle(Create create, Destroy destroy) {
  Handle handle = nullptr;
  require(create(&handle), "making a handle");
  return {handle, destroy};
}

template <class T>
inline constexpr cudaDataType cuda_type = by_precision<T>(CUDA_R_32F, CUDA_R_64F);

/// Room on the GPU for the buffer, or the buffer itself if it lies there.
template <class T>
Buffer<T> room_for(const Buffer<T>& buffer) {
  return buffer.where() == Where::device ? buffer : Buffer<T>(Where::device, buffer.size());
}

/// C += A·B, one contender for each block size.
template <class T>
std::vector<Contender> cublas_xt(Index n, const Buffer<T>& a, const Buffer<T>& b,
                                 const Buffer<T>& c);
/// Copies what lies on the host.
template <class T>
Contender cublas(Index n, const Buffer<T>& a, const Buffer<T>& b, const Buffer<T>& c);

template <class T>
Contender cusolver(Index n, const Buffer<T>& a, std::vector<int>& pivots);

/// CG without a preconditioner, from cuSPARSE's SpMV and cuBLAS's level 1, with scalars on the
/// host.
template <class T>
Contender vendor_cg(const SparseSystem<T>& system, double tolerance, Index& iterations);

}  // namespace starling::bench
