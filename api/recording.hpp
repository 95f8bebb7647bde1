// What `Trace` needs of the runtime.
#pragma once

#include "api/call.hpp"
#include "runtime/recording.hpp"

namespace starling::api {

inline std::shared_ptr<runtime::Recording> start_recording() {
  return std::make_shared<runtime::Recording>(current_engine());
}

inline runtime::Timeline timeline_of(const runtime::Recording& recording) {
  return recording.timeline();
}

}  // namespace starling::api
