// Tells early in LU that refinement will not converge from factors in single precision.
//
// Refinement fails when many singular values are small, and the pivots follow the singular values
// down. This is only a forecast: a wrong one costs time, and never accuracy.
#pragma once

#include <span>

#include "codelets/lu/pivot.hpp"

namespace starling::algorithms {

/// How many of a matrix's n pivots a forecast needs, or n if they would be too few to trust.
Index pivots_for_forecast(Index n);

/// Whether the `first` pivots of an equilibrated matrix of order n fall steadily, and too
/// fast. Updates `on_tensor_cores` are less accurate, and bear less of a fall.
bool pivots_decay_too_fast(std::span<const codelets::Pivot> first, Index n, bool on_tensor_cores);

}  // namespace starling::algorithms
