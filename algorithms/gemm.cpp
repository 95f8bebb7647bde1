#include "algorithms/gemm.hpp"

#include "codelets/add.hpp"
#include "codelets/scale.hpp"

namespace starling::algorithms {
namespace {

/// Where C has too few tiles for the workers, the sum over k is dealt out to several chains. The
/// first adds into C, and each of the others into a matrix of its own.
template <Scalar T>
std::vector<TiledMatrix<T>> partial_sums(const Cuts& rows, const Cuts& columns, Index steps,
                                         Index workers) {
  constexpr Index most_bytes = Index{512} << 20;
  const Index chains =
      std::min({workers / (rows.count() * columns.count()), steps,
                1 + most_bytes / Index{sizeof(T)} / rows.extent() / columns.extent()});
  std::vector<TiledMatrix<T>> sums;
  for (Index chain = 1; chain < chains; ++chain)
    sums.push_back(TiledMatrix<T>::zeros(rows, columns));
  return sums;
}

}  // namespace

template <Scalar T>
void gemm(Graph& graph, T alpha, const Factor<T>& a, const Factor<T>& b, T beta,
          const TiledMatrix<T>& c, const GemmSchedule& schedule) {
  const Cuts rows(a.row_cuts(), c.row_cuts());
  const Cuts columns(b.column_cuts(), c.column_cuts());
  const Cuts depth(a.column_cuts(), b.row_cuts());
  const auto& sums = graph.keep(partial_sums<T>(rows, columns, depth.count(), schedule.workers));
  const Index chains = 1 + std::ssize(sums);
  const Hints hints{.placement = schedule.placement};

  visit_growing_box({rows.count(), columns.count(), depth.count()}, schedule.resident, [&](Box at) {
    const Tile<T> target = c.block(rows[at.i], columns[at.j]);
    const Index chain = at.k % chains;
    const T kept = at.k == 0 ? beta : T(at.k < chains ? 0 : 1);
    const auto multiply_add = [&](const auto&... routine) {
      codelets::multiply_add(graph, hints, a.block(rows[at.i], depth[at.k]),
                             b.block(depth[at.k], columns[at.j]),
                             chain == 0 ? target : sums[chain - 1].tile(at.i, at.j),
                             {a.operation, b.operation, alpha, kept}, routine...);
    };
    schedule.routine ? multiply_add(*schedule.routine) : multiply_add();
    if (at.k + 1 < depth.count()) return;
    for (const TiledMatrix<T>& sum : sums)
      codelets::add(graph, hints, T{1}, sum.tile(at.i, at.j), T{1}, target);
    if (schedule.result == Result::goes_home) graph.send_home(target);
    if (schedule.resident.k != GemmSchedule::all) graph.retire(target);
  });
}

template <Scalar T>
void scale(Graph& graph, const Hints& hints, T beta, const TiledMatrix<T>& c, Result result) {
  for (const Tile<T>& tile : c.tiles()) {
    codelets::scale(graph, hints, tile, beta);
    if (result == Result::goes_home) graph.send_home(tile);
  }
}

#define INSTANTIATE(T)                \
  template decltype(gemm<T>) gemm<T>; \
  template decltype(scale<T>) scale<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
