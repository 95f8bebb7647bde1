#pragma once

namespace starling::runtime {

/// Whether this build holds code that the current device can run.
bool has_kernels_for_current_device();

}  // namespace starling::runtime
