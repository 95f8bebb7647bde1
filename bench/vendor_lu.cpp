#include <cusolverDn.h>

#include "bench/vendor.hpp"

namespace starling::bench {

template <class T>
Run cusolver(Index n, const Buffer<T>& a, std::vector<int>& pivots) {
  const auto handle = make_handle<cusolverDnHandle_t>(cusolverDnCreate, cusolverDnDestroy);
  const auto parameters =
      make_handle<cusolverDnParams_t>(cusolverDnCreateParams, cusolverDnDestroyParams);
  const Buffer<T> gpu_a = room_for(a);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  require(cusolverDnXgetrf_bufferSize(handle.get(), parameters.get(), n, n, cuda_type<T>,
                                      gpu_a.data(), n, cuda_type<T>, &device_bytes, &host_bytes),
          "cusolverDnXgetrf_bufferSize");
  const Buffer<char> on_device(Where::device, static_cast<Index>(device_bytes) + 1);
  const Buffer<char> on_host(Where::pageable, static_cast<Index>(host_bytes) + 1);
  const Buffer<std::int64_t> gpu_pivots(Where::device, n);
  const Buffer<std::int64_t> host_pivots(Where::pinned, n);
  const Buffer<int> info(Where::device, 1);

  return [=, &pivots] {
    gpu_a.assign(a);
    require(cusolverDnXgetrf(handle.get(), parameters.get(), n, n, cuda_type<T>, gpu_a.data(), n,
                             gpu_pivots.data(), cuda_type<T>, on_device.data(), device_bytes,
                             on_host.data(), host_bytes, info.data()),
            "cusolverDnXgetrf");
    a.assign(gpu_a);
    host_pivots.assign(gpu_pivots);
    std::transform(host_pivots.data(), host_pivots.data() + n, pivots.begin(),
                   [](std::int64_t row) { return static_cast<int>(row); });
  };
}

template decltype(cusolver<float>) cusolver<float>;
template decltype(cusolver<double>) cusolver<double>;

}  // namespace starling::bench
