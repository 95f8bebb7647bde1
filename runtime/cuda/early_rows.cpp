#include "runtime/cuda/early_rows.hpp"

namespace starling::runtime {

void EarlyRows::send(TileData& tile, const Bytes& gpu, Index height, int device,
                     cudaStream_t stream) {
  const std::lock_guard lock(mutex_);
  drop_ended();
  if (height - height_ < least_early_bytes) return;
  const Transfer::Ends ends{tile.home().rows(height_, height),
                            tile.location().kind,
                            gpu.rows(height_, height),
                            device,
                            false,
                            true};
  transfers_.emplace_back(tile, ends, stream);
  height_ = height;
}

Index EarlyRows::height() const {
  const std::lock_guard lock(mutex_);
  return height_;
}

bool EarlyRows::have_arrived() {
  const std::lock_guard lock(mutex_);
  drop_ended();
  return transfers_.empty();
}

void EarlyRows::drop_ended() {
  while (!transfers_.empty() && transfers_.front().has_ended()) transfers_.pop_front();
}

}  // namespace starling::runtime
