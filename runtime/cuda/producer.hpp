// Waits for the caller's GPU work, which may still be writing a call's arguments.
#pragma once

namespace starling::runtime {

/// Refuses a stream that is being captured.
void wait_for_stream(void* stream);

/// For all earlier work on it. See driver_watch.hpp for what keeps the driver busy.
void wait_for_device(int device, bool driver_is_busy);

}  // namespace starling::runtime
