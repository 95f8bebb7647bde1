// The ways in which a whole call can run.
#pragma once

#include <optional>

#include "runtime/engine.hpp"

namespace starling::planning {

enum class Route {
  direct,    ///< On the calling thread, which the team may help.
  resident,  ///< On the only GPU, from the calling thread, which also copies small host arrays.
  cpu,
  gpu,
  gpus,     ///< A block of rows on each GPU.
  hybrid,   ///< LU with its panels on the cores, by the caller's wish.
  pinning,  ///< As `gpu`, after pinning the pageable memory.
  shared,   ///< On the cores and the GPU.
};

/// How a call will run. Each operation adds its tile sizes.
struct Plan {
  Route route = Route::cpu;
  runtime::Policy policy;
  perfmodels::Estimate estimate;
};

/// What the calls of one operation are filed under in the models. With no name, they are not
/// learnt.
struct CallKind {
  std::string_view name;
  char precision = 'd';
  MemoryKind memory = MemoryKind::pageable;  ///< The slowest to reach a GPU from.
  double work = 0;

  [[nodiscard]] Plan plan(Route route, double seconds, const runtime::Policy& policy) const;
};

/// Lets calibration steer the ordinary calls of this thread, for as long as it lives.
struct Experiment : Immovable {
  Route route;    ///< To take whatever the models say.
  bool isolated;  ///< Tasks run one at a time.

  Experiment(Route wanted, bool one_at_a_time) : route(wanted), isolated(one_at_a_time) {
    current = this;
  }
  ~Experiment() { current = nullptr; }

  static inline thread_local const Experiment* current = nullptr;
};

}  // namespace starling::planning
