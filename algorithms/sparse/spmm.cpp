#include "algorithms/sparse/spmm.hpp"

#include "codelets/elementwise/scale_add.hpp"
#include "codelets/sparse/spmm.hpp"
#include "codelets/sparse/spmm_locality.hpp"

namespace starling::algorithms {

template <Scalar T>
void spmm(Graph& graph, T alpha, const RowBlocks<T>& a, const TiledMatrix<T>& x, T beta,
          const TiledMatrix<T>& y, const SpmmSchedule& schedule) {
  const auto place = [&](const RowBlock<T>& block) {
    return schedule.placement == Placement::automatic ? block.placement : schedule.placement;
  };
  auto locality = codelets::Locality::unknown;
  if (schedule.samples_locality && alpha != T{0} && place(a.blocks.front()) == Placement::gpu) {
    // The last block stands for all. It was checked last, and so is still where that happened.
    const RowBlock<T>& last = a.blocks.back();
    locality = codelets::locality_of(graph, {.placement = place(last)}, last.rows.starts,
                                     last.rows.columns, last.rows.base);
  }

  const Index panels = (schedule.row_major ? y.row_cuts() : y.column_cuts()).count();
  for (Index j = 0; j < panels; ++j) {
    for (Index i = 0; i < a.cuts.count(); ++i) {
      const RowBlock<T>& block = a.blocks[i];
      const Hints hints{.placement = place(block)};
      const Tile<T>& result = schedule.row_major ? y.tile(j, i) : y.tile(i, j);
      if (alpha == T{0} || block.rows.entries() == 0) {
        codelets::scale(graph, hints, result, beta);
      } else {
        codelets::multiply_sparse(
            graph, hints, alpha, block.rows, x.tiles()[j], beta, result,
            {.row_major = schedule.row_major, .reached = block.columns, .locality = locality});
      }
      graph.send_home(result);
    }
  }
}

STARLING_INSTANTIATE_FUNCTION(spmm)

}  // namespace starling::algorithms
