#include "algorithms/dense/elementwise.hpp"

#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/scale_add.hpp"

namespace starling::algorithms {

template <Scalar T>
void copy(Graph& graph, const Hints& hints, const TiledMatrix<T>& source,
          const TiledMatrix<T>& target, Result result) {
  const Cuts rows(source.row_cuts(), target.row_cuts());
  const Cuts columns(source.column_cuts(), target.column_cuts());
  for (Index j = 0; j < columns.count(); ++j) {
    for (Index i = 0; i < rows.count(); ++i) {
      codelets::copy(graph, hints, source.block(rows[i], columns[j]),
                     target.block(rows[i], columns[j]));
      graph.done_with(source.block(rows[i], columns[j]));
    }
  }
  deliver(graph, target.tiles(), result);
}

template <Scalar T>
void scale(Graph& graph, const Hints& hints, T beta, const TiledMatrix<T>& c, Result result) {
  for (const Tile<T>& tile : c.tiles()) {
    codelets::scale(graph, hints, tile, beta);
    if (result == Result::goes_home) graph.send_home(tile);
  }
}

template <Scalar T>
void add(Graph& graph, const Hints& hints, T alpha, const TiledMatrix<T>& a, T beta,
         const TiledMatrix<T>& b, Result result) {
  const Cuts rows(a.row_cuts(), b.row_cuts());
  const Cuts columns(a.column_cuts(), b.column_cuts());
  for (Index j = 0; j < columns.count(); ++j) {
    for (Index i = 0; i < rows.count(); ++i) {
      codelets::add(graph, hints, alpha, a.block(rows[i], columns[j]), beta,
                    b.block(rows[i], columns[j]));
    }
  }
  deliver(graph, b.tiles(), result);
}

template <Scalar T>
void scale_rows(Graph& graph, const Hints& hints, const TiledMatrix<T>& h, const TiledMatrix<T>& a,
                Result result) {
  const Cuts rows(h.row_cuts(), a.row_cuts());
  const Cuts& columns = a.column_cuts();
  for (Index j = 0; j < columns.count(); ++j) {
    for (Index i = 0; i < rows.count(); ++i)
      codelets::scale_rows(graph, hints, h.block(rows[i], {0, 1}), a.block(rows[i], columns[j]));
  }
  deliver(graph, a.tiles(), result);
}

STARLING_INSTANTIATE_FUNCTION(copy)
STARLING_INSTANTIATE_FUNCTION(scale)
STARLING_INSTANTIATE_FUNCTION(add)
STARLING_INSTANTIATE_FUNCTION(scale_rows)

}  // namespace starling::algorithms
