#include <algorithm>
#include <atomic>

#include "bindings/c/translate.hpp"

namespace sl = starling;

namespace {

// Never stopped at exit, like a runtime that a call has started.
std::atomic<sl::Runtime*> started = nullptr;

}  // namespace

const char* starling_version() { return sl::version(); }

starling_status starling_start(int64_t cpu_workers, int64_t gpus, const char* scheduler) {
  return sl::c::guarded([&] {
    try {
      started = new sl::Runtime({.cpu_workers = cpu_workers, .gpus = gpus, .scheduler = scheduler});
    } catch (const sl::ArgumentError&) {
      if (cpu_workers >= 0 || gpus >= 0 || scheduler != nullptr) throw;
      sl::system_info();  // Throws the same, unless the cause was that the runtime runs already.
    }
  });
}

starling_status starling_stop() {
  return sl::c::guarded([] {
    const std::unique_ptr<sl::Runtime> runtime(started.exchange(nullptr));
    sl::wait();
  });
}

starling_status starling_wait() {
  return sl::c::guarded([] { sl::wait(); });
}

starling_status starling_release_gpu_memory() {
  return sl::c::guarded([] { sl::release_gpu_memory(); });
}

starling_status starling_workers(int64_t* cpu_workers, int64_t* gpus) {
  return sl::c::guarded([&] {
    const sl::SystemInfo& machine = sl::system_info();
    if (cpu_workers != nullptr) *cpu_workers = machine.cpu_workers;
    if (gpus != nullptr) {
      *gpus = std::ranges::count_if(machine.gpus, [](const auto& gpu) { return gpu.workers > 0; });
    }
  });
}

struct starling_trace {
  sl::Trace trace;
};

starling_status starling_start_trace(starling_trace** trace) {
  return sl::c::guarded([&] {
    starling_trace*& result = sl::c::required("trace", trace);
    result = new starling_trace;
  });
}

starling_status starling_save_trace(const starling_trace* trace, const char* path) {
  return sl::c::guarded(
      [&] { sl::c::required("trace", trace).trace.save(&sl::c::required("path", path)); });
}

void starling_free_trace(starling_trace* trace) { delete trace; }

void* starling_allocate_pinned(size_t bytes) {
  void* memory = nullptr;
  sl::c::guarded([&] { memory = sl::allocate_pinned(bytes); });
  return memory;
}

void starling_free_pinned(void* memory, size_t bytes) {
  if (memory != nullptr) sl::free_pinned(memory, bytes);
}

starling_status starling_expected_seconds(int64_t routine, int64_t type, int64_t m, int64_t n,
                                          int64_t k, double* seconds) {
  return sl::c::guarded("type", type, [&]<class T>(T) {
    sl::c::required("seconds", seconds) =
        sl::expected_seconds<T>(static_cast<sl::Routine>(routine), m, n, k);
  });
}
