// How a codelet becomes a task. This is all that codelets see of `Graph`, so that a change to the
// rest of it does not recompile their kernels.
#pragma once

#include "runtime/tasks/task.hpp"

namespace starling::runtime {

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
  /// The tasks of one group run on one GPU, or on the cores of one NUMA node, so the tiles that
  /// they write stay there. Groups go to these in turn, in the order of their first use.
  Index locality_group = -1;
  /// The task may return at once, so its time counts only if `settle_timings` says so.
  bool may_skip = false;
  /// A tile whose writers the task waits for, though it does not use it.
  TileData* after = nullptr;
  /// In the tiles that the task updates, no task will ever change the rows above those it sees. A
  /// GPU sends them home to the caller's memory while it works on the rest.
  bool rows_above_are_final = false;
  /// If not, the call is too short to wait while the models learn from it.
  bool is_planned = true;
};

class Submitter : Immovable {
 public:
  template <class Codelet, class... Arguments>
  void submit(const Hints& hints, Arguments... arguments) {
    if (spans_ranks() && !route(uses_of(arguments...), hints)) return;
    add(make_task<Codelet>(std::move(arguments)...), hints);
  }

  /// For a job with several implementations: `list` returns the `Variants` that suit the arguments.
  template <class List, class... Arguments>
  void submit_fastest(List list, const Hints& hints, Arguments... arguments) {
    if (spans_ranks() && !route(uses_of(arguments...), hints)) return;
    add_fastest(list(arguments...), hints);
  }

  /// For a CPU body that wants all cores. Null where there are no workers.
  [[nodiscard]] virtual Team* team() const = 0;
  /// For a codelet with an emulated variant.
  [[nodiscard]] virtual Arithmetic arithmetic() const = 0;

 protected:
  ~Submitter() = default;

 private:
  [[nodiscard]] virtual bool spans_ranks() const = 0;
  /// Whether the task runs on this rank.
  virtual bool route(std::span<const TypelessUse> uses, const Hints& hints) = 0;
  virtual void add(std::unique_ptr<Task> task, const Hints& hints) = 0;
  virtual void add_fastest(Variants variants, const Hints& hints) = 0;
};

}  // namespace starling::runtime
