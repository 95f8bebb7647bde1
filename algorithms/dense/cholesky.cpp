#include "algorithms/dense/cholesky.hpp"

#include "algorithms/dense/blas3.hpp"
#include "algorithms/dense/elementwise.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/blas/herk.hpp"
#include "codelets/blas/trsm.hpp"

namespace starling::algorithms {
namespace {

/// A(j, j) −= L(j, k)·L(j, k)ᴴ.
template <Scalar T>
void update_diagonal(Graph& graph, const Hints& hints, const Hermitian<T>& a, Index j, Index k) {
  const Operation operation = a.is_lower() ? Operation::none : Operation::adjoint;
  codelets::herk(graph, hints, a(j, k), a(j, j), {a.stored, operation, -1, 1});
}

/// A(i, j) −= L(i, k)·L(j, k)ᴴ.
template <Scalar T>
void subtract_product(Graph& graph, const Hints& hints, const Hermitian<T>& a, Index i, Index j,
                      Index k) {
  if (a.is_lower()) {
    codelets::gemm(graph, hints, a(i, k), a(j, k), a(i, j),
                   {.op_b = Operation::adjoint, .alpha = -1});
  } else {
    codelets::gemm(graph, hints, a(j, k), a(i, k), a(i, j),
                   {.op_a = Operation::adjoint, .alpha = -1});
  }
}

/// L(i, j) = A(i, j)·L(j, j)⁻ᴴ.
template <Scalar T>
void solve_below(Graph& graph, const Hints& hints, const Hermitian<T>& a, Index i, Index j) {
  const Side side = a.is_lower() ? Side::right : Side::left;
  codelets::trsm(graph, hints, {a.stored, Operation::adjoint, Diagonal::non_unit, side}, T{1},
                 a(j, j), a(i, j));
}

}  // namespace

// Left-looking, so a GPU needs the columns one after the other, and is done with them in that
// order.
template <Scalar T>
std::vector<Tile<CholeskyInfo>> cholesky(Graph& graph, const Hermitian<T>& a, Result result) {
  std::vector<Tile<CholeskyInfo>> infos;
  for (Index j = 0; j < a.order(); ++j) {
    const int priority = narrow(a.order() - j);
    const Hints diagonal{.priority = priority + 1, .lane = Lane::urgent, .locality_group = j};
    for (Index k = 0; k < j; ++k) update_diagonal(graph, diagonal, a, j, k);
    infos.push_back(runtime::make_scratch<CholeskyInfo>());
    codelets::factor_diagonal(graph, diagonal, a.stored, a(j, j), infos.back());
    deliver(graph, std::array{a(j, j)}, result);

    for (Index i = j + 1; i < a.order(); ++i) {
      const Hints below{.priority = priority, .locality_group = i};
      for (Index k = 0; k < j; ++k) subtract_product(graph, below, a, i, j, k);
      solve_below(graph, below, a, i, j);
      deliver(graph, std::array{a(i, j)}, result);
    }
  }
  return infos;
}

// Right-looking, so a rank needs its copies of a block column for one step only. The next column
// comes first, and can be factored while the others are still being updated.
template <Scalar T>
std::vector<Tile<CholeskyInfo>> cholesky_on_ranks(Graph& graph, const Hermitian<T>& a) {
  std::vector<Tile<CholeskyInfo>> infos;
  const auto hints = [&](Index j) { return Hints{.priority = narrow(a.order() - j)}; };
  const auto factor = [&](Index j) {
    const int rank = a(j, j).data->owner.rank;
    infos.push_back(owned_by(rank, graph.scratch<CholeskyInfo>()));
    codelets::factor_diagonal(graph, hints(j), a.stored, a(j, j), infos.back());
    for (Index i = j + 1; i < a.order(); ++i) solve_below(graph, hints(j), a, i, j);
  };
  factor(0);
  for (Index k = 0; k < a.order(); ++k) {
    for (Index j = k + 1; j < a.order(); ++j) {
      update_diagonal(graph, hints(j), a, j, k);
      for (Index i = j + 1; i < a.order(); ++i) subtract_product(graph, hints(j), a, i, j, k);
      if (j == k + 1) factor(j);
    }
    for (Index i = k; i < a.order(); ++i) {
      graph.done_with(a(i, k));
      graph.send_home(a(i, k));
    }
  }
  return infos;
}

CholeskyInfo outcome_of(Graph& graph, const Cuts& cuts,
                        const std::vector<Tile<CholeskyInfo>>& records) {
  CholeskyInfo whole;
  for (Index j = 0; j < cuts.count() && whole.info == 0; ++j) {
    const CholeskyInfo part = graph.value_of(records[j]);
    whole.not_finite |= part.not_finite;
    if (part.info != 0) whole.info = narrow(cuts[j].first + part.info);
  }
  return whole;
}

template <Scalar T>
void cholesky_solve(Graph& graph, const Hermitian<T>& l, const TiledMatrix<T>& b, Result result) {
  const Operation forward = l.is_lower() ? Operation::none : Operation::adjoint;
  const Operation backward = l.is_lower() ? Operation::adjoint : Operation::none;
  for (Index j = 0; j < b.column_cuts().count(); ++j) {
    const TiledMatrix<T> x = b.part({0, b.rows()}, b.column_cuts()[j]);
    trsm(graph, {l.stored, forward}, T{1}, l.tiles, x, Result::stays);
    trsm(graph, {l.stored, backward}, T{1}, l.tiles, x, result);
  }
}

// From the diagonal down, a block column of the inverse needs only the factor's trailing part.
template <Scalar T>
void cholesky_invert(Graph& graph, const Hermitian<T>& l, const TiledMatrix<T>& inverse,
                     Result result) {
  for (Index j = 0; j < l.order(); ++j) {
    const Range own = inverse.column_cuts()[j];
    const Range down{own.first, inverse.rows() - own.first};
    const Range below{own.end(), down.size - own.size};
    set_identity(graph, {}, inverse.part(down, own), Result::stays);
    cholesky_solve<T>(graph, {l.tiles.part(down, down), l.stored}, inverse.part(down, own), result);
    copy(graph, {}, inverse.part(below, own), inverse.part(own, below), result, Operation::adjoint);
  }
}

STARLING_INSTANTIATE_FUNCTION(cholesky)
STARLING_INSTANTIATE_FUNCTION(cholesky_on_ranks)
STARLING_INSTANTIATE_FUNCTION(cholesky_solve)
STARLING_INSTANTIATE_FUNCTION(cholesky_invert)

}  // namespace starling::algorithms
