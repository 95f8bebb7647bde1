#include "algorithms/dense/lu_solve.hpp"

#include "codelets/lu/permute_rows.hpp"
#include "codelets/lu/substitute.hpp"

namespace starling::algorithms {
namespace {

template <Scalar T>
void solve_group(Graph& graph, Operation operation, const TiledMatrix<T>& factors,
                 const Tile<std::int32_t>& order, std::span<const Tile<T>> group, bool prefetches) {
  const bool turned = operation != Operation::none;
  const auto permute = [&] {
    if (!order.data) return;
    const Tile<std::int32_t> sources = order.block(0, turned ? 1 : 0, order.rows, 1);
    for (const Tile<T>& x : group) codelets::permute_rows(graph, {}, sources, x);
  };
  const auto step = [&](Triangle triangle, Index k) {
    const Range diagonal = factors.column_cuts()[k];
    const auto rows_of = [&](const Tile<T>& tile) {
      return triangle == Triangle::upper ? tile.rows_before(diagonal.first + diagonal.size)
                                         : tile.rows_from(diagonal.first);
    };
    const Tile<T> column = rows_of(factors.column(k));
    if (prefetches) graph.prefetch(column);
    for (const Tile<T>& x : group) {
      codelets::substitute(graph, {}, codelets::lu_factor(triangle, operation), column, rows_of(x));
    }
    graph.done_with(column);
  };

  // A = Pᵀ·L·U, and Aᵀ = Uᵀ·Lᵀ·P.
  const Index steps = factors.block_columns();
  if (!turned) permute();
  for (Index k = 0; k < steps; ++k) step(turned ? Triangle::upper : Triangle::lower, k);
  for (Index k = steps - 1; k >= 0; --k) step(turned ? Triangle::lower : Triangle::upper, k);
  if (turned) permute();
}

}  // namespace

template <Scalar T>
void lu_solve(Graph& graph, Operation operation, const TiledMatrix<T>& factors,
              const Tile<std::int32_t>& order, const TiledMatrix<T>& b,
              const SolveSchedule& schedule) {
  for (std::span<const Tile<T>> left = b.tiles(); !left.empty();) {
    const auto group = left.first(std::min<std::size_t>(schedule.group, left.size()));
    left = left.subspan(group.size());
    const auto solve = [&] {
      solve_group(graph, operation, factors, order, group, !schedule.fused);
    };
    if (schedule.fused) {
      graph.fuse({}, {}, solve);
    } else {
      solve();
    }
    deliver(graph, group, schedule.result);
  }
}

STARLING_INSTANTIATE_FUNCTION(lu_solve)

}  // namespace starling::algorithms
