#include "runtime/cuda/cuda_driver.hpp"

#include <dlfcn.h>

namespace starling::runtime {
namespace {

// Linking it would keep the library from loading on a machine without a driver.
void* driver_library() {
  static void* const driver = STARLING_CUDA ? dlopen("libcuda.so.1", RTLD_LAZY) : nullptr;
  return driver;
}

template <class Argument>
class DriverCall {
 public:
  explicit DriverCall(const char* name)
      : function_(reinterpret_cast<int (*)(Argument)>(
            has_cuda_driver() ? dlsym(driver_library(), name) : nullptr)) {}

  /// True on success.
  bool operator()(Argument argument) const {
    return function_ != nullptr && function_(argument) == 0;
  }

 private:
  int (*function_)(Argument);
};

constexpr int relaxed_mode = 2;  // CU_STREAM_CAPTURE_MODE_RELAXED

int exchange_capture_mode(int mode) {
  static const DriverCall<int*> exchange("cuThreadExchangeStreamCaptureMode");
  exchange(&mode);
  return mode;
}

void* current_context_or_null() {
  static const DriverCall<void**> get("cuCtxGetCurrent");
  void* context = nullptr;
  get(&context);
  return context;
}

}  // namespace

bool has_cuda_driver() { return driver_library() != nullptr; }

RelaxedCapture::RelaxedCapture() noexcept : other_mode_(exchange_capture_mode(relaxed_mode)) {}

RelaxedCapture::~RelaxedCapture() {
  if (other_mode_ != relaxed_mode) exchange_capture_mode(other_mode_);
}

void relax_capture_for_good() { exchange_capture_mode(relaxed_mode); }

void* current_context() {
  void* const context = current_context_or_null();
  if (context == nullptr) throw Error("CUDA has no current context");
  return context;
}

bool is_current_context(void* context) { return current_context_or_null() == context; }

InContext::InContext(void* context) noexcept {
  static const DriverCall<void*> push("cuCtxPushCurrent_v2");
  pushed_ = push(context);
}

InContext::~InContext() {
  static const DriverCall<void**> pop("cuCtxPopCurrent_v2");
  void* ours = nullptr;
  if (pushed_) pop(&ours);
}

}  // namespace starling::runtime
