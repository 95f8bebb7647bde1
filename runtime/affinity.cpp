#include "runtime/affinity.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string>

namespace starling::runtime {
namespace {

// Linux's limit. It refuses to fill a mask that is too short for the host, as one `cpu_set_t` is
// beyond 1024 CPUs.
constexpr int most_cpus = 8192;
using CpuMask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;

std::vector<int> cpus_of(pid_t thread) {
  CpuMask mask{};
  sched_getaffinity(thread, sizeof mask, mask.data());
  std::vector<int> cpus;
  const std::size_t count = CPU_COUNT_S(sizeof mask, mask.data());
  for (int cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

/// None unless that library is an OpenMP runtime, or uses one.
std::vector<Affinity> openmp_places(const std::string& path) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD),
                                                      dlclose);
  if (!library) return {};
  const auto count = reinterpret_cast<int (*)()>(dlsym(library.get(), "omp_get_num_places"));
  if (count == nullptr) return {};
  const auto size = reinterpret_cast<int (*)(int)>(dlsym(library.get(), "omp_get_place_num_procs"));
  const auto list =
      reinterpret_cast<void (*)(int, int*)>(dlsym(library.get(), "omp_get_place_proc_ids"));
  std::vector<Affinity> places;
  for (int place = 0; place < count(); ++place) {
    std::vector<int> cpus(size(place));
    list(place, cpus.data());
    places.emplace_back(std::move(cpus));
  }
  return places;
}

// Asking a runtime for its places may start it, so we ask only where one was told to bind.
bool openmp_may_bind() {
  return std::ranges::any_of(
      std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
      [](const char* variable) { return std::getenv(variable) != nullptr; });
}

}  // namespace

Affinity::Affinity(std::vector<int> cpus) : cpus_(std::move(cpus)) {
  std::sort(cpus_.begin(), cpus_.end());
  cpus_.erase(std::unique(cpus_.begin(), cpus_.end()), cpus_.end());
}

Affinity Affinity::of_this_thread() { return Affinity(cpus_of(0)); }

Affinity Affinity::of_this_process() {
  const std::array threads{cpus_of(0), cpus_of(getpid())};
  std::vector<int> all;
  const auto add = [&](const std::vector<int>& cpus) {
    all.insert(all.end(), cpus.begin(), cpus.end());
  };
  std::ranges::for_each(threads, add);
  if (!openmp_may_bind()) return Affinity(all);
  // libgomp binds the thread that loads it, so only its places still tell what the mask was. Each
  // library is asked, since Python's packages load private copies under other names.
  for (const std::string& library : loaded_libraries()) {
    const std::vector<Affinity> places = openmp_places(library);
    const auto holds_a_thread = [&](const Affinity& place) {
      return std::ranges::count(threads, place.cpus_) > 0;
    };
    if (std::ranges::none_of(places, holds_a_thread)) continue;
    for (const Affinity& place : places) add(place.cpus_);
  }
  return Affinity(all);
}

void Affinity::apply_to_this_thread() const {
  if (cpus_.empty()) return;
  CpuMask mask{};
  for (const int cpu : cpus_) CPU_SET_S(cpu, sizeof mask, mask.data());
  sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace starling::runtime
