#include "runtime/guest.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <string_view>

namespace starling::runtime {

bool holds_loader_lock() {
  const auto look_at = [](_Unwind_Context* frame, void* found) {
    Dl_info function{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    dladdr(reinterpret_cast<void*>(_Unwind_GetIP(frame)), &function);
    const std::string_view name = function.dli_sname != nullptr ? function.dli_sname : "";
    if (name == "dlopen" || name == "dlmopen" || name == "dlclose")
      *static_cast<bool*>(found) = true;
    return _URC_NO_REASON;
  };
  bool found = false;
  _Unwind_Backtrace(look_at, &found);
  return found;
}

}  // namespace starling::runtime
