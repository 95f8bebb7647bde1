#include "bindings/lapack/tracing.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace starling::lapack {
namespace {

struct Tracing {
  const Library& starling;
  std::filesystem::path path;
  pid_t process = getpid();
  starling_trace* trace = nullptr;
};

Tracing* tracing = nullptr;

void save_trace() {
  if (tracing->process != getpid()) return;
  std::filesystem::path& path = tracing->path;
  // A program's children inherit the variable, and must not replace each other's traces.
  if (access(path.c_str(), F_OK) == 0) {
    path.replace_extension(std::to_string(getpid()) + path.extension().string());
  }
  if (tracing->starling.save_trace(tracing->trace, path.c_str()) == STARLING_SUCCESS) {
    std::fprintf(stderr, "starling: the trace is in %s\n", path.c_str());
  } else {
    std::fprintf(stderr, "starling: %s\n", tracing->starling.last_error());
  }
}

}  // namespace

void start_trace(const Library& starling) {
  const char* const name = std::getenv("STARLING_TRACE");
  if (name == nullptr || *name == '\0') return;
  tracing = new Tracing{starling, name};
  // Registered after the runtime's own handler, so it runs while the workers still do.
  if (starling.start_trace(&tracing->trace) == STARLING_SUCCESS) std::atexit(save_trace);
}

}  // namespace starling::lapack
