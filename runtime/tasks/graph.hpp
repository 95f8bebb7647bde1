// The one way to submit work. An algorithm states its tasks here, in sequential order, and does not
// know whether they become StarPU tasks, run inline, join a larger task, or are only counted.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <unordered_map>

#include "runtime/cuda/gpu_outlook.hpp"
#include "runtime/tasks/ledger.hpp"
#include "runtime/tasks/submitter.hpp"

namespace starling::runtime {

class Activity;
class Engine;
class Network;
class TileExchange;

/// How a call runs, as the models advise.
struct Policy {
  /// Tasks run on the calling thread as they are submitted. With `Placement::gpu` it runs their
  /// CUDA bodies on the first GPU, and copies any host tile there and back for each task.
  bool direct = false;
  Placement placement = Placement::automatic;
  /// A task is kept from a kind of worker that would need longer than this, if the other is faster.
  /// That protects schedulers that ignore costs.
  double longest_task = std::numeric_limits<double>::infinity();
  /// Fetch a task's tiles to the GPU when it is submitted, and not only when it is ready.
  bool prefetch = false;
  /// Submission waits while this many tasks are unfinished. That bounds memory, and holds every
  /// scheduler near the order of submission.
  Index window = 8192;
  /// A bit for each CUDA device that may run tasks, or 0 for all.
  std::uint64_t gpus = 0;
  Arithmetic arithmetic = Arithmetic::automatic;
};

using Tasks = std::span<const std::shared_ptr<const Task>>;

struct Scratch {
  std::shared_ptr<std::byte> memory;
  Location location;
};

class Graph final : public Submitter {
 public:
  /// `started` is when the call began, and `memory` where it found its arguments.
  Graph(std::shared_ptr<Engine> engine, const Policy& policy, double started = now(),
        MemoryKind memory = MemoryKind::pageable);
  /// A graph that runs nothing, and only shows each task's variants to `observer`. Its tiles need
  /// no memory, except those that `value_of` reads: it gives what they held, which is zero for a
  /// `scratch` tile.
  explicit Graph(std::function<void(const Variants&)> observer);
  /// Closes the ledger, and does not wait.
  ~Graph();

  /// From now on all ranks submit the same tasks, and none is fused; see tile_exchange.hpp.
  void span(Network& network, Index room_for_messages);

  /// Makes one task of all that `steps` submits, repeated. A dependent GPU task costs tens of
  /// microseconds, and a step within one a few.
  void fuse(const Hints& hints, Repeats repeats, const std::function<void()>& steps);

  /// Where the calling thread drives the GPU, all that `steps` submits runs in one go: a host tile
  /// crosses the bus once, while other tasks run. Elsewhere it only calls `steps`.
  void pipeline(const std::function<void()>& steps);

  /// Waits for the tasks so far. Then the calling thread runs `steps` on the only GPU, fused, as on
  /// the `resident` route. Their tiles must be up to date at home.
  void run_resident(const std::function<void()>& steps);

  /// In the first GPU's memory, where it counts against the cap. Null if there is no room.
  [[nodiscard]] Scratch lend_on_gpu(Index bytes) const;
  /// Working memory of unknown contents. It lies on the GPU if the calling thread drives that.
  [[nodiscard]] Scratch allocate(Index bytes) const;
  template <class T>
  [[nodiscard]] Tile<T> scratch(Index rows = 1, Index columns = 1) const {
    const Scratch room = allocate(rows * columns * Index{sizeof(T)});
    return make_tile(view(reinterpret_cast<T*>(room.memory.get()), rows, columns), room.location,
                     room.memory);
  }

  /// The tile has its final contents: send them home while other tasks run.
  template <class T>
  void send_home(const Tile<T>& tile) {
    if (tile.data) send_home(*tile.data);
  }

  /// Starts the tile on its way to the GPU, if the policy says to prefetch. No unfinished task may
  /// write it.
  template <class T>
  void prefetch(const Tile<T>& tile) {
    if (tile.data) prefetch(*tile.data);
  }

  /// After the tasks so far, nothing will read this tile of ours. Its copies are freed.
  template <class T>
  void discard(const Tile<T>& tile) {
    if (tile.data) discard(*tile.data);
  }

  /// No task will need the tile soon, so it is the first to give up its place on a GPU.
  template <class T>
  void retire(const Tile<T>& tile) {
    if (tile.data) retire(*tile.data);
  }

