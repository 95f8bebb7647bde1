// C = α·op(A)·op(B) + β·C over tiles.
#pragma once

#include <optional>

#include "algorithms/algorithm.hpp"
#include "algorithms/dense/product_order.hpp"
#include "codelets/blas/callers_gemm.hpp"

namespace starling::algorithms {

/// op(A), seen in its own rows and columns.
template <Scalar T>
struct Factor {
  const TiledMatrix<T>& stored;
  Operation operation;

  [[nodiscard]] bool is_turned() const { return operation != Operation::none; }
  [[nodiscard]] const Cuts& row_cuts() const {
    return is_turned() ? stored.column_cuts() : stored.row_cuts();
  }
  [[nodiscard]] const Cuts& column_cuts() const {
    return is_turned() ? stored.row_cuts() : stored.column_cuts();
  }
  [[nodiscard]] Tile<T> block(Range i, Range j) const {
    return is_turned() ? stored.block(j, i) : stored.block(i, j);
  }
};

struct GemmSchedule {
  ProductOrder order;
  /// Tiles set out for the GPU this many products before their task is submitted.
  Index lookahead = 0;
  /// The products add up in tiles of their own, so that C is needed last and not first. The GPU
  /// then starts after two tiles, and the bus brings C when it has nothing else left to bring.
  bool sums_apart = false;
  /// Where the calling thread drives the GPU, with one task for each tile of a host's C: C does not
  /// go up at all, and the cores add β·C to each product when that has come back.
  bool adds_on_host = false;
  Result result = Result::stays;
  Placement placement = Placement::automatic;  ///< As a hint.
  /// How many tasks should be able to run at once.
  Index workers = 1;
  /// Among several GPUs, counting those of all ranks in a row of the grid: each tile of C stays on
  /// one, and whole columns of tiles do if they share out evenly.
  Index owners = 1;
  /// The products go to the cores in turn. Left to itself, dmda may give one core two of them.
  bool deals_to_cores = false;
  std::optional<codelets::CallersRoutine> routine;
  /// For matrices of one tile each: the team shares C in blocks of this shape.
  std::optional<runtime::TileShape> team_block;
};

/// The three matrices may be cut differently. The inner dimension is not 0.
template <Scalar T>
void gemm(Graph& graph, T alpha, const Factor<T>& a, const Factor<T>& b, T beta,
          const TiledMatrix<T>& c, const GemmSchedule& schedule);

}  // namespace starling::algorithms
