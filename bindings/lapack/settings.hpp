// The drop-in's environment variables.
#pragma once

#include <starling/types.hpp>

namespace starling::lapack {

struct Settings {
  Index offload_min = -1;  ///< Negative: the models decide.
  Index tile = 0;
  Index verbose = 0;
  bool summary = false;
};

/// Read at the first call. A bad value is reported and ignored.
const Settings& settings();

}  // namespace starling::lapack
