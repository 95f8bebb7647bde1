#include "algorithms/dense/norm.hpp"

#include "codelets/elementwise/norm.hpp"

namespace starling::algorithms {
namespace {

using codelets::LargestModulus;
using codelets::Lines;
using codelets::SumOfSquares;

template <class Tally, Scalar T>
Tally tally_of_all(Graph& graph, const Hints& hints, const TiledMatrix<T>& a) {
  const Index count = std::ssize(a.tiles());
  std::vector<Tally> tallies(count);
  const TiledMatrix<Tally> results(view(tallies, count, 1), {}, {.rows = 1});
  for (Index i = 0; i < count; ++i) {
    codelets::tally_entries(graph, hints, a.tiles()[i], results.tile(i));
    graph.send_home(results.tile(i));
  }
  graph.wait();
  Tally all{};
  for (const Tally& tally : tallies) all.merge(tally);
  return all;
}

template <Scalar T>
double largest_line_sum(Graph& graph, const Hints& hints, Lines lines, const TiledMatrix<T>& a) {
  const bool of_rows = lines == Lines::rows;
  const Cuts& bands = of_rows ? a.row_cuts() : a.column_cuts();
  const Index pieces = (of_rows ? a.column_cuts() : a.row_cuts()).count();
  // A tile that holds whole lines gives only its largest sum. Otherwise a thin matrix would have
  // as many sums as entries.
  const Index height = pieces == 1 ? bands.count() : bands.extent();
  std::vector<double> storage(height * pieces);
  const View<double> sums = view(storage, height, pieces);
  std::vector<Tile<double>> results;
  for (Index band = 0; band < bands.count(); ++band) {
    const Range own = pieces == 1 ? Range{band, 1} : bands[band];
    for (Index piece = 0; piece < pieces; ++piece) {
      results.push_back(runtime::make_tile(sums.block(own.first, piece, own.size, 1)));
      codelets::sum_lines(graph, hints, lines, of_rows ? a.tile(band, piece) : a.tile(piece, band),
                          results.back());
      graph.send_home(results.back());
    }
  }
  graph.wait();
  LargestModulus largest{};
  for (Index line = 0; line < height; ++line) {
    double sum = 0;
    for (Index piece = 0; piece < pieces; ++piece) sum += sums(line, piece);
    largest.include(sum);
  }
  return largest.value;
}

}  // namespace

template <Scalar T>
double norm(Graph& graph, const Hints& hints, Norm which, const TiledMatrix<T>& a) {
  if (which == Norm::frobenius) return tally_of_all<SumOfSquares>(graph, hints, a).root();
  if (which == Norm::max) return tally_of_all<LargestModulus>(graph, hints, a).value;
  return largest_line_sum(graph, hints, which == Norm::one ? Lines::columns : Lines::rows, a);
}

STARLING_INSTANTIATE_FUNCTION(norm)

}  // namespace starling::algorithms
