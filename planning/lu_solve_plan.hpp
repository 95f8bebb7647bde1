// Chooses how a solve with LU factors runs, and how its factors and right-hand sides are cut.
#pragma once

#include "algorithms/dense/lu_solve.hpp"
#include "planning/planner.hpp"

namespace starling::planning {

struct SolveOperand {
  Index columns;
  /// Where the cores would find it. A `Matrix` on a GPU counts as device memory.
  MemoryKind memory;
  bool is_view;         ///< A `Matrix` cannot be used from the calling thread.
  bool copied = false;  ///< A view of host memory that has a copy on the GPU.

  [[nodiscard]] bool is_on_gpu() const { return copied || memory == MemoryKind::device; }
  [[nodiscard]] bool is_used_in_place() const { return is_view && memory == MemoryKind::device; }
};

struct SolveProblem {
  SolveOperand factors;
  SolveOperand right_sides;
  Index factor_width;  ///< Of the factorization's block columns.
  bool has_tiles;      ///< A GPU would read those very block columns, which outlive the call.
  Index tile;          ///< The caller's wish, or 0.
  Index solves = 1;    ///< That share one journey of the factors.
};

struct SolvePlan : Plan {
  Index width;         ///< Of a block of right-hand sides.
  Index factor_width;  ///< For factors that the call cuts itself.
  algorithms::SolveSchedule schedule;
  bool stays_on_gpu = false;  ///< It runs on a GPU that has room for the factors and for B.
};

template <Scalar T>
SolvePlan plan_lu_solve(const Planner& planner, const SolveProblem& problem);

}  // namespace starling::planning
