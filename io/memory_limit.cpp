#include "io/memory_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace starling::io {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

// A group is bound by each of its ancestors. A missing file, or the word "max", sets no limit.
double group_limit(const std::filesystem::path& root, std::filesystem::path group,
                   const char* file) {
  double limit = unlimited;
  for (;; group = group.parent_path()) {
    if (std::uint64_t bytes = 0; std::ifstream(root / group.relative_path() / file) >> bytes) {
      limit = std::min(limit, static_cast<double>(bytes));
    }
    if (!group.has_relative_path()) return limit;
  }
}

}  // namespace

double memory_limit() {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    limit = std::min(limit, static_cast<double>(space.rlim_cur));
  }

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(std::min(line.find('/'), line.size()));
    if (line.starts_with("0::")) {
      limit = std::min(limit, group_limit("/sys/fs/cgroup", group, "memory.max"));
    } else if (line.find(":memory:") != std::string::npos) {
      limit = std::min(limit, group_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

}  // namespace starling::io
