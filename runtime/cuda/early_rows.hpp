// The top rows of a tile, sent home while tasks on a GPU still change the rows below them.
#pragma once

#include <list>
#include <mutex>

#include "runtime/cuda/transfer.hpp"

namespace starling::runtime {

/// The GPU's copy has changed since it came, so StarPU copies it out before it frees it. That copy
/// must not end before `have_arrived`. Thread-safe.
class EarlyRows : Immovable {
 public:
  /// Sends the first `height` bytes of each column, as far as they have not gone yet. No running
  /// task may write them, and no task may ever change them again.
  void send(TileData& tile, const Bytes& gpu, Index height, int device, cudaStream_t stream);

  /// The bytes at the top of each column that a copy home can leave out.
  [[nodiscard]] Index height() const;
  bool have_arrived();

 private:
  void drop_ended();

  mutable std::mutex mutex_;
  Index height_ = 0;
  std::list<Transfer> transfers_;
};

}  // namespace starling::runtime
