#include "algorithms/dense/copy.hpp"

#include "codelets/elementwise/copy.hpp"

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

#define INSTANTIATE(T) template decltype(copy<T>) copy<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
