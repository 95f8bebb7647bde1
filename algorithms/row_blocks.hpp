// The caller's CSR matrix, cut into row blocks and checked.
#pragma once

#include <starling/sparse.hpp>

#include "algorithms/algorithm.hpp"
#include "codelets/sparse_block.hpp"

namespace starling::algorithms {

/// A CSR view with at least one row, and where its arrays lie.
template <Scalar T>
struct CsrSource {
  CsrView<T> view;
  runtime::Location starts;
  runtime::Location columns;
  runtime::Location values;
  Index entries = 0;  ///< By the last row start; the other two arrays are that long.

  /// Counts from 0, whatever the matrix's base.
  [[nodiscard]] Index start_of(Index row) const;
};

struct RowLayout {
  Index block_rows = 0;
  /// Where rows stay, so that an iteration moves only the edges of its vectors: those before
  /// `gpu_rows` on a GPU, and the others on the cores. If negative, the scheduler decides.
  Index gpu_rows = -1;
  Index leading_rows = 0;  ///< Of the first block, if it differs.

  [[nodiscard]] runtime::TileShape tiles(Index columns = 1) const {
    return {block_rows, columns, leading_rows};
  }
};

template <Scalar T>
struct RowBlock {
  codelets::SparseBlock<T> rows;
  Tile<Real<T>> inverse_diagonal;  ///< Left out unless asked for.
  Range columns;                   ///< Covers all its entries.
  Placement placement;
};

template <Scalar T>
struct RowBlocks {
  /// Waits for the check, and throws an `ArgumentError` that names the first bad row.
  RowBlocks(Graph& graph, const CsrSource<T>& source, const RowLayout& wanted,
            bool invert_diagonal);

  RowLayout layout;
  Cuts cuts;
  std::vector<RowBlock<T>> blocks;
};

}  // namespace starling::algorithms
