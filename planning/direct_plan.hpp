// Where a direct attempt factors its copy of A, and where it reads A itself.
#pragma once

#include <cmath>

#include <starling/solve.hpp>

#include "codelets/elementwise/scaled_copy.hpp"
#include "planning/cholesky_plan.hpp"
#include "planning/lu_plan.hpp"

namespace starling::planning {

/// Of the three plans, those for the method are set.
struct DirectPlan {
  runtime::Policy policy;
  Index width = 0;  ///< Of A's block columns.
  bool reads_a_on_gpu = false;
  LuPlan lu;
  LuPlan in_single;
  bool single_may_gain = false;
  TiledPlan cholesky;
};

/// For a job that needs the workers.
template <Scalar T>
DirectPlan plan_mixed(const Planner& planner, const LuProblem& problem, Index right_sides);

/// `problem.memory` is where A lies.
template <Scalar T>
DirectPlan plan_direct(const Planner& planner, Method method, LuProblem problem,
                       Index right_sides) {
  const bool is_on_gpu = problem.memory == MemoryKind::device;
  // A host's matrix stays on the GPU if there is room for it beside the factors.
  const bool has_room =
      is_on_gpu || 2.1 * bytes_of(shape<T>(problem.rows, problem.rows)) <= planner.gpu_capacity();
  const auto reads_on_gpu = [&](bool factors_stay) {
    return planner.cores() == 0 || (factors_stay && has_room);
  };
  if (method == Method::cholesky) {
    // The copy's home is on the host, which the calling thread can use only if A is there too.
    const TiledProblem copy{problem.rows, is_on_gpu ? MemoryKind::pinned : problem.memory,
                            problem.tile};
    TiledPlan plan = plan_cholesky<T>(planner, copy);
    if (plan.policy.direct && is_on_gpu) {
      plan = plan_cholesky<T>(planner, {copy.order, copy.memory, plan.tile});
    }
    return {.policy = plan.policy,
            .width = plan.tile,
            .reads_a_on_gpu = reads_on_gpu(plan.fits_gpu),
            .cholesky = plan};
  }
  // The calling thread does a small job itself: on the GPU, if it can bring B there.
  problem.is_view = true;
  problem.may_be_resident =
      is_on_gpu && planner.may_drive_gpu_directly() &&
      std::isfinite(planner.copy_inline(
          MemoryKind::pageable, bytes_of(shape<codelets::Double<T>>(problem.rows, right_sides)))) &&
      planner.has_gpu_scratch(bytes_of(shape<T>(problem.rows, problem.rows)));
  if (!is_on_gpu || (problem.may_be_resident && problem.rows <= codelets::widest_panel)) {
    const LuPlan small = plan_lu<T>(planner, problem);
    if (small.policy.direct && (planner.has_workers() || method != Method::mixed))
      return {small.policy, small.width, is_on_gpu, small, small};
  }
  problem.is_view = problem.may_be_resident = false;
  if constexpr (DoubleScalar<T>) {
    if (method == Method::mixed) return plan_mixed<T>(planner, problem, right_sides);
  }
  const LuPlan plan = plan_lu<T>(planner, problem);
  return {plan.policy, plan.width, reads_on_gpu(plan.stays_on_gpu()), plan};
}

}  // namespace starling::planning
