#include "algorithms/dense/elementwise.hpp"

#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/identity.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "codelets/elementwise/transpose.hpp"

namespace starling::algorithms {

template <Scalar T>
void copy(Graph& graph, const Hints& hints, const TiledMatrix<T>& source,
          const TiledMatrix<T>& target, Result result, Operation operation) {
  const bool is_turned = operation != Operation::none;
  const Cuts rows(is_turned ? source.column_cuts() : source.row_cuts(), target.row_cuts());
  const Cuts columns(is_turned ? source.row_cuts() : source.column_cuts(), target.column_cuts());
  for (Index j = 0; j < columns.count(); ++j) {
    for (Index i = 0; i < rows.count(); ++i) {
      const Tile<T> from =
          is_turned ? source.block(columns[j], rows[i]) : source.block(rows[i], columns[j]);
      const Tile<T> to = target.block(rows[i], columns[j]);
      is_turned ? codelets::transpose(graph, hints, operation, from, to)
                : codelets::copy(graph, hints, from, to);
      graph.done_with(from);
    }
  }
  deliver(graph, target.tiles(), result);
}

template <Scalar T>
void set_identity(Graph& graph, const Hints& hints, const TiledMatrix<T>& a, Result result) {
  for (Index j = 0; j < a.column_cuts().count(); ++j) {
    for (Index i = 0; i < a.row_cuts().count(); ++i) {
      graph.submit<codelets::SetIdentity<T>>(hints, write(a.tile(i, j)),
                                             a.column_cuts()[j].first - a.row_cuts()[i].first);
    }
  }
  deliver(graph, a.tiles(), result);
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
STARLING_INSTANTIATE_FUNCTION(set_identity)
STARLING_INSTANTIATE_FUNCTION(scale)
STARLING_INSTANTIATE_FUNCTION(add)
STARLING_INSTANTIATE_FUNCTION(scale_rows)

}  // namespace starling::algorithms
