// NVIDIA's libraries as peers. Handles, GPU buffers and workspace are made before the clock starts.
#pragma once

#include <cuda_runtime.h>

#include "bench/products.hpp"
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

/// Whether each run pins the arrays with `cudaHostRegister`, and unpins them.
enum class Registering { no, yes };

/// One contender for each block size, which is appended to the name.
template <class T>
std::vector<Contender> cublas_xt(const std::string& name, const Products<T>& job,
                                 Registering registering);
/// Copies what lies on the host: each input up once, and each result down once.
template <class T>
Run cublas(const Products<T>& job);

/// op(A)·x for a matrix without gaps on a GPU, in the precision of the matrix.
template <class T>
std::vector<double> times_on_gpu(const Buffer<T>& a, Operation operation,
                                 const std::vector<double>& x);

/// The same for one triangle of a square matrix.
template <class T>
std::vector<double> triangle_times_on_gpu(const Buffer<T>& a, Part part,
                                          const std::vector<double>& x);

template <class T>
Run cusolver(Index n, const Buffer<T>& a, Pivoting pivoting, std::vector<int>& pivots);

/// CG without a preconditioner, from cuSPARSE's SpMV and cuBLAS's level 1, with scalars on the
/// host.
template <class T>
Run vendor_cg(const SparseSystem<T>& system, double tolerance, Index& iterations);

}  // namespace starling::bench
