#include "runtime/mpi/tile_exchange.hpp"

#include <starpu.h>

#include <algorithm>

#include "runtime/engine.hpp"

namespace starling::runtime {

/// An area of a tile without its gaps, and one more byte that says whether the tile was spoilt. A
/// parcel lets the tile be written again while slow receivers have yet to take it.
struct Parcel {
  std::shared_ptr<std::byte> memory;
  Index size = 0;
  std::mutex mutex;
  bool is_packed = false;
  std::vector<Network::Message> waiting;
};

namespace {

// A handle takes memory too, so that a flood of short messages is throttled as well.
Index weight_of(Index bytes) { return bytes + (Index{32} << 10); }

Area whole(const TileData& tile) { return {0, 0, tile.home().height, tile.home().columns}; }

std::shared_ptr<std::byte> buffer_for(const Area& area) { return allocate_zeros(area.size() + 1); }

Bytes without_gaps(std::byte* buffer, const Area& area) {
  return {buffer, area.height, area.columns, area.height};
}

/// `step` runs on the thread that frees the tile, and so waits for no worker. It must release it.
void when_on_host(starpu_data_handle_t handle, starpu_data_access_mode mode,
                  std::function<void()> step) {
  const auto run = [](void* argument) {
    const std::unique_ptr<std::function<void()>> kept(
        static_cast<std::function<void()>*>(argument));
    (*kept)();
  };
  starpu_data_acquire_on_node_cb(handle, STARPU_MAIN_RAM, mode, run,
                                 new std::function<void()>(std::move(step)));
}

}  // namespace

TileExchange::TileExchange(Network& network, Engine& engine, std::shared_ptr<Ledger> ledger,
                           Index room)
    : network_(network),
      engine_(engine),
      ledger_(std::move(ledger)),
      room_(room),
      sent_to_(network.size()),
      received_from_(network.size()) {
  share_cores_with_network(true);
}

TileExchange::~TileExchange() {
  ledger_->wait_for_tasks(0);
  std::unique_lock lock(mutex_);
  parcel_left_.wait(lock, [&] { return parcel_bytes_ == 0; });
  share_cores_with_network(false);
}

int TileExchange::rank_for(std::span<const TypelessUse> uses) {
  int rank = Owner::each;
  for (const TypelessUse& use : uses) {
    const Owner& owner = use.access->tile->owner;
    if (owner.rank == Owner::each || use.access->mode == Mode::read) continue;
    rank = owner.rank;
    if (!owner.roams) return rank;
  }
  if (rank == Owner::each) return rank;
  Index largest = 0;
  for (const TypelessUse& use : uses) {
    const Owner& owner = use.access->tile->owner;
    if (owner.rank == Owner::each || owner.roams || use.area().size() <= largest) continue;
    largest = use.area().size();
    rank = owner.rank;
  }
  return rank;
}

bool TileExchange::route(std::span<const TypelessUse> uses, int priority) {
  const int rank = rank_for(uses);
  const int first = rank == Owner::each ? 0 : rank;
  const int last = rank == Owner::each ? network_.size() - 1 : rank;
  for (const TypelessUse& use : uses) {
    TileData& tile = *use.access->tile;
    if (tile.owner.rank == Owner::each) continue;
    if (use.access->mode != Mode::read) {
      if (tile.owner.rank != rank) move(tile, rank, priority);
      drop_copies(tile, whole(tile));
      continue;
    }
    const Area area = use.area();
    for (int to = first; to <= last; ++to) {
      if (const RemoteCopy* copy = supply(tile, area, to, priority)) {
        use.turn_to(*copy->data, copy->area);
      }
    }
  }
  return first <= network_.rank() && network_.rank() <= last;
}

TileData& TileExchange::show_to_all(TileData& tile) {
  TileData* here = &tile;
  for (int to = 0; to < network_.size(); ++to) {
    if (const RemoteCopy* copy = supply(tile, whole(tile), to, 0)) here = copy->data.get();
  }
  return *here;
}

const RemoteCopy* TileExchange::supply(TileData& tile, const Area& area, int to, int priority) {
  const int from = tile.owner.rank;
  if (from == to || (network_.rank() != from && network_.rank() != to)) return nullptr;
  std::vector<RemoteCopy>& copies = tile.owner.copies;
  std::shared_ptr<Parcel> parcel;
  for (const RemoteCopy& copy : copies) {
    if (copy.rank == to && copy.area.contains(area)) return copy.data ? &copy : nullptr;
    if (copy.area == area && !parcel) parcel = copy.parcel.lock();
  }
  if (network_.rank() == from) {
    if (!parcel) parcel = pack(tile, area);
    send(parcel, to, priority);
    copies.push_back({to, area, nullptr, parcel});
    return nullptr;
  }
  const auto buffer = buffer_for(area);
  copies.push_back(
      {to, area, std::make_shared<TileData>(without_gaps(buffer.get(), area), Location{}, buffer)});
  receive(*copies.back().data, buffer, from, priority);
  return &copies.back();
}

void TileExchange::move(TileData& tile, int to, int priority) {
  if (!tile.owner.roams) throw Error("a task writes tiles of two ranks");
  const int from = std::exchange(tile.owner.rank, to);
  if (network_.rank() == from) send(pack(tile, whole(tile)), to, priority);
  if (network_.rank() == to) receive(tile, buffer_for(whole(tile)), from, priority);
}

void TileExchange::drop_copies(TileData& tile, const Area& area) {
  const auto is_dropped = [&](const RemoteCopy& copy) { return copy.area.overlaps(area); };
  for (const RemoteCopy& copy : tile.owner.copies) {
    if (!copy.data || !is_dropped(copy)) continue;
    dropped_.push_back(copy.data);
    dropped_bytes_ += weight_of(copy.area.size());
  }
  std::erase_if(tile.owner.copies, is_dropped);
  // A tile that goes waits for its tasks. They precede this point on every rank, so they will end.
  while (dropped_bytes_ > room_) {
    dropped_bytes_ -= weight_of(dropped_.front()->home().size());
    dropped_.pop_front();
  }
}

std::shared_ptr<Parcel> TileExchange::pack(TileData& tile, const Area& area) {
  const Index weight = weight_of(area.size());
  {
    std::unique_lock lock(mutex_);
    parcel_left_.wait(lock, [&] { return parcel_bytes_ == 0 || parcel_bytes_ + weight <= room_; });
    parcel_bytes_ += weight;
  }
  const auto forget = [this, weight](Parcel* parcel) {
    delete parcel;
    const std::lock_guard lock(mutex_);
    parcel_bytes_ -= weight;
    parcel_left_.notify_all();
  };
  std::shared_ptr<Parcel> parcel(new Parcel, forget);
  parcel->memory = buffer_for(area);
  parcel->size = area.size() + 1;

  starpu_data_handle_t handle = tile.handle(engine_, ledger_);
  when_on_host(handle, STARPU_R, [&network = network_, &tile, handle, area, parcel] {
    copy_on_host(area.of(tile.on(STARPU_MAIN_RAM)), without_gaps(parcel->memory.get(), area));
    parcel->memory.get()[area.size()] = std::byte{tile.failure() != nullptr};
    starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
    std::unique_lock lock(parcel->mutex);
    parcel->is_packed = true;
    std::vector<Network::Message> waiting = std::move(parcel->waiting);
    lock.unlock();
    for (Network::Message& message : waiting) network.start_sending(std::move(message));
  });
  return parcel;
}

void TileExchange::send(const std::shared_ptr<Parcel>& parcel, int to, int priority) {
  ledger_->task_submitted();
  ledger_->add_message(parcel->size);
  Network::Message message{std::span(parcel->memory.get(), parcel->size), to, sent_to_[to]++,
                           priority, [parcel, ledger = ledger_] { ledger->task_ended(); }};
  std::unique_lock lock(parcel->mutex);
  if (!parcel->is_packed) return parcel->waiting.push_back(std::move(message));
  lock.unlock();
  network_.start_sending(std::move(message));
}

void TileExchange::receive(TileData& tile, std::shared_ptr<std::byte> buffer, int from,
                           int priority) {
  ledger_->task_submitted();
  starpu_data_handle_t handle = tile.handle(engine_, ledger_);
  const Area area = whole(tile);
  const std::span bytes(buffer.get(), area.size() + 1);
  const auto arrived = [&tile, handle, area, buffer = std::move(buffer), ledger = ledger_] {
    const Bytes target = tile.on(STARPU_MAIN_RAM);
    if (target.data != buffer.get()) copy_on_host(without_gaps(buffer.get(), area), target);
    const bool is_spoilt = buffer.get()[area.size()] != std::byte{0};
    tile.set_failure(is_spoilt ? std::make_exception_ptr(RemoteFailure()) : nullptr);
    starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
    ledger->task_ended();
  };
  Network::Message message{bytes, from, received_from_[from]++, priority, arrived};
  when_on_host(handle, STARPU_W,
               [&network = network_, message] { network.start_receiving(message); });
}

}  // namespace starling::runtime