  /// No later task reads this part of the tile as it is now, so other ranks may drop their copies.
  template <class T>
  void done_with(const Tile<T>& tile) {
    if (!exchange_ || !tile.data) return;
    Use<const T> use = read(tile);
    drop_copies(uses_of(use).front());
  }

  /// Waits for the tasks so far that write the tile, and leaves it where it is.
  template <class T>
  void wait_for(const Tile<T>& tile) {
    if (tile.data) wait_for(*tile.data);
  }

  /// The same, but its contents are then in its home on the host.
  template <class T>
  void wait_at_home(const Tile<T>& tile) {
    if (tile.data) wait_for(*tile.data, true);
  }

  /// Waits for the tasks that write a 1 × 1 tile of ours, and reads it. All ranks get an owned
  /// tile's value, or all throw `RemoteFailure`.
  template <class T>
  T value_of(const Tile<T>& tile) {
    T value;
    access_value(*tile.data, Mode::read, &value);
    return value;
  }

  template <class T>
  void set_value(const Tile<T>& tile, T value) {
    access_value(*tile.data, Mode::write, &value);
  }

  /// Says whether the tasks that might have been skipped since the last time all did their work.
  void settle_timings(bool all_worked);

  /// Keeps tiles for as long as the graph or a holder of `kept()` lives. A tile that goes waits for
  /// its tasks, so a call that only submits must pass them on.
  template <class Tiles>
  const Tiles& keep(Tiles tiles) {
    const auto owner = std::make_shared<const Tiles>(std::move(tiles));
    kept_->push_back(owner);
    return *owner;
  }
  [[nodiscard]] std::shared_ptr<const void> kept() const { return kept_; }
  void drop_kept() { kept_->clear(); }

  /// For the tasks still to come, which run beside the earlier ones. The executor and the
  /// arithmetic stay.
  void go_on_with(const Policy& policy);

  /// Later tasks may use tiles whose home is there. If the calling thread cannot, the workers take
  /// over from it.
  void reach(const Location& home);

  /// Waits for the tasks so far, and throws their first failure.
  void wait();

  [[nodiscard]] bool is_direct() const { return policy_.direct; }
  [[nodiscard]] Team* team() const override;
  [[nodiscard]] Arithmetic arithmetic() const override { return policy_.arithmetic; }
  [[nodiscard]] const std::shared_ptr<Ledger>& ledger() const { return ledger_; }

 private:
  using Kept = std::vector<std::shared_ptr<const void>>;

  [[nodiscard]] bool spans_ranks() const override { return exchange_ != nullptr; }
  bool route(std::span<const TypelessUse> uses, const Hints& hints) override;
  void drop_copies(const TypelessUse& use);
  void add(std::unique_ptr<Task> task, const Hints& hints) override;
  void add_to_starpu(const std::shared_ptr<Task>& task, Hints hints);
  void add_fastest(Variants variants, const Hints& hints) override;
  std::vector<std::unique_ptr<Task>> collect(const std::function<void()>& steps);
  void run_directly(const std::shared_ptr<const Task>& task, const Hints& hints);
  void send_home(TileData& tile);
  void prefetch(TileData& tile, Index group = -1);
  void discard(TileData& tile);
  void retire(TileData& tile);
  void wait_for(TileData& tile, bool at_home = false);
  void access_value(TileData& given, Mode mode, void* value);
  [[nodiscard]] bool drives_gpu() const;
  const GpuOutlook& gpu_outlook();
  /// Whether StarPU keeps the tile on this rank.
  [[nodiscard]] bool moves(const TileData& tile) const;

  std::shared_ptr<Engine> engine_;  // Null if there is an observer.
  std::function<void(const Variants&)> observer_;
  Policy policy_;
  std::shared_ptr<Ledger> ledger_;
  std::shared_ptr<Activity> activity_;  // Shared with the tasks.
  std::vector<std::unique_ptr<Task>>* fusing_ = nullptr;
  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
  std::optional<GpuOutlook> gpu_outlook_;
  int prefetch_priority_ = 0;
  std::unordered_map<Index, Index> groups_;
  Cpu cpu_;
  std::shared_ptr<TileExchange> exchange_;
};

}  // namespace starling::runtime
