// The limits that control groups and `ulimit` put on this process.
#pragma once

#include <string>

#include <starling/types.hpp>

namespace starling::runtime {

/// Where the kernel describes them; tests name a tree of their own.
struct ControlGroups {
  std::string membership = "/proc/self/cgroup";
  std::string root = "/sys/fs/cgroup";
};

/// The CPU quota in cores, or infinity.
double core_limit(const ControlGroups& groups = {});

/// In bytes: the least of the host's memory, the group's limit and the address space's. Linux
/// grants more than it has and then kills the process, so a failed allocation cannot be relied on.
Index memory_limit(const ControlGroups& groups = {});

/// The bytes that `ulimit -v` and `ulimit -d` still let the process map, or infinity.
double room_under_ulimit() noexcept;

/// Throws unless `ulimit` leaves room for that many more threads, and for StarPU's small
/// allocations. StarPU aborts when it is refused either.
void require_room(Index threads);

/// Throws unless the system grants that many more threads at once, which `ulimit -u` and a
/// container's limit on processes may not. It finds out by starting them.
void require_threads(Index count);

}  // namespace starling::runtime
