#include "bench/threaded_blas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

namespace starling::bench {

std::optional<ThreadedBlas> ThreadedBlas::for_race(const Setting& setting) {
  // Beside a GPU, it has a chance only with small arrays that lie on the host.
  const bool is_outclassed = setting.has_gpu && (setting.where == Where::device || setting.n > 512);
  if (is_outclassed || !setting.wants(name)) return std::nullopt;
  const char* const named = std::getenv("STARLING_PEER_BLAS");
  void* const library = dlopen(named != nullptr ? named : "libopenblas.so.0", RTLD_NOW);
  if (library != nullptr) return ThreadedBlas(library);
  if (named != nullptr) throw ArgumentError(fmt::format("STARLING_PEER_BLAS: {}", dlerror()));
  fmt::print(stderr, "starling: there is no peer on the cores: {}\n", dlerror());
  return std::nullopt;
}

ThreadedBlas::ThreadedBlas(void* library)
    : library_(library),
      is_wide_(std::string_view(call<const char*>("openblas_get_config")).find("USE64BITINT") !=
               std::string_view::npos) {}

// The wheels rename their symbols, so that they clash with no other BLAS.
void* ThreadedBlas::find(const char* routine) const {
  for (const char* prefix : {"", "scipy_"}) {
    for (const char* suffix : {"", "64_"}) {
      const std::string symbol = fmt::format("{}{}{}", prefix, routine, suffix);
      if (void* const address = dlsym(library_, symbol.c_str())) return address;
    }
  }
  return nullptr;
}

void ThreadedBlas::enter(Race& race, const Referee& referee, const Setting& setting,
                         const Run& run) const {
  Timing timing = referee.time({name, run});
  std::string product;
  std::string version;
  std::istringstream(call<const char*>("openblas_get_config")) >> product >> version;
  timing.note =
      fmt::format("{}, {} kernels, {} threads", version, call<const char*>("openblas_get_corename"),
                  call<int>("openblas_get_num_threads"));
  race.enter(timing, setting);
}

}  // namespace starling::bench
