#include <cublasXt.h>
#include <cublas_v2.h>

#include "bench/vendor.hpp"

namespace starling::bench {
namespace {

/// `routine` is cuBLAS's GEMM or cuBLASXt's, which take the same arguments.
template <class T, class Routine, class Handle>
void run_steps(Routine routine, Handle handle, const Products<T>& job) {
  for (const Product& step : job.steps) {
    const T alpha = 1;
    const T beta = step.adds ? 1 : 0;
    require(routine(handle, step.transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, step.m,
                    step.n, step.k, &alpha, job.data(step.a), step.rows_of_a(), job.data(step.b),
                    step.k, &beta, job.data(step.c), step.m),
            "gemm");
  }
}

template <class T>
void multiply_complex(cublasHandle_t handle, const Products<T>& job) {
  using Complex = decltype(by_precision<T>(cuComplex{}, cuDoubleComplex{}));
  const auto entries = [&](std::size_t array) {
    return reinterpret_cast<Complex*>(job.data(array));
  };
  const Product& step = job.steps.front();
  const Complex one{1, 0};
  require(by_precision<T>(cublasCgemm, cublasZgemm)(
              handle, CUBLAS_OP_N, CUBLAS_OP_N, step.m, step.n, step.k, &one, entries(step.a),
              step.m, entries(step.b), step.k, &one, entries(step.c), step.m),
          "gemm");
}

/// The arrays stay pinned for as long as the result lives.
template <class T>
std::vector<std::shared_ptr<void>> register_arrays(const Products<T>& job) {
  std::vector<std::shared_ptr<void>> registered;
  for (const Buffer<T>& array : job.arrays) {
    require(cudaHostRegister(array.data(), array.bytes(), cudaHostRegisterPortable),
            "cudaHostRegister");
    registered.emplace_back(array.data(), cudaHostUnregister);
  }
  return registered;
}

/// y = op(A)·x + β·y. The vectors give the shape of A, which has no gaps.
template <class T>
void gemv(cublasHandle_t handle, const Buffer<T>& a, Operation operation, const Buffer<T>& x,
          T beta, const Buffer<T>& y) {
  const bool turned = operation != Operation::none;
  const auto rows = static_cast<int>((turned ? x : y).size());
  const auto columns = static_cast<int>(a.size() / rows);
  const T one = 1;
  require(by_precision<T>(cublasSgemv, cublasDgemv)(handle, turned ? CUBLAS_OP_T : CUBLAS_OP_N,
                                                    rows, columns, &one, a.data(), rows, x.data(),
                                                    1, &beta, y.data(), 1),
          "gemv");
}

}  // namespace

cublasHandle_t referees_handle() {
  // Never destroyed, since CUDA may be gone by then.
  static const auto& handle = *new auto(make_handle<cublasHandle_t>(cublasCreate, cublasDestroy));
  return handle.get();
}

std::vector<Contender> at_each_block(const std::string& name, Index longest,
                                     const std::function<void(cublasXtHandle_t)>& job) {
  const auto handle = make_handle<cublasXtHandle_t>(cublasXtCreate, cublasXtDestroy);
  std::vector<int> devices;
  for (const GpuInfo& gpu : system_info().gpus) {
    if (gpu.workers > 0) devices.push_back(gpu.device);
  }
  require(cublasXtDeviceSelect(handle.get(), static_cast<int>(devices.size()), devices.data()),
          "cublasXtDeviceSelect");

  std::vector<Contender> contenders;
  for (Index parts = 1; parts == 1 || longest / parts >= 2048; parts *= 2) {
    const auto block = static_cast<int>((longest + parts - 1) / parts);
    if (block > 16384) continue;
    const auto run = [=] {
      require(cublasXtSetBlockDim(handle.get(), block), "cublasXtSetBlockDim");
      job(handle.get());
    };
    contenders.push_back({name + ": " + std::to_string(block), run});
  }
  return contenders;
}

template <class T>
std::vector<Contender> cublas_xt(const std::string& name, const Products<T>& job,
                                 Registering registering) {
  int longest = 0;
  for (const Product& step : job.steps) longest = std::max({longest, step.m, step.n, step.k});
  return at_each_block(name, longest, [=](cublasXtHandle_t handle) {
    std::vector<std::shared_ptr<void>> registered;
    if (registering == Registering::yes) registered = register_arrays(job);
    run_steps(by_precision<T>(cublasXtSgemm, cublasXtDgemm), handle, job);
  });
}

template <class T>
Run cublas(const Products<T>& job) {
  const auto handle = make_handle<cublasHandle_t>(cublasCreate, cublasDestroy);
  Products<T> on_gpu = job;
  for (Buffer<T>& array : on_gpu.arrays) array = room_for(array);
  return [=] {
    for (std::size_t i = 0; i < job.arrays.size(); ++i) {
      const Product* writer = job.writer_of(i);
      if (writer == nullptr || writer->adds) on_gpu.arrays[i].assign(job.arrays[i]);
    }
    if (job.steps.front().is_complex) {
      multiply_complex(handle.get(), on_gpu);
    } else {
      run_steps(by_precision<T>(cublasSgemm, cublasDgemm), handle.get(), on_gpu);
    }
    for (const Product& step : job.steps) job.arrays[step.c].assign(on_gpu.arrays[step.c]);
    require(cudaDeviceSynchronize(), "gemm");
  };
}

template <class T>
std::vector<double> times_on_gpu(const Buffer<T>& a, Operation operation,
                                 const std::vector<double>& x) {
  const Buffer<T> gpu_x = upload<T>(x);
  const Buffer<T> gpu_y(Where::device, a.size() / gpu_x.size());
  gemv<T>(referees_handle(), a, operation, gpu_x, 0, gpu_y);
  const Buffer<T> y = gpu_y.on_host();
  return {y.data(), y.data() + y.size()};
}

template <class T>
std::function<double()> projection_error_on_gpu(const Buffer<T>& y, Operation operation,
                                                const std::vector<double>& v,
                                                const std::vector<double>& expected) {
  const auto handle = make_handle<cublasHandle_t>(cublasCreate, cublasDestroy);
  const Buffer<T> gpu_v = upload<T>(v);
  const Buffer<T> gpu_expected = upload<T>(expected);
  const Buffer<T> difference(Where::device, gpu_expected.size());
  const auto norm = [handle](const Buffer<T>& x) {
    T result = 0;
    require(by_precision<T>(cublasSnrm2, cublasDnrm2)(handle.get(), static_cast<int>(x.size()),
                                                      x.data(), 1, &result),
            "nrm2");
    return double{result};
  };
  return [=, size = norm(gpu_expected)] {
    difference.assign(gpu_expected);
    gemv<T>(handle.get(), y, operation, gpu_v, -1, difference);
    return norm(difference) / size;
  };
}

template decltype(cublas_xt<float>) cublas_xt<float>;
template decltype(cublas_xt<double>) cublas_xt<double>;
template decltype(cublas<float>) cublas<float>;
template decltype(cublas<double>) cublas<double>;
template decltype(projection_error_on_gpu<float>) projection_error_on_gpu<float>;
template decltype(projection_error_on_gpu<double>) projection_error_on_gpu<double>;
template decltype(times_on_gpu<float>) times_on_gpu<float>;
template decltype(times_on_gpu<double>) times_on_gpu<double>;

}  // namespace starling::bench
