// What a call can expect of the GPUs, which it shares with its caller and with other processes.
#pragma once

#include <starling/types.hpp>

namespace starling::runtime {

/// Asking what memory is free takes tens of microseconds. Without that, only `delay` and `fault`
/// are up to date. A call that needs only a little scratch can do with an answer of the last 20 ms.
enum class Look { at_driver, at_recent_memory, at_memory_too };

/// Of several GPUs, the worst.
struct GpuOutlook {
  /// The bytes of tiles that a plan may count on.
  Index capacity = 0;
  /// So little is free that the libraries might find no room for their code and workspace.
  bool is_full = false;
  /// The seconds that a CUDA call waits for the driver, where another thread keeps that busy.
  double delay = 0;
  /// CUDA's words for the kernel's fault that has ended the context, or null.
  const char* fault = nullptr;

  /// For work that the cores could do too.
  [[nodiscard]] bool is_worth_trying(bool takes_full_gpu) const {
    return fault == nullptr && (takes_full_gpu || !is_full);
  }
};

}  // namespace starling::runtime
