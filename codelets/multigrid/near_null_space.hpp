// The vectors that a level's smoother cannot reduce, and that the next level must so reproduce.
#pragma once

#include "codelets/multigrid/aggregation.hpp"
#include "codelets/multigrid/sparse_algebra.hpp"

namespace starling::codelets {

template <Scalar T>
struct NearNullSpace {
  /// Takes the columns of `given`, or a constant if it has none.
  NearNullSpace(Index rows, View<const T> given);
  NearNullSpace() = default;

  [[nodiscard]] Index nodes() const { return std::ssize(node_start) - 1; }

  /// The tentative prolongator, whose columns are a basis for the vectors on each aggregate. This
  /// then becomes the next level's. `weights` are those of the rows, in the basis's inner product.
  SparseData<T> coarsen(const Aggregates& aggregates, std::span<const double> weights);

  Index count = 1;
  std::vector<T> entries;  ///< Row after row.
  /// A node is a run of rows that stay together, such as the displacements of one point.
  std::vector<Index> node_start{0};
};

}  // namespace starling::codelets
