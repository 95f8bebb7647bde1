// NVIDIA's libraries as peers. Handles, GPU buffers and workspace are made before the clock starts.
#pragma once

#include <cublasXt.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include "bench/products.hpp"
#include "bench/race.hpp"
#include "bench/sparse_jobs.hpp"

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

/// For checking results. Making one takes far longer than a short run.
cublasHandle_t referees_handle();

template <class T>
inline constexpr cudaDataType cuda_type = by_precision<T>(CUDA_R_32F, CUDA_R_64F);

/// Room on the GPU for the buffer, or the buffer itself if it lies there.
template <class T>
Buffer<T> room_for(const Buffer<T>& buffer) {
  return buffer.where() == Where::device ? buffer : Buffer<T>(Where::device, buffer.size());
}

template <class T>
Buffer<T> upload(const std::vector<double>& values) {
  return {Where::device, std::span<const T>(std::vector<T>(values.begin(), values.end()))};
}

/// Whether each run pins the arrays with `cudaHostRegister`, and unpins them.
enum class Registering { no, yes };

/// One contender for each of cuBLASXt's block sizes, which is appended to the name.
std::vector<Contender> at_each_block(const std::string& name, Index longest,
                                     const std::function<void(cublasXtHandle_t)>& job);
template <class T>
std::vector<Contender> cublas_xt(const std::string& name, const Products<T>& job,
                                 Registering registering);
/// Copies what lies on the host: each input up once, and each result down once.
template <class T>
Run cublas(const Products<T>& job);

/// B = L⁻¹·B for A's lower triangle L, or the lower triangle of B = A·Aᵀ. Both are n × n.
template <class T>
std::vector<Contender> cublas_xt_level3(const std::string& name, Routine routine, Index n,
                                        const Buffer<T>& a, const Buffer<T>& b);
/// Of a triangle in host memory, it copies just the block columns.
template <class T>
Run cublas_level3(Routine routine, Index n, const Buffer<T>& a, const Buffer<T>& b);

/// Queues the copy of that triangle's block columns.
template <class T>
void copy_lower_triangle(Index n, const Buffer<T>& source, const Buffer<T>& target) {
  constexpr Index width = 512;
  for (Index j = 0; j < n && source.data() != target.data(); j += width) {
    require(cudaMemcpy2DAsync(target.data() + j * (n + 1), n * sizeof(T),
                              source.data() + j * (n + 1), n * sizeof(T), (n - j) * sizeof(T),
                              std::min(width, n - j), cudaMemcpyDefault),
            "cudaMemcpy2DAsync");
  }
}

/// op(A)·x for a matrix without gaps on a GPU, in the precision of the matrix.
template <class T>
std::vector<double> times_on_gpu(const Buffer<T>& a, Operation operation,
                                 const std::vector<double>& x);

/// The same for one triangle of a square matrix.
template <class T>
std::vector<double> triangle_times_on_gpu(const Buffer<T>& a, Part part,
                                          const std::vector<double>& x);

/// LU. A buffer of 2 n² reals holds a complex matrix.
template <class T>
Run cusolver(Index n, const Buffer<T>& a, Pivoting pivoting, std::vector<int>& pivots);

/// Of the lower triangle. A host's matrix is copied whole, or just the block columns of that
/// triangle.
template <class T>
Run cusolver_cholesky(Index n, const Buffer<T>& a, bool copies_triangle);

template <class T>
Run cusolver_qr(Index n, const Buffer<T>& a);

/// By `geqrf`, `ormqr` and `trsm`, which overwrite an A and a b on the GPU.
template <class T>
Run cusolver_least_squares(const Buffer<T>& a, const Buffer<T>& b, const Buffer<T>& x);

/// x = A⁻¹·b by `Xgetrf` and `Xgetrs`, or by `DSgesv`. Both may overwrite an A on the GPU.
Run cusolver_solve(const Buffer<double>& a, const Buffer<double>& b, const Buffer<double>& x,
                   bool mixed);

// The sparse peers copy what lies on the host. Each is named after the settings that it chose.

/// cuSPARSE's SpMV or SpMM at its quickest algorithm.
template <class T>
Contender cusparse(const SparseProduct<T>& job);

/// Returns a routine for ‖op(Y)·v − expected‖₂ / ‖expected‖₂, with Y on a GPU and without gaps.
/// Only that number crosses the bus.
template <class T>
std::function<double()> projection_error_on_gpu(const Buffer<T>& y, Operation operation,
                                                const std::vector<double>& v,
                                                const std::vector<double>& expected);

/// CG without a preconditioner, from cuSPARSE's SpMV and cuBLAS's level 1, with scalars on the
/// host.
template <class T>
Contender vendor_cg(const SparseSystem<T>& system, Index& iterations);
/// The same loop with its scalars on the GPU, and several iterations in one CUDA graph.
template <class T>
Contender vendor_graph_cg(const SparseSystem<T>& system, Index& iterations);
/// BiCGSTAB from the same calls, with scalars on the host.
template <class T>
Contender vendor_bicgstab(const SparseSystem<T>& system, Index& iterations);
/// Restarted GMRES, with so many passes of classical Gram-Schmidt by `?gemv`. It takes two to keep
/// the basis orthogonal.
template <class T, int Passes>
Contender vendor_gmres(const SparseSystem<T>& system, Index& iterations);

}  // namespace starling::bench
