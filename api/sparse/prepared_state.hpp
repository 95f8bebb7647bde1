// What stands behind a `PreparedMatrix`.
#pragma once

#include "algorithms/krylov/condition.hpp"
#include "api/dense/matrix_state.hpp"
#include "api/sparse/multigrid.hpp"
#include "planning/sparse_plan.hpp"

namespace starling::api {

/// One of the caller's arrays, and its name in messages.
struct Borrowed {
  std::string_view argument;
  runtime::Bytes bytes;
};

/// Calls from several threads may share it.
template <Scalar T>
struct PreparedState {
  std::shared_ptr<runtime::Engine> engine;
  Shape shape;
  MatrixFacts facts;
  std::vector<Borrowed> arrays;
  SparsePlan plan;
  std::optional<algorithms::RowBlocks<T>> blocks;  ///< None for a matrix without rows.
  std::optional<algorithms::CsrSource<T>> sparse;  ///< Nor for a dense one.
  std::optional<algorithms::DenseSource<T>> dense;
  mutable algorithms::KnownCondition condition;
  mutable Multigrid<T> multigrid;

  /// Refuses an output that overlaps the matrix.
  void check_apart(Name output, View<T> written) const;

  /// For a call whose other arrays lie in `operands`. It runs on the calling thread only where the
  /// preparation did, since the blocks are at their homes only then.
  [[nodiscard]] runtime::Policy policy_for(Call& call, Residence operands) const;
};

}  // namespace starling::api
