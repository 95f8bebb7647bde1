#include "bindings/lapack/library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <optional>

#include "bindings/lapack/settings.hpp"
#include "bindings/lapack/tracing.hpp"

namespace starling::lapack {
namespace {

std::nullopt_t give_up(const char* cause) {
  static std::atomic_flag said;
  if (settings().verbose > 0 && !said.test_and_set())
    std::fprintf(stderr, "starling: cannot offload: %s\n", cause);
  return std::nullopt;
}

std::optional<Library> load() {
  // Found through our own run path, which is the folder that we lie in.
  void* const handle = dlopen(STARLING_SONAME, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return give_up(dlerror());
  Library loaded{};
#define LOOK_UP(name)                                                                      \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(dlsym(handle, "starling_" #name)); \
  if (loaded.name == nullptr) return give_up(dlerror());
  STARLING_FOR_EACH_FUNCTION(LOOK_UP)
#undef LOOK_UP
  return loaded;
}

// Were we to start its StarPU, the program's own tasks would find the workers asleep.
bool program_has_yet_to_start_starpu() {
  const auto is_running = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "starpu_is_initialized"));
  return is_running != nullptr && is_running() == 0 &&
         dlsym(RTLD_DEFAULT, "starling_version") == nullptr;
}

}  // namespace

const Library* library() {
  static std::atomic<const Library*> started = nullptr;
  static std::atomic<bool> has_failed = false;
  if (started != nullptr || has_failed || program_has_yet_to_start_starpu()) return started;

  // A child that was forked during the start would wait for a thread that it does not have.
  static std::atomic<pid_t> starter = 0;
  pid_t first = 0;
  if (!starter.compare_exchange_strong(first, getpid()) && first != getpid()) return nullptr;

  static const std::optional<Library> loaded = load();
  const starling_status status = loaded ? loaded->workers(nullptr, nullptr) : STARLING_FAILURE;
  if (status == STARLING_SUCCESS) {
    static std::atomic_flag is_tracing;
    if (!is_tracing.test_and_set()) start_trace(*loaded);
    return started = &*loaded;
  }
  if (loaded) give_up(loaded->last_error());
  has_failed = status != STARLING_BAD_ARGUMENT;  // A call from a StarPU task is refused, for one.
  return nullptr;
}

}  // namespace starling::lapack
