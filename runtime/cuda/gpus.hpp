// Finds the GPUs that can run our code. StarPU would exit on a busy one, so this comes first.
#pragma once

#include <string>
#include <vector>

#include <starling/runtime.hpp>

#include "perfmodels/prior.hpp"
#include "runtime/partition.hpp"

namespace starling::runtime {

struct Gpu {
  GpuInfo info;
  Index free_bytes = 0;  ///< The most that can ever be, for this rank.
  Index ranks = 1;       ///< That use it.
  bool is_nearly_full = false;
  /// Whether the host may touch managed memory while a kernel runs. Not so on WSL2.
  bool shares_managed_memory = true;
  perfmodels::Peak peak;
};

struct GpuSurvey {
  std::vector<Gpu> gpus;
  std::vector<int> chosen;  ///< CUDA's numbers, which index `gpus`.
  std::string none_why;
};

/// Chooses up to `wanted` GPUs, trying those in `order`, or all if that is empty, as far as
/// they are this rank's share. Makes a context on those it tries, and changes the calling thread's
/// device.
GpuSurvey survey_gpus(Index wanted, const std::vector<int>& order, const Partition& share);

std::vector<LibraryInfo> cuda_libraries();

}  // namespace starling::runtime
