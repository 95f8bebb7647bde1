// The one ladder of routes. An operation says what each would take, and `choose` decides which are
// open, which are worth a look, and which wins.
#pragma once

#include <cmath>

#include "planning/planner.hpp"

namespace starling::planning {

/// The kinds of memory that hold a call's arrays.
struct Residence {
  bool any_on_device = false;
  bool all_on_device = true;

  [[nodiscard]] Residence with(MemoryKind kind) const {
    const bool on_device = kind == MemoryKind::device;
    return {any_on_device || on_device, all_on_device && on_device};
  }
};

struct CallFacts {
  /// The arguments are views, and the caller has asked for no tiles.
  bool may_run_inline;
  Residence residence;
  double bytes_to_pin = 0;  ///< For the pageable arrays to count as pinned; 0 rules that out.
  /// Whether tasks on the GPU may be faster than the `resident` route, even with nothing to copy.
  bool tasks_may_win = false;
  /// The call is one task on the `resident` route, which can therefore copy host arrays.
  bool may_copy_inline = false;
};

/// The base of an operation's planner, whose plans are of type `P`. Those that do not apply are
/// empty.
template <class P>
class Routes {
 public:
  using Candidate = std::optional<P>;

  explicit Routes(const Planner& planner) : planner_(planner) {}
  virtual ~Routes() = default;

  [[nodiscard]] P choose(const CallFacts& call) const {
    Candidate best;
    const auto consider = [&](Candidate plan) {
      if (plan && (!best || planner_.is_better(*plan, *best))) best = plan;
      return plan;
    };
    if (!planner_.has_workers()) return direct();
    // Looking for a better plan would only add to a call that is this short.
    const auto is_within = [&](const Candidate& plan, double seconds) {
      return plan && plan->estimate.seconds < seconds && Experiment::current == nullptr;
    };
    double direct_seconds = HUGE_VAL;
    if (planner_.cores() > 0 && call.may_run_inline && !call.residence.any_on_device) {
      best = direct();
      if (is_within(best, Planner::gpu_round_trip / 4)) return *best;
      direct_seconds = Experiment::current == nullptr ? planner_.expected(*best) : HUGE_VAL;
      if (direct_seconds < Planner::gpu_round_trip) return *best;
    }
    const bool in_place = call.residence.all_on_device;
    Candidate gpu;
    if (call.may_run_inline && (in_place || call.may_copy_inline) &&
        planner_.may_drive_gpu_directly())
      gpu = resident();
    // No route that wakes workers could be this quick.
    if (direct_seconds < Planner::wake_up || is_within(gpu, 2 * Planner::wake_up)) {
      consider(gpu);
      return *best;
    }
    if (planner_.gpus() > 0) {
      consider(gpu);
      if (!gpu || !in_place || call.tasks_may_win) {
        // A route that has never run would otherwise be tried just for that.
        const Candidate tasks = on_gpu();
        if (!gpu || Experiment::current != nullptr ||
            (tasks && tasks->estimate.seconds < gpu->estimate.seconds))
          gpu = consider(tasks);
      }
      if (planner_.gpus() > 1) consider(on_all_gpus());
    }
    const double gpu_seconds = gpu ? gpu->estimate.seconds : HUGE_VAL;
    if (gpu && call.bytes_to_pin > 0 && 1.5 * planner_.pinning(call.bytes_to_pin) < gpu_seconds)
      consider(pinned_first());
    // The cores would hardly have woken and fetched the data.
    const bool is_short = gpu_seconds < 3 * Planner::cores_wake_up;
    if (planner_.cores() == 0 || (is_short && call.residence.all_on_device)) return best.value();
    const Candidate cores = consider(on_cores());
    if (cores && gpu && !is_short && worth_sharing(*cores, *gpu)) consider(shared(*cores, *gpu));
    return best.value();
  }

 protected:
  /// Whether the slower side would shorten the call by enough to pay for the smaller tiles.
  static bool are_matched(double cores, double gpu) { return cores < 8 * gpu && gpu < 8 * cores; }

  const Planner& planner_;

 private:
  [[nodiscard]] virtual P direct() const = 0;
  [[nodiscard]] virtual Candidate on_cores() const = 0;
  [[nodiscard]] virtual Candidate resident() const { return {}; }
  [[nodiscard]] virtual Candidate on_gpu() const { return {}; }
  [[nodiscard]] virtual Candidate on_all_gpus() const { return {}; }
  [[nodiscard]] virtual Candidate pinned_first() const { return {}; }
  [[nodiscard]] virtual Candidate shared(const P& /*cores*/, const P& /*gpu*/) const { return {}; }
  [[nodiscard]] virtual bool worth_sharing(const P& cores, const P& gpu) const {
    return are_matched(cores.estimate.seconds, gpu.estimate.seconds);
  }
};

}  // namespace starling::planning
