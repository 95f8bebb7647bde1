#include <cusolverDn.h>

#include <numeric>

#include "bench/vendor.hpp"

namespace starling::bench {
namespace {

struct SolverHandles {
  std::shared_ptr<cusolverDnContext> handle =
      make_handle<cusolverDnHandle_t>(cusolverDnCreate, cusolverDnDestroy);
  std::shared_ptr<cusolverDnParams> parameters =
      make_handle<cusolverDnParams_t>(cusolverDnCreateParams, cusolverDnDestroyParams);
  Buffer<int> info{Where::device, 1};
};

Buffer<char> workspace(Where where, std::size_t bytes) {
  return {where, static_cast<Index>(bytes) + 1};
}

/// Its run queues `Xgeqrf` of a matrix on the GPU.
template <class T>
Run queued_geqrf(const SolverHandles& solver, const Buffer<T>& a, const Buffer<T>& tau) {
  const Index n = tau.size();
  const Index m = a.size() / n;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXgeqrf_bufferSize(solver.handle.get(), solver.parameters.get(), m, n,
                                      cuda_type<T>, a.data(), m, cuda_type<T>, tau.data(),
                                      cuda_type<T>, &device_bytes, &host_bytes),
          "cusolverDnXgeqrf_bufferSize");
  const Buffer<char> on_device = workspace(Where::device, device_bytes);
  const Buffer<char> on_host = workspace(Where::pageable, host_bytes);
  return [=] {
    require(cusolverDnXgeqrf(solver.handle.get(), solver.parameters.get(), m, n, cuda_type<T>,
                             a.data(), m, cuda_type<T>, tau.data(), cuda_type<T>, on_device.data(),
                             device_bytes, on_host.data(), host_bytes, solver.info.data()),
            "cusolverDnXgeqrf");
  };
}

}  // namespace

template <class T>
Run cusolver(Index n, const Buffer<T>& a, Pivoting pivoting, std::vector<int>& pivots) {
  const cudaDataType type =
      a.size() == n * n ? cuda_type<T> : by_precision<T>(CUDA_C_32F, CUDA_C_64F);
  const SolverHandles solver;
  const Buffer<T> gpu_a = room_for(a);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXgetrf_bufferSize(solver.handle.get(), solver.parameters.get(), n, n, type,
                                      gpu_a.data(), n, type, &device_bytes, &host_bytes),
          "cusolverDnXgetrf_bufferSize");
  const Buffer<char> on_device = workspace(Where::device, device_bytes);
  const Buffer<char> on_host = workspace(Where::pageable, host_bytes);
  const Buffer<std::int64_t> gpu_pivots(Where::device, n);
  const Buffer<std::int64_t> host_pivots(Where::pinned, n);

  const bool exchanges = pivoting == Pivoting::partial;
  std::iota(pivots.begin(), pivots.end(), 1);

  return [=, &pivots] {
    gpu_a.assign(a);
    require(cusolverDnXgetrf(solver.handle.get(), solver.parameters.get(), n, n, type, gpu_a.data(),
                             n, exchanges ? gpu_pivots.data() : nullptr, type, on_device.data(),
                             device_bytes, on_host.data(), host_bytes, solver.info.data()),
            "cusolverDnXgetrf");
    a.assign(gpu_a);
    require(cudaDeviceSynchronize(), "cusolverDnXgetrf");
    if (!exchanges) return;
    host_pivots.assign(gpu_pivots);
    std::transform(host_pivots.data(), host_pivots.data() + n, pivots.begin(),
                   [](std::int64_t row) { return static_cast<int>(row); });
  };
}

template <class T>
Run cusolver_cholesky(Index n, const Buffer<T>& a, bool copies_triangle) {
  const SolverHandles solver;
  const Buffer<T> gpu_a = room_for(a);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXpotrf_bufferSize(solver.handle.get(), solver.parameters.get(),
                                      CUBLAS_FILL_MODE_LOWER, n, cuda_type<T>, gpu_a.data(), n,
                                      cuda_type<T>, &device_bytes, &host_bytes),
          "cusolverDnXpotrf_bufferSize");
  const Buffer<char> on_device = workspace(Where::device, device_bytes);
  const Buffer<char> on_host = workspace(Where::pageable, host_bytes);
  return [=] {
    copies_triangle ? copy_lower_triangle(n, a, gpu_a) : gpu_a.assign(a);
    require(cusolverDnXpotrf(solver.handle.get(), solver.parameters.get(), CUBLAS_FILL_MODE_LOWER,
                             n, cuda_type<T>, gpu_a.data(), n, cuda_type<T>, on_device.data(),
                             device_bytes, on_host.data(), host_bytes, solver.info.data()),
            "cusolverDnXpotrf");
    copies_triangle ? copy_lower_triangle(n, gpu_a, a) : a.assign(gpu_a);
    require(cudaDeviceSynchronize(), "cusolverDnXpotrf");
  };
}

