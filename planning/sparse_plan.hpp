// Chooses where a matrix's rows stay for a solver or a sparse product, and how they are cut.
#pragma once

#include "algorithms/sparse/row_blocks.hpp"
#include "planning/choose.hpp"

namespace starling::planning {

/// A matrix as the planner sees it.
struct MatrixFacts {
  Index rows = 0;
  Index entries = 0;
  double bytes = 0;
  MemoryKind memory = MemoryKind::pageable;  ///< Of its values.
  Residence residence;
  bool is_dense = false;
};

/// A product with a sparse matrix, or an iteration of a solver.
struct SparseProblem {
  const Kernel& kernel;  ///< That does most of the work.
  std::string_view name;
  MatrixFacts matrix;
  Cost pass;             ///< Of one product or iteration, over all rows.
  double steps;          ///< Codelets in a pass, which follow each other.
  double passes;         ///< A guess, where they are not known in advance.
  double input_bytes;    ///< Of the caller's arrays.
  double scratch_bytes;  ///< Of ours.
  MemoryKind memory;     ///< The slowest to reach a GPU from, of the large inputs.
  Residence residence;   ///< Of all the caller's arrays.
  Index tile;            ///< The caller's wish, or 0.
  /// What a GPU must send to the host and fetch back in each pass.
  double round_trip_bytes = 0;
  /// A GPU does that only if it has all the rows, and the host waits for it hundreds of times.
  bool sets_up_multigrid = false;
};

struct SparsePlan : Plan {
  algorithms::RowLayout layout;
  bool fused = false;  ///< All rows stay on one worker, or on the calling thread.
  double seconds_per_pass = 0;
};

SparsePlan plan_sparse(const Planner& planner, const SparseProblem& problem);

template <Scalar T>
MatrixFacts facts_of(const algorithms::CsrSource<T>& a) {
  const codelets::SparseView<T> rows{.starts = {nullptr, a.view.rows + 1},
                                     .values = {nullptr, a.entries}};
  Residence residence = Residence{}.with(a.starts.kind);
  if (a.entries > 0) residence = residence.with(a.columns.kind).with(a.values.kind);
  return {a.view.rows, a.entries, rows.bytes(), a.values.kind, residence};
}

template <Scalar T>
MatrixFacts facts_of(const algorithms::DenseSource<T>& a) {
  return {a.view.rows,   a.view.rows * a.view.columns,    starling::bytes_of(a.view),
          a.values.kind, Residence{}.with(a.values.kind), true};
}

}  // namespace starling::planning
