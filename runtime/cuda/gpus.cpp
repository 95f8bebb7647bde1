#include "runtime/cuda/gpus.hpp"

#include <fmt/format.h>
#include <starpu_config.h>

#include <algorithm>

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/cuda_driver.hpp"
#include "runtime/cuda/kernel_probe.hpp"

namespace starling::runtime {
namespace {

std::string dotted(int cuda_version) {
  return fmt::format("{}.{}", cuda_version / 1000, cuda_version % 1000 / 10);
}

std::string why_no_devices(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0 || status == cudaErrorStubLibrary) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}",
                       dotted(driver), dotted(CUDART_VERSION));
  }
  return cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
}

// From the card's data sheet, so that the prior needs no run and is the same every time.
perfmodels::Peak peak_of(int device, int capability) {
  const auto attribute = [device](cudaDeviceAttr which, int otherwise) {
    int value = 0;
    const bool known = succeeded(cudaDeviceGetAttribute(&value, which, device)) && value > 0;
    return static_cast<double>(known ? value : otherwise);
  };
  const double lanes = capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
  const double single = 2 * lanes * attribute(cudaDevAttrMultiProcessorCount, 40) * 1e3 *
                        attribute(cudaDevAttrClockRate, 1'500'000);
  const double tensor_cores = capability == 80 || capability == 90 ? 2 : 1;
  const double memory = 2e3 * attribute(cudaDevAttrMemoryClockRate, 5'000'000) *
                        attribute(cudaDevAttrGlobalMemoryBusWidth, 256) / 8;
  // For each flop in single precision. After Hopper, this is the rate of the `mma` instruction.
  const double int8 = capability < 75 ? 0 : tensor_cores == 2 ? 32 : capability == 75 ? 16 : 8;
  return {.single_flops = single,
          .double_flops =
              tensor_cores * single / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, 32),
          .bytes_per_second = 0.85 * memory,
          .latency = 6e-6,
          .int8_operations = int8 * single};
}

// StarPU indexes arrays of that length by CUDA's number.
std::string why_out_of_reach() {
  return fmt::format(
      "StarPU takes only GPUs numbered below {}; renumber it with "
      "CUDA_VISIBLE_DEVICES",
      STARPU_MAXCUDADEVS);
}

Gpu describe(int device) {
  Gpu gpu{.info = {.device = device, .unused_why = "not asked for"}};
  if (device >= STARPU_MAXCUDADEVS) gpu.info.unused_why = why_out_of_reach();
  cudaDeviceProp properties{};
  if (!succeeded(cudaGetDeviceProperties(&properties, device))) return gpu;
  gpu.info.name = properties.name;
  gpu.info.compute_capability = 10 * properties.major + properties.minor;
  gpu.info.memory_bytes = static_cast<Index>(properties.totalGlobalMem);
  gpu.info.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID,
                                     properties.pciBusID, properties.pciDeviceID);
  gpu.peak = peak_of(device, gpu.info.compute_capability);
  int concurrent = 0;
  succeeded(cudaDeviceGetAttribute(&concurrent, cudaDevAttrConcurrentManagedAccess, device));
  gpu.shares_managed_memory = concurrent != 0;
  return gpu;
}

// Empty if the GPU can be used.
std::string try_out(Gpu& gpu) {
  // Enough to start. Each call looks for its own room.
  constexpr std::size_t least_free_bytes = std::size_t{32} << 20;
  std::size_t free = 0;
  std::size_t total = 0;
  cudaError_t status = cudaSetDevice(gpu.info.device);
  // The first shows a kernel's earlier fault, on which StarPU would abort.
  if (status == cudaSuccess) status = cudaStreamQuery(cudaStreamPerThread);
  if (status == cudaSuccess) status = cudaMemGetInfo(&free, &total);
  if (!succeeded(status)) return cudaGetErrorString(status);
  if (!has_kernels_for_current_device()) {
    return fmt::format("this build has no code for compute capability {}.{}",
                       gpu.info.compute_capability / 10, gpu.info.compute_capability % 10);
  }
  if (free < least_free_bytes) return fmt::format("only {} MiB of its memory are free", free >> 20);
  gpu.free_bytes = static_cast<Index>(total);
  gpu.is_nearly_full = free < std::size_t{768} << 20;
  return {};
}

template <class Query>
std::string version_from(Query query) {
  int major = 0;
  int minor = 0;
  int patch = 0;
  query(MAJOR_VERSION, &major);
  query(MINOR_VERSION, &minor);
  query(PATCH_LEVEL, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

}  // namespace

GpuSurvey survey_gpus(Index wanted, const std::vector<int>& order, const Partition& share) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (!succeeded(status) || count == 0) return {.none_why = why_no_devices(status)};

  const RelaxedCapture relaxed;
  GpuSurvey survey{.none_why = "none was asked for"};
  for (int device = 0; device < count; ++device) survey.gpus.push_back(describe(device));
  const std::vector<int> offered =
      order.empty() ? Partition{}.of(std::min(count, STARPU_MAXCUDADEVS)) : order;
  // One full GPU would keep calls on host arrays off all of them. It serves if it was named, or if
  // none has room.
  std::vector<int> nearly_full;
  for (const int place : share.of(std::ssize(offered))) {
    const int device = offered[place];
    if (std::ssize(survey.chosen) >= wanted) break;
    if (device >= count) {
      throw ArgumentError(
          fmt::format("GPU {} was asked for, but CUDA sees only {}", device, count));
    }
    if (device >= STARPU_MAXCUDADEVS) {
      throw ArgumentError(fmt::format("GPU {} was asked for, but {}", device, why_out_of_reach()));
    }
    Gpu& gpu = survey.gpus[device];
    if (gpu.free_bytes > 0) continue;
    gpu.info.unused_why = try_out(gpu);
    if (gpu.info.unused_why.empty()) {
      (gpu.is_nearly_full && order.empty() ? nearly_full : survey.chosen).push_back(device);
      gpu.ranks = share.crowd(std::ssize(offered));
      gpu.free_bytes /= gpu.ranks;
    } else {
      survey.none_why = gpu.info.name + ": " + gpu.info.unused_why;
    }
  }
  const bool none_has_room = survey.chosen.empty();
  for (const int device : nearly_full) {
    if (none_has_room && std::ssize(survey.chosen) < wanted) {
      survey.chosen.push_back(device);
    } else {
      survey.gpus[device].info.unused_why = "it was nearly full; STARPU_WORKERS_CUDAID can name it";
    }
  }
  if (!survey.chosen.empty()) survey.none_why.clear();
  return survey;
}

std::vector<LibraryInfo> cuda_libraries() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return {{"CUDA", dotted(CUDART_VERSION)},
          {"CUDA driver", driver == 0 ? "none" : dotted(driver)},
          {"cuBLAS", version_from(cublasGetProperty)},
          {"cuSOLVER", version_from(cusolverGetProperty)},
          {"cuSPARSE", version_from(cusparseGetProperty)}};
}

}  // namespace starling::runtime
