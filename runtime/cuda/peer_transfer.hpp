// One tile on its way from one GPU to another.
#pragma once

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/memory/tile.hpp"

namespace starling::runtime {

class PeerTransfer : Immovable {
 public:
  struct End {
    Bytes bytes;
    int device;
  };

  /// Starts the copy on `stream`, which belongs to the target's GPU.
  PeerTransfer(TileData& tile, const End& source, const End& target, cudaStream_t stream) noexcept;

  /// On the first true, the copy has been booked, or the tile marked as failed.
  bool has_ended() noexcept;

 private:
  /// With the exception that is being handled.
  void fail() noexcept;

  TileData& tile_;
  End target_;
  Event end_;
};

}  // namespace starling::runtime
