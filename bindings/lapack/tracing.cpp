#include "bindings/lapack/tracing.hpp"

#include <unistd.h>

#include <cerrno>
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

const char* wanted_name() {
  const char* const name = std::getenv("STARLING_TRACE");
  return name != nullptr && *name != '\0' ? name : nullptr;
}

// A program's children inherit the variable, so each process makes a file that did not exist.
std::filesystem::path claim(const std::filesystem::path& wanted) {
  std::filesystem::path path = wanted;
  for (int number = 2;; ++number) {
    if (std::FILE* const file = std::fopen(path.c_str(), "wx")) return std::fclose(file), path;
    if (errno != EEXIST) return {};
    path = wanted;
    path.replace_extension(std::to_string(number) + wanted.extension().string());
  }
}

void save_trace() {
  if (tracing->process != getpid()) return;
  const std::filesystem::path path = claim(tracing->path);
  if (path.empty()) return std::perror(("starling: " + tracing->path.string()).c_str());
  if (tracing->starling.save_trace(tracing->trace, path.c_str()) == STARLING_SUCCESS) {
    std::fprintf(stderr, "starling: the trace is in %s\n", path.c_str());
  } else {
    std::remove(path.c_str());
    std::fprintf(stderr, "starling: %s\n", tracing->starling.last_error());
  }
}

}  // namespace

void start_trace(const Library& starling) {
  if (wanted_name() == nullptr) return;
  std::error_code unused;  // Without a working folder, saving reports the failure.
  tracing = new Tracing{starling, std::filesystem::absolute(wanted_name(), unused)};
  // Registered after the runtime's own handler, so it runs while the workers still do.
  if (starling.start_trace(&tracing->trace) == STARLING_SUCCESS) std::atexit(save_trace);
}

void explain_missing_trace() {
  if (wanted_name() != nullptr && tracing == nullptr)
    std::fputs("starling: no call was offloaded, so there is no trace\n", stderr);
}

}  // namespace starling::lapack
