#include "algorithms/lu_solve.hpp"
#include "codelets/substitute.hpp"
#include "codelets/swap_rows.hpp"

namespace starling::algorithms {

template <Scalar T>
void lu_solve(Graph& graph, const TiledMatrix<T>& factors, std::span<const Tile<Pivot>> pivots,
              const TiledMatrix<T>& b, Result result) {
  using codelets::Triangle;
  const Cuts& cuts = factors.column_cuts();
  for (const Tile<T>& x : b.tiles()) {
    codelets::swap_rows(graph, {}, pivots, x);
    for (Index k = 0; k < cuts.count(); ++k) {
      const Index top = cuts[k].first;
      codelets::substitute(graph, {}, Triangle::unit_lower, factors.column(k).rows_from(top),
                           x.rows_from(top));
    }
    for (Index k = cuts.count() - 1; k >= 0; --k) {
      const Index bottom = cuts[k].first + cuts[k].size;
      codelets::substitute(graph, {}, Triangle::upper, factors.column(k).rows_before(bottom),
                           x.rows_before(bottom));
    }
    if (result == Result::goes_home) graph.send_home(x);
  }
}

#define INSTANTIATE(T) template decltype(lu_solve<T>) lu_solve<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
