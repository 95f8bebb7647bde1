#include "runtime/memory/pinning.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

namespace starling::runtime {
namespace {

// A range is listed from before it is pinned until after it is unpinned.
struct PinnedRanges {
  std::mutex mutex;
  std::vector<const Bytes*> ranges;

  [[nodiscard]] bool meet(const Bytes& bytes) const {
    return std::any_of(ranges.begin(), ranges.end(), [&](const Bytes* range) {
      return std::less()(range->data, bytes.data + bytes.span()) &&
             std::less()(bytes.data, range->data + range->span());
    });
  }
};

// Never destroyed, so that calls from the destructors of static objects still work.
PinnedRanges& pinned_ranges() {
  static auto& ranges = *new PinnedRanges;
  return ranges;
}

}  // namespace

Pinning::Pinning(const Bytes& bytes) : bytes_(bytes) {
  PinnedRanges& all = pinned_ranges();
  std::unique_lock lock(all.mutex);
  all.ranges.push_back(&bytes_);
  lock.unlock();
  holds_ = pin(bytes.data, bytes.span());
}

Pinning::~Pinning() {
  if (holds_) unpin(bytes_.data);
  PinnedRanges& all = pinned_ranges();
  const std::lock_guard lock(all.mutex);
  std::erase(all.ranges, &bytes_);
}

Location Pinning::locate_lasting(const Bytes& bytes) {
  PinnedRanges& all = pinned_ranges();
  const std::lock_guard lock(all.mutex);
  Location location = locate(bytes.data);
  if (location.kind == MemoryKind::pinned && all.meet(bytes)) location.kind = MemoryKind::pageable;
  return location;
}

}  // namespace starling::runtime
