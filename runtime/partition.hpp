// How ranks share out the cores and GPUs of a node, and tasks the GPUs of a rank.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "runtime/basics.hpp"

namespace starling::runtime {

/// One of `count` ranks that all see the same things.
struct Partition {
  Index index = 0;
  Index count = 1;

  /// An even run of the things. Where the ranks are more, neighbours have one in common.
  [[nodiscard]] std::vector<int> of(Index things) const {
    std::vector<int> mine;
    const Index first = index * things / count;
    const Index end = std::min(std::max((index + 1) * things / count, first + 1), things);
    for (Index each = first; each < end; ++each) mine.push_back(static_cast<int>(each));
    return mine;
  }
  /// The most ranks that one of the things serves.
  [[nodiscard]] Index crowd(Index things) const { return divide_up(count, things); }
};

struct NodePartition {
  Partition cores;
  Partition gpus;
  Index ranks = 1;  ///< On the node, which share its CPU quota.
};

/// The one of `devices`, a bit for each, that serves this locality group; all of them for a
/// negative one.
constexpr std::uint64_t device_for(std::uint64_t devices, Index group) {
  if (group < 0 || devices == 0) return devices;
  for (Index before = group % std::popcount(devices); before > 0; --before) devices &= devices - 1;
  return std::uint64_t{1} << std::countr_zero(devices);
}

}  // namespace starling::runtime
