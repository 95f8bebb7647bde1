// Y = α·A·X + β·Y for a sparse A.
#pragma once

#include "algorithms/row_blocks.hpp"

namespace starling::algorithms {

/// Each tile of `x` spans all rows. `y` is cut like the rows of `a` and the columns of `x`.
template <Scalar T>
void spmm(Graph& graph, T alpha, const RowBlocks<T>& a, const TiledMatrix<T>& x, T beta,
          const TiledMatrix<T>& y);

}  // namespace starling::algorithms
