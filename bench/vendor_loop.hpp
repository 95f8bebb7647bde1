// What the Krylov loops from cuSPARSE and cuBLAS share: the system on the GPU, the residual r, the
// direction p, and level 1 on one stream.
#pragma once

#include <cublas_v2.h>

#include "bench/vendor_sparse.hpp"

namespace starling::bench {

template <class T>
class VendorLoop {
 public:
  explicit VendorLoop(const SparseSystem<T>& system)
      : given_(system), gpu_{system.a.in(Where::device), room_for(system.b), room_for(system.x)} {
    require(cublasSetStream(blas_.get(), stream_.get()), "cublasSetStream");
    // With a workspace of its own, cuBLAS puts no allocations into a graph.
    require(cublasSetWorkspace(blas_.get(), workspace_.data(), workspace_.bytes()),
            "cublasSetWorkspace");
    start();
    finish(stream_);
  }

  /// Copies what lies on the host, and returns the count of iterations that `iterate` returns.
  template <class Iterate>
  Index solve(Iterate iterate) {
    gpu_.a.assign(given_.a);
    const Index iterations = iterate(start(), given_.most_iterations());
    finish(stream_);
    given_.x.assign(gpu_.x);
    return iterations;
  }

  /// Sets x = 0 and r = p = b, and returns r·r. The stream must be idle.
  T start() {
    gpu_.b.assign(given_.b);
    require(cudaMemsetAsync(x().data(), 0, x().bytes(), stream_.get()), "cudaMemsetAsync");
    copy(b(), r_);
    copy(b(), p_);
    return dot(r_, r_);
  }

  /// The r·r at which to stop, given the first.
  static double target(T rr) {
    return SparseSystem<T>::tolerance * SparseSystem<T>::tolerance * rr;
  }

  [[nodiscard]] const Buffer<T>& b() const { return gpu_.b; }
  [[nodiscard]] const Buffer<T>& x() const { return gpu_.x; }
  [[nodiscard]] const Buffer<T>& r() const { return r_; }
  [[nodiscard]] const Buffer<T>& p() const { return p_; }
  [[nodiscard]] const Stream& stream() const { return stream_; }
  [[nodiscard]] Buffer<T> new_vector() const { return {Where::device, n_}; }

  /// Its run queues `to` = A·`from`.
  [[nodiscard]] Contender product(const Buffer<T>& from, const Buffer<T>& to,
                                  const std::string& algorithm = {}) const {
    return queued_cusparse<T>({.alpha = 1, .a = gpu_.a, .x = from, .beta = 0, .y = to}, stream_,
                              algorithm);
  }

  /// Where the scalars lie that the routines below point to. At first, on the host.
  void keep_scalars(cublasPointerMode_t mode) {
    require(cublasSetPointerMode(blas_.get(), mode), "cublasSetPointerMode");
  }

  void dot(const Buffer<T>& u, const Buffer<T>& v, T* result) {
    require(
        by_precision<T>(cublasSdot, cublasDdot)(blas_.get(), n_, u.data(), 1, v.data(), 1, result),
        "cublasdot");
  }
  void axpy(const T* factor, const Buffer<T>& u, const Buffer<T>& v) {
    require(by_precision<T>(cublasSaxpy, cublasDaxpy)(blas_.get(), n_, factor, u.data(), 1,
                                                      v.data(), 1),
            "cublasaxpy");
  }
  void scale(const T* factor, const Buffer<T>& u) {
    require(by_precision<T>(cublasSscal, cublasDscal)(blas_.get(), n_, factor, u.data(), 1),
            "cublasscal");
  }
  /// y = α·op(V)·x + β·y for so many vectors V, with α and β on the host.
  void gemv(cublasOperation_t operation, T alpha, const Buffer<T>& v, int vectors, const T* x,
            T beta, T* y) {
    require(by_precision<T>(cublasSgemv, cublasDgemv)(blas_.get(), operation, n_, vectors, &alpha,
                                                      v.data(), n_, x, 1, &beta, y, 1),
            "cublasgemv");
  }
  template <class U>
  void copy(const Buffer<U>& from, const Buffer<U>& to) {
    require(cudaMemcpyAsync(to.data(), from.data(), to.bytes(), cudaMemcpyDefault, stream_.get()),
            "cudaMemcpyAsync");
  }

  /// For scalars on the host.
  T dot(const Buffer<T>& u, const Buffer<T>& v) {
    T result = 0;
    dot(u, v, &result);
    return result;
  }
  void axpy(T factor, const Buffer<T>& u, const Buffer<T>& v) { axpy(&factor, u, v); }

 private:
  SparseSystem<T> given_;
  SparseSystem<T> gpu_;
  int n_ = static_cast<int>(given_.a.rows());
  Buffer<T> r_ = new_vector();
  Buffer<T> p_ = new_vector();
  Stream stream_ = make_stream();
  Buffer<char> workspace_{Where::device, Index{32} << 20};
  std::shared_ptr<cublasContext> blas_ = make_handle<cublasHandle_t>(cublasCreate, cublasDestroy);
};

}  // namespace starling::bench
