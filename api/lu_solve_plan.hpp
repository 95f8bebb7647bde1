// Chooses how a solve with LU factors runs, and the width of its blocks of right-hand sides.
#pragma once

#include "api/planner.hpp"

namespace starling::api {

struct SolveOperand {
  Index rows;
  Index columns;
  MemoryKind memory;
  bool is_view;  ///< A `Matrix` cannot be used from the calling thread.
  Index tile;    ///< The caller's wish, or 0.
};

struct SolvePlan : Plan {
  Index width;
};

/// `right_sides` describes B, and `factors` has block columns of `factors.tile`.
template <Scalar T>
SolvePlan plan_lu_solve(const Planner& planner, const SolveOperand& factors,
                        const SolveOperand& right_sides);

}  // namespace starling::api
