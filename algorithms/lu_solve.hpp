// Solves with LU factors that lie in block columns.
#pragma once

#include <span>

#include "algorithms/algorithm.hpp"
#include "codelets/pivot.hpp"

namespace starling::algorithms {

using codelets::Pivot;

/// B = A⁻¹·B for square factors. Each tile of `b` spans all rows.
template <Scalar T>
void lu_solve(Graph& graph, const TiledMatrix<T>& factors, std::span<const Tile<Pivot>> pivots,
              const TiledMatrix<T>& b, Result result);

}  // namespace starling::algorithms
