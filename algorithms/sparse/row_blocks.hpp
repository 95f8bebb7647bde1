// The caller's matrix, cut into row blocks and checked.
#pragma once

#include <starling/csr.hpp>

#include "algorithms/algorithm.hpp"
#include "algorithms/sparse/row_survey.hpp"
#include "codelets/sparse/sparse_block.hpp"

namespace starling::algorithms {

/// A vector, cut like the rows of the matrix.
template <Scalar T>
using Blocks = std::vector<Tile<T>>;

/// A CSR view with at least one row, and where its arrays lie.
template <Scalar T>
struct CsrSource {
  CsrView<T> view;
  std::string call;  ///< For messages.
  runtime::Location starts;
  runtime::Location columns;
  runtime::Location values;
  Index entries = 0;    ///< By the last row start; the other two arrays are that long.
  Index first_row = 0;  ///< Where the rows are one rank's part of a matrix.

  /// Counts from 0, whatever the matrix's base.
  [[nodiscard]] Index start_of(Index row) const;
  /// Reads that last start. Throws an `ArgumentError` unless the first is the base, and the last
  /// agrees with the lengths that are known.
  Index count_entries() const;  // NOLINT(modernize-use-nodiscard)
};

/// A square matrix with at least one row.
template <Scalar T>
struct DenseSource {
  View<const T> view;
  runtime::Location values;
  bool is_transposed = false;  ///< The view is of Aᵀ. Only the direct methods take that.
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

/// Has either sparse rows or dense ones.
template <Scalar T>
struct RowBlock {
  codelets::SparseBlock<T> rows;
  Tile<T> dense;
  Range columns;  ///< Covers all its entries, and starts at 0 if the rows are uneven.
  Placement placement = Placement::automatic;
  int rank = runtime::Owner::each;
  /// Takes the place of the values for the solvers, where the survey has a `shift`.
  Tile<T> shifted;

  [[nodiscard]] codelets::SparseBlock<T> rows_for_solvers() const {
    codelets::SparseBlock<T> block = rows;
    if (shifted.data && !dense.data) block.values = shifted;
    return block;
  }
  [[nodiscard]] const Tile<T>& dense_for_solvers() const {
    return shifted.data && dense.data ? shifted : dense;
  }
};

/// What every rank of a cluster knows of each block.
struct BlockOutline {
  Index rows;
  Range columns;
  Index rank;
  RowSurvey survey;  ///< Of the rank's rows.
};

template <Scalar T>
class RowBlocks {
 public:
  /// Waits for the check, and throws an `ArgumentError` that names the first bad row.
  RowBlocks(Graph& graph, const CsrSource<T>& source, const RowLayout& wanted, bool for_solvers);
  RowBlocks(Graph& graph, const DenseSource<T>& source, const RowLayout& wanted, bool for_solvers);
  /// The blocks of all ranks, of which only this rank's have entries. `own` is null if it has none.
  RowBlocks(const RowBlocks* own, int rank, IndexBase base, std::span<const BlockOutline> outlines);

  /// For that constructor.
  [[nodiscard]] std::vector<BlockOutline> outlines(int rank) const;

  /// Gives the solvers a scaled copy of the values, if these are so large or small that products
  /// would leave the range. `whole` is the survey of all ranks' rows.
  void shift_into_range(Graph& graph, const RowSurvey& whole);

  /// A vector with a tile for each block, of which this rank's lie in `own`.
  [[nodiscard]] std::vector<Tile<T>> vector_in(View<const T> own, const runtime::Location& location,
                                               const std::shared_ptr<void>& keeper = {}) const;
  /// The same, of unknown contents.
  [[nodiscard]] std::vector<Tile<T>> new_vector(Graph& graph) const;
  /// Of unknown contents, on the rank of that block.
  template <class U>
  [[nodiscard]] Tile<U> new_tile(Graph& graph, Index block, Index rows = 1,
                                 Index columns = 1) const {
    const int rank = blocks[block].rank;
    return rank == rank_ ? owned_by(rank, graph.scratch<U>(rows, columns))
                         : runtime::make_remote<U>(rank, rows, columns);
  }

  /// For a solver's tasks on that block.
  [[nodiscard]] Hints step_hints(Index block) const {
    // One block may have any core or GPU, so that solves from several threads run side by side.
    const int place = cuts.count() > 1 ? narrow(block) : -1;
    return {.placement = blocks[block].placement,
            .core = place,
            .locality_group = place,
            .may_skip = true};
  }

  /// Throws an `ArgumentError` if an entry of the diagonal is zero.
  void require_diagonal() const;

  RowLayout layout;  ///< Of this rank's rows.
  Cuts cuts;
  std::vector<RowBlock<T>> blocks;
  std::vector<Range> groups;  ///< The blocks of each rank that has any.

  // For the solvers alone. The vectors are those of `codelets::RowScales`.
  RowSurvey survey;
  std::vector<Tile<T>> inverse_diagonal;
  std::vector<Tile<T>> inverse_sizes;

 private:
  RowBlocks(Graph& graph, Index rows, IndexBase base, const RowLayout& wanted, bool for_solvers);
  [[nodiscard]] Hints hints_for(Index block) const {
    return {.placement = blocks[block].placement, .core = narrow(block), .locality_group = block};
  }

  IndexBase base_;
  int rank_ = runtime::Owner::each;
  Index own_rows_;
  Index first_row_ = 0;
};

}  // namespace starling::algorithms
