// Runs one task graph on many ranks. Every rank submits every task, in the same order. A task runs
// on the rank that owns what it writes, and what it reads from others is sent there. Sender and
// receiver both see that need, so neither has to ask.
#pragma once

#include <condition_variable>
#include <deque>
#include <span>

#include "runtime/mpi/network.hpp"
#include "runtime/tasks/access.hpp"

namespace starling::runtime {

/// Stands for a failure on another rank, which has the cause.
class RemoteFailure : public Error {
 public:
  RemoteFailure() : Error("a task failed on another rank") {}
};

class TileExchange : Immovable {
 public:
  /// Submission waits while `room` bytes wait to be sent, or are copies that only earlier tasks
  /// still need.
  TileExchange(Network& network, Engine& engine, std::shared_ptr<Ledger> ledger, Index room);
  /// Waits for the messages.
  ~TileExchange();

  /// Starts the messages for a task. Returns whether it runs here, and then its uses of other
  /// ranks' tiles have become uses of their copies.
  bool route(std::span<const TypelessUse> uses, int priority);
  /// Gives every rank the whole of an owned tile, and returns the tile that holds it here.
  TileData& show_to_all(TileData& tile);
  /// Drops the copies that overlap `area`, once the tasks so far have had them.
  void drop_copies(TileData& tile, const Area& area);

  [[nodiscard]] bool is_here(const TileData& tile) const {
    return tile.owner.rank == Owner::each || tile.owner.rank == network_.rank();
  }

 private:
  [[nodiscard]] static int rank_for(std::span<const TypelessUse> uses);
  /// Null unless this is rank `to`.
  const RemoteCopy* supply(TileData& tile, const Area& area, int to, int priority);
  void move(TileData& tile, int to, int priority);

  std::shared_ptr<Parcel> pack(TileData& tile, const Area& area);
  void send(const std::shared_ptr<Parcel>& parcel, int to, int priority);
  void receive(TileData& tile, std::shared_ptr<std::byte> buffer, int from, int priority);

  Network& network_;
  Engine& engine_;
  std::shared_ptr<Ledger> ledger_;
  Index room_;
  std::vector<Index> sent_to_;
  std::vector<Index> received_from_;

  std::deque<std::shared_ptr<TileData>> dropped_;
  Index dropped_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable parcel_left_;
  Index parcel_bytes_ = 0;
};

}  // namespace starling::runtime
