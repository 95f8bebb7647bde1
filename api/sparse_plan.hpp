// Chooses where a sparse matrix's rows stay, and how they are cut.
#pragma once

#include "algorithms/row_blocks.hpp"
#include "api/planner.hpp"

namespace starling::api {

/// A product with a sparse matrix, or an iteration of a solver, as the planner sees it.
struct SparseProblem {
  const Kernel& kernel;  ///< That does most of the work.
  std::string_view name;
  Index rows;
  Index entries;
  Cost pass;           ///< Of one product or iteration, over all rows.
  double steps;        ///< Codelets in a pass, which follow each other.
  double passes;       ///< A guess, where they are not known in advance.
  double input_bytes;  ///< Of the caller's arrays.
  double total_bytes;  ///< With the workspace.
  MemoryKind memory;   ///< Of the matrix's values.
  bool any_on_device;
  Index tile;  ///< The caller's wish, or 0.
};

struct SparsePlan : Plan {
  algorithms::RowLayout layout;
  bool fused = false;
  double seconds_per_pass = 0;
};

/// Its `passes` are the guessed iterations and `extra_cg_passes`, for set-up and the true residual.
template <Scalar T>
SparseProblem cg_problem(Index rows, Index entries, const KrylovOptions& options,
                         MemoryKind memory);
inline constexpr double extra_cg_passes = 3;

SparsePlan plan_sparse(const Planner& planner, const SparseProblem& problem);

}  // namespace starling::api
