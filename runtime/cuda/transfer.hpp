// One tile on its way across the bus.
#pragma once

#include "runtime/cuda/cuda_check.hpp"
#include "runtime/cuda/staging.hpp"
#include "runtime/memory/tile.hpp"

namespace starling::runtime {

class Transfer : Immovable {
 public:
  struct Ends {
    Bytes host;
    MemoryKind host_kind;
    Bytes gpu;
    int device;
    bool to_gpu;
    /// Some rows of a tile, whose speed says little of whole tiles.
    bool is_partial = false;
  };

  /// Starts the copy: on `stream` where the GPU can reach the host memory, and staged otherwise.
  Transfer(TileData& tile, const Ends& ends, cudaStream_t stream) noexcept;

  /// On the first true, the copy has been timed and booked, or the tile marked as failed.
  bool has_ended() noexcept;

 private:
  bool start_directly(cudaStream_t stream);
  [[nodiscard]] double ended_at() const noexcept;

  TileData& tile_;
  Ends ends_;
  Event start_;
  Event end_;
  StagedCopy staged_;
};

}  // namespace starling::runtime
