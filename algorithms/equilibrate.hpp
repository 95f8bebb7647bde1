// A copy of a matrix in single precision, scaled so that it fits there and pivots well.
#pragma once

#include "algorithms/algorithm.hpp"
#include "codelets/demote.hpp"

namespace starling::algorithms {

using codelets::Single;

struct RowSizes {
  std::vector<double> scales;  ///< Powers of two, which bring each row's largest entry near 1.
  /// ‖A‖∞, or for complex entries up to √2 less. Not finite if an entry is not.
  double norm = 0;
};

// The tiles of `a` span all rows. These wait for their tasks.

/// That many tasks can run at once.
template <Scalar T>
RowSizes measure_rows(Graph& graph, const TiledMatrix<T>& a, Index workers);

/// low = diag(row_scales)·A·diag(the result). It is cut as `a` is.
template <Scalar T>
std::vector<double> demote(Graph& graph, const TiledMatrix<T>& a,
                           const std::vector<double>& row_scales,
                           const TiledMatrix<Single<T>>& low);

}  // namespace starling::algorithms
