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

template <class T>
void copy_lower_triangle(Index n, const Buffer<T>& source, const Buffer<T>& target) {
  constexpr Index width = 512;
  for (Index j = 0; j < n; j += width) {
    require(cudaMemcpy2DAsync(target.data() + j * (n + 1), n * sizeof(T),
                              source.data() + j * (n + 1), n * sizeof(T), (n - j) * sizeof(T),
                              std::min(width, n - j), cudaMemcpyDefault),
            "cudaMemcpy2DAsync");
  }
}

}  // namespace

template <class T>
Run cusolver(Index n, const Buffer<T>& a, Pivoting pivoting, std::vector<int>& pivots) {
  const SolverHandles solver;
  const Buffer<T> gpu_a = room_for(a);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(
      cusolverDnXgetrf_bufferSize(solver.handle.get(), solver.parameters.get(), n, n, cuda_type<T>,
                                  gpu_a.data(), n, cuda_type<T>, &device_bytes, &host_bytes),
      "cusolverDnXgetrf_bufferSize");
  const Buffer<char> on_device = workspace(Where::device, device_bytes);
  const Buffer<char> on_host = workspace(Where::pageable, host_bytes);
  const Buffer<std::int64_t> gpu_pivots(Where::device, n);
  const Buffer<std::int64_t> host_pivots(Where::pinned, n);

  const bool exchanges = pivoting == Pivoting::partial;
  std::iota(pivots.begin(), pivots.end(), 1);

  return [=, &pivots] {
    gpu_a.assign(a);
    require(cusolverDnXgetrf(solver.handle.get(), solver.parameters.get(), n, n, cuda_type<T>,
                             gpu_a.data(), n, exchanges ? gpu_pivots.data() : nullptr, cuda_type<T>,
                             on_device.data(), device_bytes, on_host.data(), host_bytes,
                             solver.info.data()),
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

template decltype(cusolver<float>) cusolver<float>;
template decltype(cusolver<double>) cusolver<double>;
template decltype(cusolver_cholesky<float>) cusolver_cholesky<float>;
template decltype(cusolver_cholesky<double>) cusolver_cholesky<double>;

}  // namespace starling::bench
