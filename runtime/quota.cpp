#include "runtime/quota.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <limits>
#include <shared_mutex>
#include <vector>

#include "runtime/guest.hpp"

namespace starling::runtime {
namespace {

// The least positive value that `read` finds in the folder of our group or of an ancestor, in
// version 2 or in version 1's `controller`.
template <class Read>
double tightest(const ControlGroups& groups, const std::string& controller, Read read) {
  double limit = std::numeric_limits<double>::infinity();
  std::ifstream membership(groups.membership);
  for (std::string line; std::getline(membership, line);) {
    const std::size_t path = line.find(":/");
    const bool unified = line.starts_with("0::");
    if (path == std::string::npos || !(unified || line.find(controller) < path)) continue;
    const std::string root = unified ? groups.root : groups.root + '/' + controller;
    for (std::string group = line.substr(path + 1) + '/'; !group.empty();) {
      if (const double value = read(root + group); value > 0) limit = std::min(limit, value);
      group.pop_back();
      group.resize(group.rfind('/') + 1);
    }
  }
  return limit;
}

// 0 for a missing file, and for the word "max".
double number_in(const std::string& file, int position = 0) {
  std::ifstream stream(file);
  double value = 0;
  for (int i = 0; i <= position; ++i) {
    if (!(stream >> value)) return 0;
  }
  return value;
}

// Counted and not tried out, since a trial mapping would make other threads' allocations fail.
double room_under(decltype(RLIMIT_AS) resource) noexcept {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return std::numeric_limits<double>::infinity();
  }
  long pages = 0;
  if (std::FILE* file = std::fopen("/proc/self/statm", "re")) {  // A stream could throw.
    if (std::fscanf(file, resource == RLIMIT_AS ? "%ld" : "%*d %*d %*d %*d %*d %ld", &pages) != 1)
      pages = 0;
    std::fclose(file);
  }
  return static_cast<double>(limit.rlim_cur) - static_cast<double>(pages * getpagesize());
}

}  // namespace

double core_limit(const ControlGroups& groups) {
  return tightest(groups, "cpu", [](const std::string& folder) {
    const double time = number_in(folder + "cpu.max") + number_in(folder + "cpu.cfs_quota_us");
    const double period =
        number_in(folder + "cpu.max", 1) + number_in(folder + "cpu.cfs_period_us");
    return period > 0 ? time / period : 0;
  });
}

double room_under_ulimit() noexcept {
  return std::min(room_under(RLIMIT_AS), room_under(RLIMIT_DATA));
}

void require_room(Index threads) {
  constexpr double mebibyte = 1 << 20;
  std::size_t bytes_of_stack = 0;
  if (pthread_attr_t defaults; pthread_getattr_default_np(&defaults) == 0) {
    pthread_attr_getstacksize(&defaults, &bytes_of_stack);
    pthread_attr_destroy(&defaults);
  }
  const double stack = static_cast<double>(bytes_of_stack) / mebibyte;
  if (threads > 0 && stack < 1)
    throw Error("the runtime's threads need a `ulimit -s` of at least 1024 kB");
  const auto require = [&](auto resource, char flag, double heap) {
    const double needed = 32 + static_cast<double>(threads) * (stack + heap);
    const double room = std::max(room_under(resource) / mebibyte, 0.0);
    if (room >= needed) return;
    const std::string for_threads =
        threads > 0 ? fmt::format(" for its threads, each with a stack of {:.0f} MiB", stack) : "";
    throw Error(fmt::format("the runtime needs {:.0f} MiB more{}, and `ulimit -{}` leaves {:.0f}",
                            needed, for_threads, flag, room));
  };
  require(RLIMIT_AS, 'v', 64);  // malloc reserves that much for a thread, and writes to little.
  require(RLIMIT_DATA, 'd', 1);
}

void require_threads(Index count) {
  constexpr Index margin = 2;  // A thread still counts for a moment after it has been joined.
  const auto wait = [](void* gate) -> void* {
    const std::shared_lock passing(*static_cast<std::shared_mutex*>(gate));
    return nullptr;
  };
  const NoSignals no_signals;
  std::vector<pthread_t> threads(count + margin);
  std::shared_mutex gate;
  gate.lock();
  Index granted = 0;
  while (granted < std::ssize(threads) &&
         pthread_create(&threads[granted], nullptr, wait, &gate) == 0)
    ++granted;
  gate.unlock();
  for (Index i = 0; i < granted; ++i) pthread_join(threads[i], nullptr);
  if (granted == std::ssize(threads)) return;
  throw Error(fmt::format(
      "the runtime needs {} more threads, and the system grants {}; raise `ulimit -u` or the "
      "container's limit on processes, or lower STARPU_NCPU",
      count + margin, granted));
}

Index memory_limit(const ControlGroups& groups) {
  double limit = tightest(groups, "memory", [](const std::string& folder) {
    return number_in(folder + "memory.max") + number_in(folder + "memory.limit_in_bytes");
  });
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    limit = std::min(limit, static_cast<double>(space.rlim_cur));
  }
  const Index physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return limit < static_cast<double>(physical) ? static_cast<Index>(limit) : physical;
}

}  // namespace starling::runtime
