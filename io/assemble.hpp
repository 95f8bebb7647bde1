// From the entries as a file lists them to a whole matrix. Entries in the same place are added in
// the order of the file, so the dense and the sparse form agree to the last bit.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "io/entries.hpp"

namespace starling::io {

/// The value across the diagonal from `value`.
template <Scalar T>
T mirrored(T value, Symmetry symmetry) {
  if constexpr (is_complex<T>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  return symmetry == Symmetry::skew_symmetric ? -value : value;
}

/// Visits every entry, and its mirror image where the file stores one triangle.
template <Scalar T, class Visit>
void for_each_expanded(const std::vector<Entry<T>>& entries, Symmetry symmetry, Visit visit) {
  for (const Entry<T>& entry : entries) {
    visit(entry);
    if (symmetry != Symmetry::general && entry.row != entry.column) {
      visit(Entry<T>{entry.column, entry.row, mirrored(entry.value, symmetry)});
    }
  }
}

template <Scalar T>
void accumulate(const LineReader& lines, T& sum, const Entry<T>& entry) {
  const auto is_finite = [](T x) {
    return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
  };
  const T before = sum;
  sum += entry.value;
  if (!is_finite(sum) && is_finite(before) && is_finite(entry.value)) {
    lines.fail_file(fmt::format("the sum of the entries at ({}, {}) overflows", entry.row + 1,
                                entry.column + 1));
  }
}

template <Scalar T>
DenseData<T> dense_from_array(const Header& header, std::vector<T> values) {
  DenseData<T> result{header.rows, header.columns, std::move(values)};
  if (header.symmetry == Symmetry::general) return result;

  const Index n = header.rows;
  const bool skew = header.symmetry == Symmetry::skew_symmetric;
  result.values.resize(n * n);
  const View<T> a = result.view();
  // From the back, an entry only ever moves onto one that has moved already.
  Index packed = header.entries;
  for (Index j = n - 1; j >= 0; --j) {
    for (Index i = n - 1; i >= (skew ? j + 1 : j); --i) a(i, j) = result.values[--packed];
  }
  for (Index j = 0; j < n; ++j) {
    if (skew) a(j, j) = T(0);
    for (Index i = j + 1; i < n; ++i) a(j, i) = mirrored(a(i, j), header.symmetry);
  }
  return result;
}

template <Scalar T>
DenseData<T> dense_from_coordinates(const LineReader& lines, const Header& header,
                                    const std::vector<Entry<T>>& entries) {
  DenseData<T> result{header.rows, header.columns, std::vector<T>(header.rows * header.columns)};
  const View<T> a = result.view();
  for_each_expanded(entries, header.symmetry, [&](const Entry<T>& entry) {
    accumulate(lines, a(entry.row, entry.column), entry);
  });
  return result;
}

/// A stable counting sort by row. `for_each(visit)` must visit the same entries both times.
template <Scalar T, class ForEach>
SparseData<T> group_by_row(Index rows, Index columns, ForEach for_each) {
  SparseData<T> a{rows, columns};
  // Counts go two places up: slot i + 1 is then the cursor of row i, and ends as the next start.
  a.row_start.resize(rows + 2);
  for_each([&](const Entry<T>& entry) { ++a.row_start[Index{entry.row} + 2]; });
  std::partial_sum(a.row_start.begin(), a.row_start.end(), a.row_start.begin());
  a.column_index.resize(a.row_start.back());
  a.values.resize(a.row_start.back());
  for_each([&](const Entry<T>& entry) {
    const Index place = a.row_start[Index{entry.row} + 1]++;
    a.column_index[place] = entry.column;
    a.values[place] = entry.value;
  });
  a.row_start.pop_back();
  return a;
}

/// Files in row or column order, which is nearly all, need no sorting.
template <Scalar T>
void sort_rows(SparseData<T>& a) {
  std::vector<std::pair<std::int32_t, T>> row;
  for (Index i = 0; i < a.rows; ++i) {
    const Index first = a.row_start[i];
    const Index last = a.row_start[i + 1];
    if (std::is_sorted(a.column_index.begin() + first, a.column_index.begin() + last)) continue;
    row.clear();
    for (Index k = first; k < last; ++k) row.emplace_back(a.column_index[k], a.values[k]);
    std::stable_sort(row.begin(), row.end(),
                     [](const auto& left, const auto& right) { return left.first < right.first; });
    for (Index k = first; k < last; ++k) std::tie(a.column_index[k], a.values[k]) = row[k - first];
  }
}

template <Scalar T>
void add_up_duplicates(const LineReader& lines, SparseData<T>& a) {
  Index kept = 0;
  Index k = 0;
  for (std::int32_t i = 0; i < a.rows; ++i) {
    for (; k < a.row_start[i + 1]; ++k) {
      if (kept > a.row_start[i] && a.column_index[kept - 1] == a.column_index[k]) {
        accumulate(lines, a.values[kept - 1], {i, a.column_index[k], a.values[k]});
      } else {
        a.column_index[kept] = a.column_index[k];
        a.values[kept++] = a.values[k];
      }
    }
    a.row_start[i + 1] = kept;
  }
  a.column_index.resize(kept);
  a.values.resize(kept);
}

template <Scalar T>
SparseData<T> sparse_from_coordinates(const LineReader& lines, const Header& header,
                                      const std::vector<Entry<T>>& entries) {
  SparseData<T> a = group_by_row<T>(header.rows, header.columns, [&](auto visit) {
    for_each_expanded(entries, header.symmetry, visit);
  });
  sort_rows(a);
  add_up_duplicates(lines, a);
  return a;
}

template <Scalar T>
SparseData<T> sparse_from_dense(const DenseData<T>& dense) {
  const View<const T> a = dense.view();
  return group_by_row<T>(a.rows, a.columns, [&](auto visit) {
    if (a.rows == 0) return;
    for (std::int32_t j = 0; j < a.columns; ++j) {
      for (std::int32_t i = 0; i < a.rows; ++i) {
        if (a(i, j) != T(0)) visit(Entry<T>{i, j, a(i, j)});
      }
    }
  });
}

}  // namespace starling::io
