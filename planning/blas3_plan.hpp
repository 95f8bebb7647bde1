// The plans of the level 3 BLAS beside GEMM.
#pragma once

#include <starling/tuning.hpp>

#include "algorithms/dense/blas3.hpp"
#include "planning/tiled_plan.hpp"

namespace starling::planning {

/// `routine` is `trsm`, which stands for `trmm` too, `herk` or `hemm`. The problem's A is the
/// square matrix.
template <Scalar T>
TiledPlan plan_blas3(const Planner& planner, Routine routine, const TiledProblem& problem) {
  using algorithms::Result;
  static constexpr algorithms::SymmetricForm lower{Side::left, Triangle::lower, Operation::adjoint};
  const DryRun::Loop trsm = [](DryRun& dry) {
    algorithms::trsm<T>(dry.graph, {Triangle::lower}, 1, dry.a<T>(), dry.b<T>(), Result::stays);
  };
  const DryRun::Loop herk = [](DryRun& dry) {
    algorithms::herk<T>(dry.graph, lower, 1, dry.b<T>(), 1, dry.a<T>(), Result::stays);
  };
  const DryRun::Loop hemm = [](DryRun& dry) {
    algorithms::hemm<T>(dry.graph, lower, 1, dry.a<T>(), dry.b<T>(), 1, dry.b<T>(), Result::stays);
  };
  return plan_tiled(planner,
                    {.precision = perfmodels::precision_of<T>,
                     .element_bytes = sizeof(T),
                     .loop = routine == Routine::trsm   ? trsm
                             : routine == Routine::herk ? herk
                                                        : hemm,
                     .cpu_tiles = {128, 256, 512, 1024},
                     .gpu_tiles = {1024, 2048, 4096, 8192},
                     .sums_over_b = routine == Routine::herk},
                    problem);
}

}  // namespace starling::planning
