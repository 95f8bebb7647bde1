#include "runtime/cuda/peer_transfer.hpp"

#include <algorithm>
#include <limits>

#include "runtime/cuda/event_pool.hpp"
#include "runtime/engine.hpp"

namespace starling::runtime {
namespace {

// Only the peer calls reach another GPU's memory pool without having been granted access to it.
void copy_to_peer(const PeerTransfer::End& source, const PeerTransfer::End& target,
                  cudaStream_t stream) {
  const Bytes& from = source.bytes;
  const Bytes& to = target.bytes;
  const auto copy_run = [&](Index column, Index bytes) {
    check(cudaMemcpyPeerAsync(to.data + column * to.pitch, target.device,
                              from.data + column * from.pitch, source.device, bytes, stream));
  };
  const Index pitch = std::max(from.pitch, to.pitch);
  if (pitch == from.height || from.columns == 1) return copy_run(0, from.size());
  if (pitch > std::numeric_limits<int>::max()) {  // CUDA takes no pitch beyond 32 bits.
    for (Index j = 0; j < from.columns; ++j) copy_run(j, from.height);
    return;
  }
  const auto height = static_cast<std::size_t>(from.height);
  const auto columns = static_cast<std::size_t>(from.columns);
  const cudaMemcpy3DPeerParms block{
      .srcPtr = {from.data, static_cast<std::size_t>(from.pitch), height, columns},
      .srcDevice = source.device,
      .dstPtr = {to.data, static_cast<std::size_t>(to.pitch), height, columns},
      .dstDevice = target.device,
      .extent = {height, columns, 1}};
  check(cudaMemcpy3DPeerAsync(&block, stream));
}

}  // namespace

PeerTransfer::PeerTransfer(TileData& tile, const End& source, const End& target,
                           cudaStream_t stream) noexcept
    : tile_(tile), target_(target) {
  try {
    end_ = tile.engine().events(target.device).take();
    copy_to_peer(source, target, stream);
    check(cudaEventRecord(end_.get(), stream));
  } catch (...) {
    fail();
    succeeded(cudaStreamSynchronize(stream));  // Some columns may be under way.
  }
}

bool PeerTransfer::has_ended() noexcept {
  if (!end_) return true;
  const cudaError_t status = cudaEventQuery(end_.get());
  if (status == cudaErrorNotReady) return false;
  try {
    check(status);
    tile_.ledger()->add_peer_copy(target_.bytes.size());
    tile_.engine().events(target_.device).put_back(std::move(end_));
  } catch (...) {
    fail();
  }
  return true;
}

void PeerTransfer::fail() noexcept {
  end_.reset();
  tile_.set_failure(std::current_exception());
  tile_.engine().fail(tile_.ledger(), std::current_exception());
}

}  // namespace starling::runtime
