// What every public call does between checking its arguments and submitting its tasks.
#pragma once

#include <starling/report.hpp>

#include "api/arguments.hpp"
#include "api/no_traps.hpp"
#include "planning/planner.hpp"
#include "runtime/exit.hpp"
#include "runtime/memory/pinning.hpp"

namespace starling::api {

using namespace planning;  // Every call speaks of plans.

/// The running engine, started with the defaults and that share of the node if need be.
std::shared_ptr<runtime::Engine> current_engine(const runtime::NodePartition& share = {});

class Call {
 public:
  template <class Settings>
  Call(std::string_view name, const Settings& options)
      : Call(name, options.placement, options.stream) {
    if constexpr (requires { options.arithmetic; }) {
      if (options.arithmetic != Arithmetic::automatic) arithmetic_ = options.arithmetic;
    }
  }
  Call(std::string_view name, Placement placement, void* stream);

  /// Finds where the caller's memory lies, and waits for the GPU work that may still be writing it.
  template <class T>
  runtime::Location locate(std::string_view argument, const View<T>& a) {
    const runtime::Bytes bytes = runtime::as_bytes(a);
    const runtime::Location location = locate(argument, bytes, sizeof(T));
    if (bytes.size() > 0) note(location.kind);
    return location;
  }
  /// For the report. `locate` does this by itself.
  void note(MemoryKind kind) { memory_ = std::min(memory_.value_or(kind), kind); }

  /// Pins pageable memory until the call goes, if the system lets us, and says so in `location`.
  /// Tiles over that memory must go first.
  void pin(runtime::Location& location, const runtime::Bytes& bytes);

  [[nodiscard]] Planner planner() const { return planner(placement_, {}); }
  /// For a part of the call. Its arguments must have been located.
  [[nodiscard]] Planner planner(Placement placement, WorkerLimits limits) const {
    limits.takes_full_gpu = limits.takes_full_gpu || has_device_arrays_;
    limits.arithmetic = arithmetic_;
    return {machine_of(*engine_), placement_ == Placement::cpu ? placement_ : placement, limits};
  }
  [[nodiscard]] runtime::Graph graph(runtime::Policy policy = {}) const;
  /// For a call that is made of other calls.
  [[nodiscard]] std::shared_ptr<runtime::Ledger> ledger() const {
    return std::make_shared<runtime::Ledger>(started_, memory_.value_or(MemoryKind::pageable));
  }
  [[nodiscard]] const std::shared_ptr<runtime::Engine>& engine() const { return engine_; }

  /// The most bytes of host memory that the call could get.
  [[nodiscard]] double host_room() const;

  /// For a call that only submits.
  static Report submitted(runtime::Graph& graph);
  /// Waits for the result, throws a failure, and teaches the models how good the estimate was.
  Report finish(runtime::Graph& graph, const perfmodels::Estimate& estimate = {}) const;

  /// Whether the call is just this CUDA body on views in device memory, and too short for a plan.
  [[nodiscard]] bool is_too_short_to_plan(const runtime::Task& body) const;
  /// Runs such a body, in place of `graph` and `finish`.
  Report run_unplanned(const runtime::Task& body) const;

 private:
  runtime::Location locate(std::string_view argument, const runtime::Bytes& bytes, Index alignment);

  runtime::InCall in_call_;
  NoTraps no_traps_;
  std::string_view name_;
  Placement placement_;
  void* stream_;
  std::shared_ptr<runtime::Engine> engine_;
  Arithmetic arithmetic_ = engine_->arithmetic();
  std::optional<runtime::RelaxedCapture> relaxed_capture_;
  double started_;
  bool has_device_arrays_ = false;
  std::optional<MemoryKind> memory_;
  std::vector<int> waited_for_;
  std::vector<std::unique_ptr<runtime::Pinning>> pinnings_;
};

}  // namespace starling::api
