// What both `calibrate` and `models` say of the performance models.
#pragma once

#include <starling/tuning.hpp>

#include "tools/output.hpp"

namespace starling::tools {

/// An error of exactly 0 means that no prediction has been checked.
inline bool has_error(const ModelInfo& model) { return model.error > 0; }

/// The store, the median of the models' errors and the crossovers.
void add_overview(Summary& summary, const ModelsInfo& info);

}  // namespace starling::tools
