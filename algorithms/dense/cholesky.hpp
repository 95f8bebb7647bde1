// Cholesky's factorization over square tiles, and its solve.
#pragma once

#include "algorithms/algorithm.hpp"
#include "codelets/cholesky/factor_diagonal.hpp"

namespace starling::algorithms {

/// One triangle of a matrix whose rows and columns are cut alike, seen as the lower one.
template <Scalar T>
struct Hermitian {
  const TiledMatrix<T>& tiles;
  Triangle stored;

  [[nodiscard]] Index order() const { return tiles.row_cuts().count(); }
  [[nodiscard]] bool is_lower() const { return stored == Triangle::lower; }
  /// For i ≥ j. Of an upper triangle, this is the tile that holds its adjoint.
  [[nodiscard]] const Tile<T>& operator()(Index i, Index j) const {
    return is_lower() ? tiles.tile(i, j) : tiles.tile(j, i);
  }
};

using codelets::CholeskyInfo;

/// Delivers each tile as it is finished, and waits.
template <Scalar T>
CholeskyInfo cholesky(Graph& graph, const Hermitian<T>& a, Result result);

/// B = A⁻¹·B, from A's factor. The rows of B are cut as A's are.
template <Scalar T>
void cholesky_solve(Graph& graph, const Hermitian<T>& l, const TiledMatrix<T>& b);

/// `inverse` is cut as A is.
template <Scalar T>
void cholesky_invert(Graph& graph, const Hermitian<T>& l, const TiledMatrix<T>& inverse);

}  // namespace starling::algorithms
