// Householder QR over block columns, and products with its Q.
//
// `t` has a column for each reflector, and is cut as A's columns are. The top of its k-th tile is
// the triangular factor of the k-th panel's block reflector.
#pragma once

#include "algorithms/algorithm.hpp"

namespace starling::algorithms {

/// Reduces as many columns as `t` has, and multiplies the others by Qᴴ. `tau`, if it is given,
/// has a row for each panel, which goes home.
template <Scalar T>
void qr(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& t, Result result,
        std::span<const Tile<T>> tau = {});

struct QProduct {
  Side side = Side::left;
  Operation operation = Operation::none;  ///< Or the adjoint.
  bool is_of_identity = false;  ///< C is the identity's first columns, and Q is on the left.
};

/// `t` has only the τ on its diagonals, and is completed. C's tiles span Q's order.
template <Scalar T>
void apply_q(Graph& graph, QProduct product, const TiledMatrix<T>& a, const TiledMatrix<T>& t,
             const TiledMatrix<T>& c, Result result = Result::goes_home);

struct TallQrLayout {
  Index width;       ///< Of a block column.
  Index block_rows;  ///< If that is not all rows, it is at least A's columns.
  Index chains = 1;  ///< Of row blocks, which run side by side.
  bool is_on_gpu = false;
};

/// Of Qᴴ·[op(A) B], for a tall op(A) = Q·R, sends the first rows home to `top`: R, and the reduced
/// B. What it leaves below R's diagonal means nothing. A and B are only read, and only once.
template <Scalar T>
void reduce_tall(Graph& graph, const TallQrLayout& layout, Operation operation,
                 const TiledMatrix<T>& a, const TiledMatrix<T>& b, const TiledMatrix<T>& top);

}  // namespace starling::algorithms
