// Samples in the text format of StarPU's history models, which StarPU's own tools can show.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "perfmodels/calibration.hpp"

namespace starling::perfmodels {

/// The text of a model for each codelet and precision, by symbol, such as "starling_d_gemm".
std::map<std::string, std::string> history_models(const Calibration& calibration);

/// Where StarPU looks for a model on this host, relative to `STARPU_PERF_MODEL_DIR`.
std::filesystem::path history_path(const std::string& symbol);

}  // namespace starling::perfmodels
