// Chooses how a product of views runs, and its tiles.
#pragma once

#include "algorithms/gemm.hpp"
#include "api/planner.hpp"

namespace starling::api {

struct GemmProblem {
  algorithms::Box size;  ///< m, n and k, none of them 0.
  MemoryKind a;
  MemoryKind b;
  MemoryKind c;
  bool reads_c;
  Index tile;  ///< The caller's wish, or 0.
};

struct GemmPlan : Plan {
  algorithms::Box tile;
  algorithms::GemmSchedule schedule;
};

template <Scalar T>
GemmPlan plan_gemm(const Planner& planner, const GemmProblem& problem);

}  // namespace starling::api
