#include <cublasXt.h>
#include <cublas_v2.h>

#include "bench/vendor.hpp"

namespace starling::bench {

template <class T>
std::vector<Contender> cublas_xt(Index n, const Buffer<T>& a, const Buffer<T>& b,
                                 const Buffer<T>& c) {
  const auto handle = make_handle<cublasXtHandle_t>(cublasXtCreate, cublasXtDestroy);
  std::vector<int> devices;
  for (const GpuInfo& gpu : system_info().gpus) {
    if (gpu.workers > 0) devices.push_back(gpu.device);
  }
  require(cublasXtDeviceSelect(handle.get(), static_cast<int>(devices.size()), devices.data()),
          "cublasXtDeviceSelect");

  std::vector<Contender> contenders;
  for (Index parts = 1; parts <= 8; parts *= 2) {
    const int block = static_cast<int>((n + parts - 1) / parts);
    if (block > 16384 || (block < 2048 && parts > 1)) continue;
    contenders.push_back({"cuBLASXt, best block: " + std::to_string(block), [=] {
                            const T one = 1;
                            require(cublasXtSetBlockDim(handle.get(), block),
                                    "cublasXtSetBlockDim");
                            require(by_precision<T>(cublasXtSgemm, cublasXtDgemm)(
                                        handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one,
                                        a.data(), n, b.data(), n, &one, c.data(), n),
                                    "cublasXtgemm");
                          }});
  }
  return contenders;
}

template <class T>
Contender cublas(Index n, const Buffer<T>& a, const Buffer<T>& b, const Buffer<T>& c) {
  const auto handle = make_handle<cublasHandle_t>(cublasCreate, cublasDestroy);
  const auto run = [=, size = static_cast<int>(n), gpu_a = room_for(a), gpu_b = room_for(b),
                    gpu_c = room_for(c)] {
    const T one = 1;
    gpu_a.assign(a);
    gpu_b.assign(b);
    gpu_c.assign(c);
    require(by_precision<T>(cublasSgemm, cublasDgemm)(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, size,
                                                      size, size, &one, gpu_a.data(), size,
                                                      gpu_b.data(), size, &one, gpu_c.data(), size),
            "cublasgemm");
    c.assign(gpu_c);
    require(cudaDeviceSynchronize(), "cublasgemm");
  };
  return {c.where() == Where::device ? "cuBLAS, resident" : "copy + cuBLAS + copy", run};
}

template decltype(cublas_xt<float>) cublas_xt<float>;
template decltype(cublas_xt<double>) cublas_xt<double>;
template decltype(cublas<float>) cublas<float>;
template decltype(cublas<double>) cublas<double>;

}  // namespace starling::bench
