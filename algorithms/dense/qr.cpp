#include "algorithms/dense/qr.hpp"

#include "algorithms/dense/elementwise.hpp"
#include "codelets/qr/block_reflector.hpp"

namespace starling::algorithms {
namespace {

template <Scalar T>
struct Panel {
  Panel(const TiledMatrix<T>& a, const TiledMatrix<T>& all_t, Index k)
      : columns(all_t.column_cuts()[k]),
        v(a.block({columns.first, a.rows() - columns.first}, columns)),
        t(all_t.column(k).rows_before(columns.size)) {}

  /// `c` spans Q's order.
  void apply(Graph& graph, const Hints& hints, Side side, Operation operation,
             const Tile<T>& c) const {
    const Tile<T> reached =
        side == Side::left ? c.rows_from(columns.first) : c.block(0, columns.first, c.rows, v.rows);
    graph.submit<codelets::ApplyReflectors<T>>(hints, side, operation, read(v), read(t),
                                               update(reached));
  }

  Range columns;
  Tile<T> v;
  Tile<T> t;
};

}  // namespace

// Right-looking. The next panel is factored as soon as its own block column has been updated.
template <Scalar T>
void qr(Graph& graph, const TiledMatrix<T>& a, const TiledMatrix<T>& t, Result result,
        std::span<const Tile<T>> tau) {
  const Index panels = t.block_columns();
  const auto update_column = [&](Index k, Index j, const Tile<T>& c) {
    const Hints hints{.priority = narrow(a.block_columns() - j),
                      .lane = j <= k + 1 ? Lane::urgent : Lane::bulk,
                      .locality_group = j};
    Panel<T>(a, t, k).apply(graph, hints, Side::left, Operation::adjoint, c);
  };
  const auto factor = [&](Index k) {
    const Panel<T> panel(a, t, k);
    const Hints hints{
        .priority = narrow(a.block_columns()), .lane = Lane::urgent, .locality_group = k};
    const Tile<T> own_tau = tau.empty() ? Tile<T>{} : tau[k];
    graph.submit<codelets::QrPanel<T>>(hints, update(panel.v), write(panel.t), write(own_tau));
    graph.send_home(own_tau);
    const Tile<T>& own = a.column(k);
    if (const Index others = own.columns - panel.columns.size; others > 0)
      update_column(k, k, own.block(0, panel.columns.size, own.rows, others));
    deliver(graph, std::array{own}, result);
  };

  factor(0);
  for (Index k = 0; k < panels; ++k) {
    for (Index j = k + 1; j < a.block_columns(); ++j) {
      update_column(k, j, a.column(j));
      if (k + 1 == panels) deliver(graph, std::array{a.column(j)}, result);
      if (j == k + 1 && j < panels) factor(j);
    }
  }
}

template <Scalar T>
void apply_q(Graph& graph, QProduct product, const TiledMatrix<T>& a, const TiledMatrix<T>& t,
             const TiledMatrix<T>& c, Result result) {
  const Index panels = t.block_columns();
  for (Index k = 0; k < panels; ++k) {
    const Panel<T> panel(a, t, k);
    graph.submit<codelets::JoinReflectors<T>>({}, read(panel.v), update(panel.t));
  }
  const bool is_forward = (product.side == Side::left) != (product.operation == Operation::none);
  for (Index j = 0; j < std::ssize(c.tiles()); ++j) {
    for (Index step = 0; step < panels; ++step) {
      const Panel<T> panel(a, t, is_forward ? step : panels - 1 - step);
      // In the rows that this panel reaches, those columns still have only zeros.
      if (product.is_of_identity && c.column_cuts()[j].end() <= panel.columns.first) continue;
      panel.apply(graph, {.locality_group = j}, product.side, product.operation, c.tiles()[j]);
    }
    deliver(graph, std::array{c.tiles()[j]}, result);
  }
}

// Each chain factors its next row block beneath its R so far, and the chains' results are then
// merged in pairs. The zeros below R's diagonal stay zeros, so nothing has to be cleared in
// between.
template <Scalar T>
void reduce_tall(Graph& graph, const TallQrLayout& layout, Operation operation,
                 const TiledMatrix<T>& a, const TiledMatrix<T>& b, const TiledMatrix<T>& top) {
  const Index n = top.rows();
  const Range all{0, top.columns()};
  const Cuts blocks(operation == Operation::none ? a.rows() : a.columns(), layout.block_rows);
  const Index above = blocks.count() > 1 ? n : 0;
  std::vector<TiledMatrix<T>> work;
  std::vector<TiledMatrix<T>> t;
  for (Index chain = 0; chain < layout.chains; ++chain) {
    work.push_back(graph.keep(
        TiledMatrix<T>::zeros(above + blocks[0].size, all.size, {.columns = layout.width})));
    t.push_back(
        graph.keep(TiledMatrix<T>::zeros(std::min(layout.width, n), n, {.columns = layout.width})));
    // A tile that is written in pieces is fetched first, so its zeros would cross the bus.
    if (layout.is_on_gpu && (above > 0 || n % layout.width != 0))
      scale(graph, {}, T{0}, work.back(), Result::stays);
  }
  // Among several chains, each step is one task, so that its block stays in one core's cache.
  const auto absorb = [&](Index chain, Index rows, const auto& fill) {
    const auto steps = [&] {
      fill(work[chain].part({above, rows}, all));
      qr(graph, work[chain].part({0, above + rows}, all), t[chain], Result::stays);
    };
    layout.chains > 1 ? graph.fuse({.locality_group = chain}, {}, steps) : steps();
  };

  for (Index i = 0; i < blocks.count(); ++i) {
    const Range rows = blocks[i];
    absorb(i % layout.chains, rows.size, [&](const TiledMatrix<T>& room) {
      copy(graph, {}, operation == Operation::none ? a.part(rows, {0, n}) : a.part({0, n}, rows),
           room.part({0, rows.size}, {0, n}), Result::stays, operation);
      if (b.columns() == 0) return;
      copy(graph, {}, b.part(rows, {0, b.columns()}), room.part({0, rows.size}, {n, b.columns()}),
           Result::stays);
    });
  }
  for (Index distance = 1; distance < layout.chains; distance *= 2) {
    for (Index chain = 0; chain + distance < layout.chains; chain += 2 * distance) {
      absorb(chain, n, [&](const TiledMatrix<T>& room) {
        copy(graph, {}, work[chain + distance].part({0, n}, all), room, Result::stays);
      });
    }
  }
  copy(graph, {}, work[0].part({0, n}, all), top, Result::goes_home);
}

STARLING_INSTANTIATE_FUNCTION(qr)
STARLING_INSTANTIATE_FUNCTION(apply_q)
STARLING_INSTANTIATE_FUNCTION(reduce_tall)

}  // namespace starling::algorithms
