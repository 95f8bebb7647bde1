// Sparse test matrices.
#pragma once

#include <algorithm>

#include "tests/dense.hpp"

namespace starling::tests {

/// The nonzeros of a dense matrix, with each row's columns shuffled.
template <class T, class Start = std::int32_t>
struct Sparse {
  Sparse(const Dense<T>& a, Random& random, int base = 0)
      : rows(a.rows), width(a.columns), starts{base} {
    for (Index i = 0; i < a.rows; ++i) {
      const auto first = std::ssize(columns);
      for (int j = 0; j < a.columns; ++j) {
        if (a(i, j) != T{0}) columns.push_back(j + base);
      }
      std::shuffle(columns.begin() + first, columns.end(), random);
      for (auto at = first; at < std::ssize(columns); ++at)
        values.push_back(a(i, columns[at] - base));
      starts.push_back(static_cast<Start>(std::ssize(columns) + base));
    }
  }

  /// `entries_of(row, add)` calls `add(column, value)` for each entry of the row.
  template <class EntriesOf>
  Sparse(Index n, EntriesOf entries_of) : rows(n), width(n), starts{0} {
    for (int row = 0; row < n; ++row) {
      entries_of(row, [&](int column, T value) {
        columns.push_back(column);
        values.push_back(value);
      });
      starts.push_back(static_cast<Start>(columns.size()));
    }
  }

  [[nodiscard]] CsrView<T> view() const {
    return csr(rows, width, starts, columns, values, static_cast<IndexBase>(starts[0]));
  }

  Index rows;
  Index width;
  std::vector<Start> starts;
  std::vector<std::int32_t> columns;
  std::vector<T> values;
};

/// A·x, for indices from 0.
template <class T>
Dense<T> product(const Sparse<T>& a, const Dense<T>& x) {
  Dense<T> b(a.rows, 1);
  for (Index i = 0; i < a.rows; ++i) {
    Wide sum = 0;
    for (Index at = a.starts[i]; at < a.starts[i + 1]; ++at)
      sum += widened(a.values[at]) * widened(x(a.columns[at], 0));
    b(i, 0) = narrowed<T>(sum);
  }
  return b;
}

/// About `per_row` entries in a row, but some rows empty and one full.
template <class T>
Dense<T> scattered(Index rows, Index columns, Index per_row, Random& random) {
  Dense<T> a(rows, columns);
  const Index full = between(random, 0, rows - 1);
  for (Index i = 0; i < rows; ++i) {
    if (i / 4 % 3 == 1 && i != full) continue;
    for (Index j = 0; j < columns; ++j) {
      if (i == full || between(random, 1, columns) <= per_row) a(i, j) = random_scalar<T>(random);
    }
  }
  return a;
}

/// Hermitian and diagonally dominant, with a diagonal of uneven size.
template <class T>
Dense<T> positive_definite(Index n, Random& random) {
  Dense<T> a(n, n);
  for (Index i = 0; i < n; ++i) {
    a(i, i) += static_cast<Real<T>>(between(random, 1, 9));
    for (const Index j : {i - 1, between(random, -n, i - 1)}) {
      if (j < 0 || a(i, j) != T{0}) continue;
      a(i, j) = random_scalar<T>(random);
      a(j, i) = narrowed<T>(conj(widened(a(i, j))));
      a(i, i) += std::abs(a(i, j));
      a(j, j) += std::abs(a(i, j));
    }
  }
  return a;
}

/// Diagonally dominant, and far from Hermitian.
template <class T>
Dense<T> unsymmetric(Index n, Random& random) {
  Dense<T> a = positive_definite<T>(n, random);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < j; ++i) a(i, j) *= random_scalar<T>(random) / Real<T>{2};
  }
  return a;
}

/// The 5-point Laplacian of a square mesh, with upwind convection of that strength.
template <class T>
Sparse<T> mesh(int side, Real<T> wind = 0) {
  return {side * side, [&](int row, auto add) {
            if (row >= side) add(row - side, T{-1});
            if (row % side > 0) add(row - 1, -1 - wind);
            add(row, 4 + wind);
            if (row % side < side - 1) add(row + 1, T{-1});
            if (row + side < side * side) add(row + side, T{-1});
          }};
}

/// ‖b − Ax‖₂ / ‖b‖₂.
template <class T>
double relative_residual(const CsrView<T>& a, const Dense<T>& x, const Dense<T>& b) {
  const auto base = static_cast<Index>(a.base);
  const auto start = [&](Index row) {
    return std::visit([&](auto starts) -> Index { return starts.data[row] - base; }, a.row_start);
  };
  long double rr = 0;
  long double bb = 0;
  for (Index i = 0; i < a.rows; ++i) {
    Wide r = widened(b(i, 0));
    bb += norm(r);
    for (Index at = start(i); at < start(i + 1); ++at) {
      r -= widened(a.values.data[at]) * widened(x(a.column_index.data[at] - base, 0));
    }
    rr += norm(r);
  }
  return static_cast<double>(std::sqrt(rr / bb));
}

}  // namespace starling::tests
