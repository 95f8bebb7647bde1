// The one way to submit work. An algorithm states its tasks here, in sequential order, and does not
// know whether they become StarPU tasks, run inline, or join a larger task.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <unordered_map>

#include "runtime/gpu_outlook.hpp"
#include "runtime/ledger.hpp"
#include "runtime/task.hpp"

namespace starling::runtime {

class Activity;
class Engine;
class Network;
class Post;
class Team;

/// A GPU has one worker for the critical path, on a high-priority stream, and others for the rest.
enum class Lane { bulk, urgent };

struct Hints {
  int priority = 0;
  Lane lane = Lane::bulk;
  /// A preference, which gives way to the placement of the whole call.
  Placement placement = Placement::automatic;
  /// On the CPU, the task runs on this worker, modulo their number. For tasks that go in lockstep,
  /// where two on one core would double the step.
  int core = -1;
  /// Tasks with one `site` run on one GPU, or beside one memory node of the host, so the tiles that
  /// they write stay there. The numbers are dealt out in the order of their first use.
  Index site = -1;
  /// The task may return at once, so its time counts only if `settle_timings` says so.
  bool may_skip = false;
  /// A tile whose writers the task waits for, though it does not use it.
  TileData* after = nullptr;
  /// In the tiles that the task updates, no task will ever change the rows above those it sees. A
  /// GPU sends them home to the caller's memory while it works on the rest.
  bool rows_above_are_final = false;
};

/// How a call runs, as the models advise.
struct Policy {
  /// Tasks run on the calling thread as they are submitted. With `Placement::gpu` it runs their
  /// CUDA bodies, for which all tiles must have their home on the first GPU.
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
};

struct Scratch {
  std::shared_ptr<std::byte> memory;
  Location location;
};

class Graph : Immovable {
 public:
  /// `started` is when the call began, and `memory` where it found its arguments.
  Graph(std::shared_ptr<Engine> engine, const Policy& policy, double started = now(),
        MemoryKind memory = MemoryKind::pageable);
  /// Closes the ledger, and does not wait.
  ~Graph();

  /// From now on all ranks submit the same tasks, and none is fused; see post.hpp.
  void span(Network& network, Index room_for_messages);

  template <class Codelet, class... Arguments>
  void submit(const Hints& hints, Arguments... arguments) {
    if (post_ && !route(uses_of(arguments...), hints)) return;
    add(std::make_unique<CodeletTask<Codelet, Arguments...>>(std::move(arguments)...), hints);
  }

  /// Makes one task of all that `steps` submits, repeated. A dependent GPU task costs tens of
  /// microseconds, and a step within one a few.
  void fuse(const Hints& hints, Repeats repeats, const std::function<void()>& steps);

  /// Working memory of unknown contents. It lies on the GPU if the calling thread drives that.
  [[nodiscard]] Scratch allocate(Index bytes) const;
  template <class T>
  [[nodiscard]] Tile<T> scratch(Index rows = 1) const {
    const Scratch room = allocate(rows * Index{sizeof(T)});
    return make_tile(view(reinterpret_cast<T*>(room.memory.get()), rows, 1), room.location,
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
    if (!post_ || !tile.data) return;
    Use<const T> use = read(tile);
    drop_copies(uses_of(use).front());
  }

  /// Waits for the tasks so far that write the tile, and leaves it where it is.
  template <class T>
  void wait_for(const Tile<T>& tile) {
    if (tile.data) wait_for(*tile.data);
  }

  /// Waits for the tasks that write a 1 × 1 tile of ours, and reads it. All ranks get an owned
  /// tile's value, or all throw `RemoteFailure`.
  template <class T>
  T value_of(const Tile<T>& tile) {
    T value;
    exchange(*tile.data, Mode::read, &value);
    return value;
  }

  template <class T>
  void set_value(const Tile<T>& tile, T value) {
    exchange(*tile.data, Mode::write, &value);
  }

  /// Says whether the tasks that might have been skipped since the last time all did their work.
  void settle_timings(bool all_worked);

  /// Submits whichever of two codelets for the same job the models expect to be faster on a GPU.
  /// Both priors are hopeful, so each gets tried before it is given up.
  template <class One, class Other, class... Arguments>
  void submit_faster(const Hints& hints, Arguments... arguments) {
    if (post_ && !route(uses_of(arguments...), hints)) return;
    add_faster(std::make_unique<CodeletTask<One, Arguments...>>(arguments...),
               std::make_unique<CodeletTask<Other, Arguments...>>(arguments...), hints);
  }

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

  /// For the tasks still to come, which run beside the earlier ones. The executor stays.
  void go_on_with(const Policy& policy);

  /// Waits for the tasks so far, and throws their first failure.
  void wait();

  /// For a CPU body that wants all cores. Null where there are no workers.
  [[nodiscard]] Team* team() const;
  [[nodiscard]] const std::shared_ptr<Ledger>& ledger() const { return ledger_; }

 private:
  bool route(std::span<const TypelessUse> uses, const Hints& hints);
  void drop_copies(const TypelessUse& use);
  void add(std::unique_ptr<Task> task, const Hints& hints);
  void add_to_starpu(const std::shared_ptr<Task>& task, Hints hints);
  void add_faster(std::unique_ptr<Task> one, std::unique_ptr<Task> other, const Hints& hints);
  void run_directly(const std::shared_ptr<const Task>& task, const Hints& hints);
  void send_home(TileData& tile);
  void prefetch(TileData& tile, Index site = -1);
  void discard(TileData& tile);
  void retire(TileData& tile);
  void wait_for(TileData& tile);
  void exchange(TileData& given, Mode mode, void* value);
  [[nodiscard]] bool drives_gpu() const;
  const GpuOutlook& gpu_outlook();
  /// Whether StarPU keeps the tile on this rank.
  [[nodiscard]] bool moves(const TileData& tile) const;

  std::shared_ptr<Engine> engine_;
  Policy policy_;
  std::shared_ptr<Ledger> ledger_;
  std::shared_ptr<Activity> activity_;  // Shared with the tasks.
  std::vector<std::unique_ptr<Task>>* fusing_ = nullptr;
  std::shared_ptr<std::vector<std::shared_ptr<const void>>> kept_;
  std::optional<GpuOutlook> gpu_outlook_;
  int prefetch_priority_ = 0;
  std::unordered_map<Index, Index> sites_;
  Cpu cpu_;
  std::shared_ptr<Post> post_;
};

}  // namespace starling::runtime
