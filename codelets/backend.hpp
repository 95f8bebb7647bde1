// What the runtime asks of the codelets when it starts.
#pragma once

#include "runtime/engine.hpp"

namespace starling::codelets {

runtime::Backend backend();

}  // namespace starling::codelets
