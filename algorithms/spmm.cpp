#include "algorithms/spmm.hpp"

#include "codelets/spmm.hpp"

namespace starling::algorithms {

template <Scalar T>
void spmm(Graph& graph, T alpha, const RowBlocks<T>& a, const TiledMatrix<T>& x, T beta,
          const TiledMatrix<T>& y) {
  for (Index j = 0; j < x.block_columns(); ++j) {
    for (Index i = 0; i < a.cuts.count(); ++i) {
      const RowBlock<T>& block = a.blocks[i];
      codelets::multiply_sparse(graph, {.placement = block.placement}, alpha, block.rows,
                                x.column(j), beta, y.tile(i, j));
      graph.send_home(y.tile(i, j));
    }
  }
}

#define INSTANTIATE(T) template decltype(spmm<T>) spmm<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
