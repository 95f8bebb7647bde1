#include "tools/model_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace starling::tools {
namespace {

void add_median_error(Summary& summary, const std::vector<ModelInfo>& models) {
  std::vector<double> errors;
  for (const ModelInfo& model : models) {
    if (has_error(model)) errors.push_back(model.error);
  }
  if (errors.empty()) {
    summary.set("median_error", nullptr);
    return;
  }
  std::sort(errors.begin(), errors.end());
  const double median = (errors[(errors.size() - 1) / 2] + errors[errors.size() / 2]) / 2;
  summary.set("median_error", median);
  summary.line("prediction error",
               fmt::format("{:.1f}%, the median of {} models", 100 * median, errors.size()));
}

std::string in_words(const Crossover& crossover) {
  if (crossover.size == 0) return "never";
  return crossover.operation == "cg" ? fmt::format("from {} rows", crossover.size)
                                     : fmt::format("from order {}", crossover.size);
}

void add_crossovers(Summary& summary, const std::vector<Crossover>& crossovers) {
  Json list = Json::array();
  for (const Crossover& crossover : crossovers) {
    summary.line(list.empty() ? "the GPU wins" : "",
                 fmt::format("{:<5} in {:<8} memory: {}", crossover.operation, crossover.memory,
                             in_words(crossover)));
    list.push_back({{"operation", crossover.operation},
                    {"memory", crossover.memory},
                    {"size", crossover.size}});
  }
  if (list.empty()) summary.line("crossovers", "none: they need both CPU and CUDA workers");
  summary.set("crossovers", std::move(list));
}

}  // namespace

void add_overview(Summary& summary, const ModelsInfo& info) {
  summary.set("store", info.store.string());
  summary.set("calibrated", info.calibrated);
  summary.line("store", info.store.empty() ? "none; set STARLING_HOME" : info.store.string());
  summary.line("calibrated", info.calibrated ? "yes" : "no; run `starling calibrate`");
  add_median_error(summary, info.models);
  add_crossovers(summary, info.crossovers);
}

}  // namespace starling::tools
