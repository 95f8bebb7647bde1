// Plans both factorizations of a mixed-precision solve, and says whether the first is worth a try.
#pragma once

#include "planning/lu_plan.hpp"

namespace starling::planning {

struct MixedPlan {
  LuPlan low;
  LuPlan in_double;
  bool reads_a_on_gpu;
  bool may_gain;
};

/// `problem.is_view` says that the calling thread can reach A, and so do a small job itself.
template <Scalar T>
MixedPlan plan_mixed(const Planner& planner, const LuProblem& problem, Index right_sides);

}  // namespace starling::planning
