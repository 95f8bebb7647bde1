// Y = α·A·X + β·Y for a sparse A.
#pragma once

#include "algorithms/sparse/row_blocks.hpp"

namespace starling::algorithms {

struct SpmmSchedule {
  /// X and Y are then given as their transposes.
  bool row_major = false;
  /// Unless automatic, this holds for all blocks in place of their own.
  Placement placement = Placement::automatic;
  /// Whether to take a look at A's columns before a GPU's method is chosen.
  bool samples_locality = false;
};

/// X is cut into panels of whole columns. Y is cut like the rows of A and the columns of X.
template <Scalar T>
void spmm(Graph& graph, T alpha, const RowBlocks<T>& a, const TiledMatrix<T>& x, T beta,
          const TiledMatrix<T>& y, const SpmmSchedule& schedule);

/// For one vector and a matrix that has entries, in one task that checks the indices as it goes. If
/// one is bad, the result is false and y is as it was.
template <Scalar T>
bool checked_spmv(Graph& graph, T alpha, const CsrSource<T>& a, const Tile<T>& x, T beta,
                  const Tile<T>& y);

}  // namespace starling::algorithms
