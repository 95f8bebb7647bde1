// What Starling and its sparse peers are asked to compute.
#pragma once

#include <optional>

#include "bench/sparse_matrix.hpp"

namespace starling::bench {

/// Y = α·A·X + β·Y, with no gaps in X and Y.
template <class T>
struct SparseProduct {
  T alpha;
  SparseMatrix<T> a;
  Buffer<T> x;
  T beta;
  Buffer<T> y;
  std::optional<Layout> layout;  ///< None for vectors.

  [[nodiscard]] Index columns() const { return y.size() / a.rows(); }
  [[nodiscard]] SparseProduct in(Where where) const {
    return {alpha, a.in(where), x.in(where), beta, y.in(where), layout};
  }
};

/// The library's default.
inline constexpr int gmres_restart = 30;

/// A·x = b, to be solved from x = 0 until ‖b − Ax‖₂ ≤ tolerance·‖b‖₂.
template <class T>
struct SparseSystem {
  static constexpr double tolerance = by_precision<T>(1e-5, 1e-8);

  SparseMatrix<T> a;
  Buffer<T> b;
  Buffer<T> x;

  /// Where a peer gives up.
  [[nodiscard]] Index most_iterations() const { return a.rows() + 1000; }
  [[nodiscard]] SparseSystem in(Where where) const {
    return {a.in(where), b.in(where), x.in(where)};
  }
};

}  // namespace starling::bench
