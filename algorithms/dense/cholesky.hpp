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

/// Delivers each tile as it is finished. Returns a record for each diagonal tile.
template <Scalar T>
std::vector<Tile<CholeskyInfo>> cholesky(Graph& graph, const Hermitian<T>& a, Result result);

/// The same for tiles that lie on several ranks, which go home.
template <Scalar T>
std::vector<Tile<CholeskyInfo>> cholesky_on_ranks(Graph& graph, const Hermitian<T>& a);

/// Waits for those records, and joins them into the whole matrix's.
CholeskyInfo outcome_of(Graph& graph, const Cuts& cuts,
                        const std::vector<Tile<CholeskyInfo>>& records);

/// B = A⁻¹·B, from A's factor. The rows of B are cut as A's are.
template <Scalar T>
void cholesky_solve(Graph& graph, const Hermitian<T>& l, const TiledMatrix<T>& b,
                    Result result = Result::goes_home);

/// `inverse` is cut as A is.
template <Scalar T>
void cholesky_invert(Graph& graph, const Hermitian<T>& l, const TiledMatrix<T>& inverse,
                     Result result);

}  // namespace starling::algorithms
