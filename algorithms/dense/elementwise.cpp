#include "algorithms/dense/elementwise.hpp"

#include "codelets/elementwise/add.hpp"
#include "codelets/elementwise/scale_rows.hpp"

namespace starling::algorithms {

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

#define INSTANTIATE(T)              \
  template decltype(add<T>) add<T>; \
  template decltype(scale_rows<T>) scale_rows<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
