// Chooses how a product runs, and its tiles.
#pragma once

#include "algorithms/dense/gemm.hpp"
#include "planning/planner.hpp"

namespace starling::planning {

struct GemmProblem {
  algorithms::Box size;  ///< m, n and k, none of them 0.
  MemoryKind a;
  MemoryKind b;
  MemoryKind c;
  bool reads_c;
  algorithms::Box tile;  ///< Zeros leave it to the plan.
  bool all_views;        ///< So that the plan knows where each tile is, and no other call moves it.
  bool may_run_directly;
  /// The plan may depend on nothing that is measured, nor on the number of workers.
  bool reproducible;
  double bytes_to_pin = 0;  ///< For the pageable operands to count as pinned; 0 rules that out.
  bool may_use_team = true;
};

struct GemmPlan : Plan {
  algorithms::Box tile;
  algorithms::GemmSchedule schedule;
  Index leading_depth = 0;  ///< Of the first layer of tiles, if it differs.
};

template <Scalar T>
GemmPlan plan_gemm(const Planner& planner, const GemmProblem& problem);

/// The largest piece of the product whose tiles are few enough to have handles all at once.
algorithms::Box part_size(algorithms::Box size, algorithms::Box tile);

}  // namespace starling::planning
