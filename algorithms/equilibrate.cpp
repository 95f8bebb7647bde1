#include "algorithms/equilibrate.hpp"

#include "codelets/measure_rows.hpp"

namespace starling::algorithms {

template <Scalar T>
RowSizes measure_rows(Graph& graph, const TiledMatrix<T>& a, Index workers) {
  const Index n = a.rows();
  const Index chains = std::min(workers, a.block_columns());
  std::vector<double> sizes(2 * n * chains);
  {
    const TiledMatrix<double> tiles(view(sizes, n, 2 * chains), {}, {.columns = 2});
    for (Index j = 0; j < a.block_columns(); ++j) {
      codelets::measure_rows(graph, {}, a.column(j), tiles.column(j % chains));
    }
    deliver(graph, tiles.tiles(), Result::goes_home);
    graph.wait();
  }
  RowSizes rows;
  for (Index i = 0; i < n; ++i) {
    double largest = 0;
    double sum = 0;
    for (Index chain = 0; chain < chains; ++chain) {
      largest = std::max(largest, sizes[i + 2 * chain * n]);
      sum += sizes[i + (2 * chain + 1) * n];
    }
    rows.scales.push_back(codelets::scale_for(largest));
    if (sum > rows.norm || std::isnan(sum)) rows.norm = sum;
  }
  return rows;
}

template <Scalar T>
std::vector<double> demote(Graph& graph, const TiledMatrix<T>& a,
                           const std::vector<double>& row_scales,
                           const TiledMatrix<Single<T>>& low) {
  std::vector<double> column_scales(a.columns());
  const Tile<double> rows = runtime::make_tile(view(row_scales, a.rows(), 1));
  const TiledMatrix<double> columns(view(column_scales, a.columns(), 1), {},
                                    {.rows = a.column_cuts()[0].size});
  for (Index j = 0; j < a.block_columns(); ++j) {
    codelets::demote(graph, {}, a.column(j), rows, low.column(j), columns.tile(j));
    graph.send_home(columns.tile(j));
  }
  graph.wait();
  return column_scales;
}

#define MEASURE(T) template decltype(measure_rows<T>) measure_rows<T>;
STARLING_FOR_EACH_SCALAR(MEASURE)
#define DEMOTE(T) template decltype(demote<T>) demote<T>;
STARLING_FOR_EACH_DOUBLE(DEMOTE)

}  // namespace starling::algorithms