template <class T>
Run cusolver_qr(Index n, const Buffer<T>& a) {
  const Buffer<T> gpu_a = room_for(a);
  const Run factor = queued_geqrf(SolverHandles(), gpu_a, Buffer<T>(Where::device, n));
  return [=] {
    gpu_a.assign(a);
    factor();
    a.assign(gpu_a);
    require(cudaDeviceSynchronize(), "cusolverDnXgeqrf");
  };
}

template <class T>
Run cusolver_least_squares(const Buffer<T>& a, const Buffer<T>& b, const Buffer<T>& x) {
  const SolverHandles solver;
  const auto blas = make_handle<cublasHandle_t>(cublasCreate, cublasDestroy);
  const auto m = static_cast<int>(b.size());
  const auto n = static_cast<int>(x.size());
  const Buffer<T> gpu_a = room_for(a);
  const Buffer<T> gpu_b = room_for(b);
  const Buffer<T> tau(Where::device, n);
  const Run factor = queued_geqrf(solver, gpu_a, tau);
  int size = 0;
  require(by_precision<T>(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize)(
              solver.handle.get(), CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 1, n, gpu_a.data(), m,
              tau.data(), gpu_b.data(), m, &size),
          "ormqr's bufferSize");
  const Buffer<T> work(Where::device, size);
  return [=] {
    gpu_a.assign(a);
    gpu_b.assign(b);
    factor();
    require(by_precision<T>(cusolverDnSormqr, cusolverDnDormqr)(
                solver.handle.get(), CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 1, n, gpu_a.data(), m,
                tau.data(), gpu_b.data(), m, work.data(), size, solver.info.data()),
            "ormqr");
    const T one = 1;
    require(by_precision<T>(cublasStrsm, cublasDtrsm)(
                blas.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
                CUBLAS_DIAG_NON_UNIT, n, 1, &one, gpu_a.data(), m, gpu_b.data(), m),
            "trsm");
    x.assign(gpu_b.part(0, n));
    require(cudaDeviceSynchronize(), "cuSOLVER's least squares");
  };
}

Run cusolver_solve(const Buffer<double>& a, const Buffer<double>& b, const Buffer<double>& x,
                   bool mixed) {
  const SolverHandles solver;
  const auto n = static_cast<int>(b.size());
  const Buffer<double> gpu_a = room_for(a);
  const Buffer<double> gpu_b = room_for(b);
  const Buffer<double> gpu_x = room_for(x);
  const Buffer<std::int64_t> pivots(Where::device, n);
  int* const short_pivots = reinterpret_cast<int*>(pivots.data());
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(
      mixed ? cusolverDnDSgesv_bufferSize(solver.handle.get(), n, 1, gpu_a.data(), n, short_pivots,
                                          gpu_b.data(), n, gpu_x.data(), n, nullptr, &device_bytes)
            : cusolverDnXgetrf_bufferSize(solver.handle.get(), solver.parameters.get(), n, n,
                                          CUDA_R_64F, gpu_a.data(), n, CUDA_R_64F, &device_bytes,
                                          &host_bytes),
      "cuSOLVER's bufferSize");
  const Buffer<char> on_device = workspace(Where::device, device_bytes);
  const Buffer<char> on_host = workspace(Where::pageable, host_bytes);
  return [=] {
    gpu_a.assign(a);
    if (mixed) {
      gpu_b.assign(b);
      int iterations = 0;
      require(cusolverDnDSgesv(solver.handle.get(), n, 1, gpu_a.data(), n, short_pivots,
                               gpu_b.data(), n, gpu_x.data(), n, on_device.data(), device_bytes,
                               &iterations, solver.info.data()),
              "cusolverDnDSgesv");
    } else {
      gpu_x.assign(b);
      require(cusolverDnXgetrf(solver.handle.get(), solver.parameters.get(), n, n, CUDA_R_64F,
                               gpu_a.data(), n, pivots.data(), CUDA_R_64F, on_device.data(),
                               device_bytes, on_host.data(), host_bytes, solver.info.data()),
              "cusolverDnXgetrf");
      require(cusolverDnXgetrs(solver.handle.get(), solver.parameters.get(), CUBLAS_OP_N, n, 1,
                               CUDA_R_64F, gpu_a.data(), n, pivots.data(), CUDA_R_64F, gpu_x.data(),
                               n, solver.info.data()),
              "cusolverDnXgetrs");
    }
    x.assign(gpu_x);
    require(cudaDeviceSynchronize(), "cuSOLVER's solve");
  };
}

template decltype(cusolver_qr<float>) cusolver_qr<float>;
template decltype(cusolver_qr<double>) cusolver_qr<double>;
template decltype(cusolver_least_squares<float>) cusolver_least_squares<float>;
template decltype(cusolver_least_squares<double>) cusolver_least_squares<double>;
template decltype(cusolver<float>) cusolver<float>;
template decltype(cusolver<double>) cusolver<double>;
template decltype(cusolver_cholesky<float>) cusolver_cholesky<float>;
template decltype(cusolver_cholesky<double>) cusolver_cholesky<double>;

}  // namespace starling::bench
