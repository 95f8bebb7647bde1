// Chooses how an LU factorization runs, and the width of its block columns.
#pragma once

#include "algorithms/dense/lu.hpp"
#include "planning/planner.hpp"

namespace starling::planning {

struct LuProblem {
  Index rows;
  Index columns;
  MemoryKind memory;
  bool is_view;  ///< A `Matrix` cannot be used from the calling thread.
  Index tile;    ///< The caller's wish, or 0.
  Pivoting pivoting;
  bool is_hybrid;                ///< By the caller's wish. The other modes are placements.
  double bytes_to_pin = 0;       ///< For pageable memory to count as pinned; 0 rules that out.
  bool may_be_resident = false;  ///< No worker will need the tiles afterwards.
};

struct LuPlan : Plan {
  Index width;
  algorithms::LuSchedule schedule;

  [[nodiscard]] bool stays_on_gpu() const {
    return schedule.updates == Placement::gpu && schedule.resident == algorithms::LuSchedule::all;
  }
};

template <Scalar T>
LuPlan plan_lu(const Planner& planner, const LuProblem& problem);

}  // namespace starling::planning
