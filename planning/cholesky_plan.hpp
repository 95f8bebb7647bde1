// The plans of Cholesky's factorization and of its solve.
#pragma once

#include "algorithms/dense/cholesky.hpp"
#include "planning/tiled_plan.hpp"

namespace starling::planning {

template <Scalar T>
TiledPlan plan_cholesky(const Planner& planner, const TiledProblem& problem) {
  const DryRun::Loop loop = [](DryRun& dry) {
    algorithms::cholesky<T>(dry.graph, {dry.a<T>(), Triangle::lower}, algorithms::Result::stays);
  };
  return plan_tiled(planner,
                    {"cholesky",
                     perfmodels::precision_of<T>,
                     sizeof(T),
                     loop,
                     {128, 256, 512, 768},
                     {1024, 2048, 4096, 8192}},
                    problem);
}

template <Scalar T>
TiledPlan plan_cholesky_solve(const Planner& planner, const TiledProblem& problem) {
  const DryRun::Loop loop = [](DryRun& dry) {
    algorithms::cholesky_solve<T>(dry.graph, {dry.a<T>(), Triangle::lower}, dry.b<T>());
  };
  return plan_tiled(planner, {{}, perfmodels::precision_of<T>, sizeof(T), loop, {512}, {4096}},
                    problem);
}

}  // namespace starling::planning
