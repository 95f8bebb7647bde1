#include "algorithms/gemm.hpp"

#include "codelets/gemm.hpp"
#include "codelets/scale.hpp"

namespace starling::algorithms {

template <Scalar T>
void gemm(Graph& graph, T alpha, const Factor<T>& a, const Factor<T>& b, T beta,
          const TiledMatrix<T>& c, const GemmSchedule& schedule) {
  const Cuts rows(a.row_cuts(), c.row_cuts());
  const Cuts columns(b.column_cuts(), c.column_cuts());
  const Cuts depth(a.column_cuts(), b.row_cuts());
  const bool all_fits = schedule.resident.k == GemmSchedule::all;

  visit_growing_box({rows.count(), columns.count(), depth.count()}, schedule.resident, [&](Box at) {
    const Tile<T> target = c.block(rows[at.i], columns[at.j]);
    codelets::multiply_add(graph, {}, a.block(rows[at.i], depth[at.k]),
                           b.block(depth[at.k], columns[at.j]), target,
                           {a.operation, b.operation, alpha, at.k == 0 ? beta : T{1}});
    if (at.k + 1 < depth.count()) return;
    if (schedule.result == Result::goes_home) graph.send_home(target);
    if (!all_fits) graph.retire(target);
  });
}

template <Scalar T>
void scale(Graph& graph, T beta, const TiledMatrix<T>& c, Result result) {
  for (const Tile<T>& tile : c.tiles()) {
    codelets::scale(graph, {}, tile, beta);
    if (result == Result::goes_home) graph.send_home(tile);
  }
}

#define INSTANTIATE(T)                \
  template decltype(gemm<T>) gemm<T>; \
  template decltype(scale<T>) scale<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
