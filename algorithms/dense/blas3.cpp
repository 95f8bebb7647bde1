// Each loop is written for a square matrix on the left. On the right, the same loop runs with the
// indices of the tiles exchanged.
#include "algorithms/dense/blas3.hpp"

#include "codelets/blas/gemm.hpp"
#include "codelets/blas/hemm.hpp"
#include "codelets/blas/syrk.hpp"
#include "codelets/blas/trmm.hpp"
#include "codelets/blas/trsm.hpp"

namespace starling::algorithms {
namespace {

/// A matrix beside the square one. i counts along that one's order, and j the independent blocks.
template <Scalar T>
struct Beside {
  const TiledMatrix<T>& tiles;
  Side side;

  [[nodiscard]] Index blocks() const {
    return (side == Side::left ? tiles.column_cuts() : tiles.row_cuts()).count();
  }
  const Tile<T>& operator()(Index i, Index j) const {
    return side == Side::left ? tiles.tile(i, j) : tiles.tile(j, i);
  }
};

/// C = α·op(A)·B + β·C, or on the right α·B·op(A) + β·C.
template <Scalar T>
void multiply_from(Side side, Graph& graph, const Hints& hints, T alpha, Operation operation,
                   const Tile<T>& a, const Tile<T>& b, T beta, const Tile<T>& c) {
  if (side == Side::left)
    return codelets::gemm(graph, hints, a, b, c, {operation, Operation::none, alpha, beta});
  codelets::gemm(graph, hints, b, a, c, {Operation::none, operation, alpha, beta});
}

/// A triangular matrix, seen as a lower one on the left. An upper one is read from its far end.
template <Scalar T>
struct AsLower {
  const TiledMatrix<T>& tiles;
  TriangularForm form;
  Index order = tiles.row_cuts().count();
  bool is_turned = (form.operation != Operation::none) != (form.side == Side::right);

  /// Of the block that is i-th in this order.
  [[nodiscard]] Index place(Index i) const {
    return (form.triangle == Triangle::lower) != is_turned ? i : order - 1 - i;
  }
  const Tile<T>& operator()(Index i, Index k) const {
    return is_turned ? tiles.tile(place(k), place(i)) : tiles.tile(place(i), place(k));
  }
};

}  // namespace

template <Scalar T>
void trsm(Graph& graph, TriangularForm form, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, Result result) {
  const AsLower<T> l{a, form};
  const Beside<T> x{b, form.side};
  for (Index j = 0; j < x.blocks(); ++j) {
    for (Index k = 0; k < l.order; ++k) {
      const T scale = k == 0 ? alpha : T{1};
      codelets::trsm(graph, {}, form, scale, l(k, k), x(l.place(k), j));
      deliver(graph, std::array{x(l.place(k), j)}, result);
      for (Index i = k + 1; i < l.order; ++i) {
        multiply_from(form.side, graph, {}, T{-1}, form.operation, l(i, k), x(l.place(k), j), scale,
                      x(l.place(i), j));
      }
      for (Index i = k; i < l.order; ++i) graph.done_with(l(i, k));
      graph.done_with(x(l.place(k), j));
    }
  }
}

// From the last block up, since each needs the old values of those before it.
template <Scalar T>
void trmm(Graph& graph, TriangularForm form, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, Result result) {
  const AsLower<T> l{a, form};
  const Beside<T> x{b, form.side};
  for (Index j = 0; j < x.blocks(); ++j) {
    for (Index i = l.order - 1; i >= 0; --i) {
      codelets::trmm(graph, {}, form, alpha, l(i, i), x(l.place(i), j));
      for (Index k = i - 1; k >= 0; --k) {
        multiply_from(form.side, graph, {}, alpha, form.operation, l(i, k), x(l.place(k), j), T{1},
                      x(l.place(i), j));
      }
      deliver(graph, std::array{x(l.place(i), j)}, result);
    }
  }
}

template <Scalar T>
void hemm(Graph& graph, SymmetricForm form, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, T beta, const TiledMatrix<T>& c, Result result) {
  const Index order = a.row_cuts().count();
  const Beside<T> whole{a, form.side}, x{b, form.side}, y{c, form.side};
  const bool is_lower = (form.triangle == Triangle::lower) == (form.side == Side::left);
  for (Index j = 0; j < y.blocks(); ++j) {
    for (Index i = 0; i < order; ++i) {
      codelets::hemm(graph, {}, form, alpha, whole(i, i), x(i, j), beta, y(i, j));
      for (Index k = 0; k < order; ++k) {
        if (k == i) continue;
        const bool is_stored = (i > k) == is_lower;
        multiply_from(form.side, graph, {}, alpha, is_stored ? Operation::none : form.mirror,
                      is_stored ? whole(i, k) : whole(k, i), x(k, j), T{1}, y(i, j));
      }
      deliver(graph, std::array{y(i, j)}, result);
    }
  }
}

// A GPU should keep the smaller of A and C, and see the other pass once. So a long A is taken a
// block at a time for all of C, and a short one whole for each tile of C.
template <Scalar T>
void herk(Graph& graph, SymmetricForm form, T alpha, const TiledMatrix<T>& a, T beta,
          const TiledMatrix<T>& c, Result result) {
  const Index order = c.row_cuts().count();
  const Beside<T> x{a, form.side};
  const Operation first = form.side == Side::left ? Operation::none : form.mirror;
  const Operation second = form.side == Side::left ? form.mirror : Operation::none;
  const auto add_term = [&](Index i, Index j, Index k) {
    const T scale = k == 0 ? beta : T{1};
    if (i != j)
      return codelets::gemm(graph, {}, x(i, k), x(j, k), c.tile(i, j),
                            {first, second, alpha, scale});
    if constexpr (is_complex<T>) {
      if (form.mirror == Operation::transpose)
        return codelets::syrk(graph, {}, form.triangle, first, alpha, x(i, k), scale, c.tile(i, i));
    }
    codelets::herk(graph, {}, x(i, k), c.tile(i, i),
                   {form.triangle, first, std::real(alpha), std::real(scale)});
  };
  const Index at_once = 2 * x.blocks() > order ? 1 : x.blocks();
  for (Index begin = 0; begin < x.blocks(); begin += at_once) {
    for (Index column = 0; column < order; ++column) {
      for (Index row = column; row < order; ++row) {
        const auto [i, j] =
            form.triangle == Triangle::lower ? std::pair(row, column) : std::pair(column, row);
        for (Index k = begin; k < begin + at_once; ++k) add_term(i, j, k);
        if (begin + at_once == x.blocks()) deliver(graph, std::array{c.tile(i, j)}, result);
      }
    }
  }
}

STARLING_INSTANTIATE_FUNCTION(trsm)
STARLING_INSTANTIATE_FUNCTION(trmm)
STARLING_INSTANTIATE_FUNCTION(hemm)
STARLING_INSTANTIATE_FUNCTION(herk)

}  // namespace starling::algorithms
