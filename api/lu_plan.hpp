// Chooses how an LU factorization runs, and the width of its block columns.
#pragma once

#include "algorithms/lu.hpp"
#include "api/planner.hpp"

namespace starling::api {

struct LuProblem {
  Index rows;
  Index columns;
  MemoryKind memory;
  bool is_view;  ///< A `Matrix` cannot be used from the calling thread.
  Index tile;    ///< The caller's wish, or 0.
};

struct LuPlan : Plan {
  Index width;
  algorithms::LuSchedule schedule;
};

template <Scalar T>
LuPlan plan_lu(const Planner& planner, const LuProblem& problem);

}  // namespace starling::api
