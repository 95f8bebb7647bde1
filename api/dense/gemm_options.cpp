#include "api/dense/gemm_options.hpp"

#include <fmt/format.h>

#include <bit>

namespace starling::api {
namespace {

constexpr Name gpus_option{"gemm", "options.gpus"};
constexpr Name share_option{"gemm", "options.cpu_share"};

}  // namespace

GemmOptions checked_gemm_options(const GemmOptions& given, char precision) {
  const GemmOptions options = understood("gemm", given);
  if (!(options.cpu_share <= 1)) {
    share_option.refuse(fmt::format("is {}, and must be at most 1", options.cpu_share));
  }
  if (options.cpu_share > 0 && options.placement == Placement::gpu) {
    share_option.refuse("asks for the CPU, which options.placement rules out");
  }
  if (options.gpus != 0 && options.placement == Placement::cpu) {
    gpus_option.refuse("asks for a GPU, which options.placement rules out");
  }
  if (options.cpu_gemm.precision != 0 && options.cpu_gemm.precision != precision) {
    Name{"gemm", "options.cpu_gemm"}.refuse(
        fmt::format("has the signature of {}gemm, and the matrices need {}gemm",
                    static_cast<char>(options.cpu_gemm.precision), precision));
  }
  return options;
}

void check_workers_for(const GemmOptions& options, const runtime::Engine& engine) {
  if (const std::uint64_t missing = options.gpus & ~engine.gpus_in_use(); missing != 0) {
    const int device = std::countr_zero(missing);
    const std::vector<GpuInfo>& seen = engine.info().gpus;
    gpus_option.refuse(fmt::format("names GPU {}, which is not in use: {}", device,
                                   seen.empty()                ? engine.info().no_gpu_why
                                   : device < std::ssize(seen) ? seen[device].unused_why
                                                               : "CUDA does not see it"));
  }
  if (options.cpu_share > 0 && !engine.allows(Processor::cpu, Placement::cpu)) {
    share_option.refuse("asks for the CPU, and the runtime has no CPU worker");
  }
}

}  // namespace starling::api
