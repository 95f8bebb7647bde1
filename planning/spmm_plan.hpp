// Chooses where a sparse product runs, and how X and Y are cut.
#pragma once

#include <starling/options.hpp>

#include "planning/sparse_plan.hpp"

namespace starling::planning {

struct SpmmProblem {
  const Kernel& kernel;
  std::string_view name;
  MatrixFacts matrix;
  Index depth;  ///< The rows of X.
  Index width;  ///< The columns of X and Y.
  Index element_bytes;
  double flops_per_product;
  bool row_major;
  // Of X and Y.
  Index largest_ld;
  MemoryKind memory;  ///< The slower to reach a GPU from.
  Residence residence;
  Options options;
};

struct SpmmPlan : Plan {
  algorithms::RowLayout layout;
  Index panel = 0;  ///< The columns in a tile of X or Y.
  // As in `SpmmSchedule`.
  Placement placement = Placement::automatic;
  bool samples_locality = false;
};

SpmmPlan plan_spmm(const Planner& planner, const SpmmProblem& problem);

/// For rows that are cut already, and that allow `policy`. The plan has no estimate.
SpmmPlan plan_prepared_spmm(const Planner& planner, const SpmmProblem& problem,
                            const algorithms::RowLayout& layout, const runtime::Policy& policy);

}  // namespace starling::planning
