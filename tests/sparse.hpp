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

  [[nodiscard]] CsrView<T> view() const {
    return csr(rows, width, starts, columns, values, static_cast<IndexBase>(starts[0]));
  }

  Index rows;
  Index width;
  std::vector<Start> starts;
  std::vector<std::int32_t> columns;
  std::vector<T> values;
};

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

}  // namespace starling::tests
