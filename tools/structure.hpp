// The properties of a square sparse matrix that decide whether CG can take it. Rows must be sorted.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include <starling/io.hpp>

namespace starling::tools {

template <Scalar T>
T entry_at(const SparseData<T>& a, Index i, Index j) {
  const auto columns = a.column_index.begin();
  const auto last = columns + a.row_start[i + 1];
  const auto found = std::lower_bound(columns + a.row_start[i], last, j);
  return found != last && *found == j ? a.values[found - columns] : T(0);
}

/// The first row whose diagonal entry satisfies `test`.
template <Scalar T, class Test>
std::optional<Index> find_on_diagonal(const SparseData<T>& a, Test test) {
  for (Index i = 0; i < a.rows; ++i) {
    if (test(entry_at(a, i, i))) return i;
  }
  return std::nullopt;
}

struct Position {
  Index row;
  Index column;
};

/// The first entry that is not the conjugate of its mirror image. Assembly often leaves the two a
/// few roundings apart, on the scale of the diagonal, and that does CG no harm.
template <Scalar T>
std::optional<Position> find_asymmetry(const SparseData<T>& a) {
  constexpr Real<T> slack = 64 * std::numeric_limits<Real<T>>::epsilon();
  const auto root_of_diagonal = [&](Index i) { return std::sqrt(std::abs(entry_at(a, i, i))); };
  for (Index i = 0; i < a.rows; ++i) {
    for (Index k = a.row_start[i]; k < a.row_start[i + 1]; ++k) {
      const Index j = a.column_index[k];
      const auto difference = a.values[k] - std::conj(entry_at(a, j, i));
      if (difference == Real<T>(0)) continue;
      const auto scale = std::max(std::abs(a.values[k]), root_of_diagonal(i) * root_of_diagonal(j));
      if (std::abs(difference) > slack * scale) return Position{i, j};
    }
  }
  return std::nullopt;
}

}  // namespace starling::tools
