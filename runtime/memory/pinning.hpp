// Pins the caller's pageable memory for the length of one call.
#pragma once

#include "runtime/memory/memory.hpp"

namespace starling::runtime {

/// No copy from or to the memory may be in flight when this goes.
class Pinning : Immovable {
 public:
  /// Does nothing if the system refuses, or if some of the memory is pinned already.
  explicit Pinning(const Bytes& bytes);
  ~Pinning();

  [[nodiscard]] bool holds() const { return holds_; }

  /// As `locate`, but what another call has pinned counts as pageable: that call may end first.
  /// The device stays, since the memory may be the caller's own pinned memory after all.
  static Location locate_lasting(const Bytes& bytes);

 private:
  Bytes bytes_;
  bool holds_;
};

}  // namespace starling::runtime
