// What the runtime asks of the codelets when it starts.
#pragma once

#include "runtime/engine.hpp"

namespace starling::codelets {

/// Throws `Error` if the BLAS has no room to work in.
runtime::Backend backend();

}  // namespace starling::codelets
