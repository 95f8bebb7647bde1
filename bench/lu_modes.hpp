// `starling bench lu --modes`: LU's automatic mode against each forced one, over sizes.
#pragma once

#include <nlohmann/json.hpp>

#include "bench/race.hpp"

namespace starling::bench {

/// Doubles the order from 256 up to `setting.n`. With a `setting.repeat` of 0, short calls are
/// repeated more often. Returns the command's JSON object, whose key `right` says whether every
/// check passed.
template <class T>
nlohmann::json sweep_lu_modes(Setting setting, bool prints);

}  // namespace starling::bench
