#include "algorithms/sparse/spmm.hpp"

#include "codelets/elementwise/scale_add.hpp"
#include "codelets/sparse/checked_spmv.hpp"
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

template <Scalar T>
bool checked_spmv(Graph& graph, T alpha, const CsrSource<T>& a, const Tile<T>& x, T beta,
                  const Tile<T>& y) {
  using runtime::make_tile;
  const auto columns = make_tile(view(a.view.column_index.data, a.entries, 1), a.columns);
  const auto values = make_tile(view(a.view.values.data, a.entries, 1), a.values);
  const auto is_bad = runtime::make_scratch<std::int32_t>();
  const auto multiply = [&]<class Start>(const VectorView<const Start>& given) {
    const auto starts = make_tile(view(given.data, a.view.rows + 1, 1), a.starts);
    graph.submit<codelets::CheckedSpmv<T, Start>>({}, read(starts), read(columns), read(values),
                                                  read(x), update(y), write(is_bad), alpha, beta,
                                                  static_cast<int>(a.view.base));
    return graph.value_of(is_bad) == 0;
  };
  return std::visit(multiply, a.view.row_start);
}

STARLING_INSTANTIATE_FUNCTION(spmm)
STARLING_INSTANTIATE_FUNCTION(checked_spmv)

}  // namespace starling::algorithms
