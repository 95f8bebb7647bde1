// From the entries as a file lists them to a whole matrix. Entries in the same place are added in
// the order of the file, so the dense and the sparse form agree to the last bit.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "io/entries.hpp"
#include "io/large_vector.hpp"
#include "io/row_sorter.hpp"

namespace starling::io {

/// The value across the diagonal from `value`.
template <Scalar T>
T mirrored(T value, Symmetry symmetry) {
  if constexpr (is_complex<T>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  return symmetry == Symmetry::skew_symmetric ? -value : value;
}

template <Scalar T>
Entry<T> image_of(const Entry<T>& entry, Symmetry symmetry) {
  return {entry.column, entry.row, mirrored(entry.value, symmetry)};
}

/// A whole matrix under a symmetric banner would otherwise be read with its off-diagonal doubled.
[[noreturn]] inline void refuse_mirrored_pair(const LineReader& lines, Index i, Index j) {
  lines.fail_file(
      fmt::format("entries ({0}, {1}) and ({1}, {0}) are both listed, but the banner promises "
                  "one triangle; if the file holds the whole matrix, call it \"general\"",
                  std::max(i, j) + 1, std::min(i, j) + 1));
}

[[noreturn]] inline void refuse_overflow(const LineReader& lines, Index i, Index j) {
  lines.fail_file(fmt::format("the sum of the entries at ({}, {}) overflows", i + 1, j + 1));
}

/// `source` is a `LineReader`, or another type that the two functions above have overloads for.
template <Scalar T>
void accumulate(const auto& source, T& sum, const Entry<T>& entry) {
  const auto is_finite = [](T x) {
    return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
  };
  const T before = sum;
  sum += entry.value;
  if (!is_finite(sum) && is_finite(before) && is_finite(entry.value)) {
    refuse_overflow(source, entry.row, entry.column);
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
  const Index cells = header.rows * header.columns;
  DenseData<T> result{header.rows, header.columns, zeros<T>(cells)};
  std::vector<bool> holds_image(header.symmetry == Symmetry::general ? 0 : cells);
  const auto cell = [&](const Entry<T>& entry) { return entry.row + entry.column * header.rows; };
  for (const Entry<T>& entry : entries) {
    const bool has_image = header.symmetry != Symmetry::general && entry.row != entry.column;
    if (has_image && holds_image[cell(entry)]) refuse_mirrored_pair(lines, entry.row, entry.column);
    accumulate(lines, result.values[cell(entry)], entry);
    if (!has_image) continue;
    const Entry<T> image = image_of(entry, header.symmetry);
    holds_image[cell(image)] = true;
    accumulate(lines, result.values[cell(image)], image);
  }
  return result;
}

constexpr int batch_size = 256;

/// Calls `process` on batches of the entries that `for_each` passes to `offer(entry, is_wanted)`.
/// A shuffled file misses the cache on every entry; in loops without branches, the misses overlap.
template <Scalar T, class ForEach, class Process>
void in_batches(ForEach for_each, Process process) {
  std::array<Entry<T>, batch_size> batch{};
  std::size_t count = 0;
  for_each([&](const Entry<T>& entry, bool is_wanted) {
    batch[count] = entry;
    count += is_wanted ? 1 : 0;
    if (count == batch_size) process(std::span(batch.data(), std::exchange(count, 0)));
  });
  process(std::span(batch.data(), count));
}

/// A stable counting sort by row. `for_each(offer)` must offer the same entries both times.
template <Scalar T, class ForEach>
SparseData<T> group_by_row(Index rows, Index columns, ForEach for_each) {
  SparseData<T> a{rows, columns};
  // Counts go two places up: slot i + 1 is then the cursor of row i, and ends as the next start.
  a.row_start = zeros<std::int64_t>(rows + 2);
  in_batches<T>(for_each, [&](std::span<const Entry<T>> batch) {
    for (const Entry<T>& entry : batch) __builtin_prefetch(&a.row_start[Index{entry.row} + 2], 1);
    for (const Entry<T>& entry : batch) ++a.row_start[Index{entry.row} + 2];
  });
  std::partial_sum(a.row_start.begin(), a.row_start.end(), a.row_start.begin());
  a.column_index = zeros<std::int32_t>(a.row_start.back());
  a.values = zeros<T>(a.row_start.back());

  in_batches<T>(for_each, [&](std::span<const Entry<T>> batch) {
    for (const Entry<T>& entry : batch) __builtin_prefetch(&a.row_start[Index{entry.row} + 1], 1);
    std::array<Index, batch_size> places;
    for (std::size_t k = 0; k < batch.size(); ++k) {
      places[k] = a.row_start[Index{batch[k].row} + 1]++;
      __builtin_prefetch(&a.column_index[places[k]], 1);
      __builtin_prefetch(&a.values[places[k]], 1);
    }
    for (std::size_t k = 0; k < batch.size(); ++k) {
      a.column_index[places[k]] = batch[k].column;
      a.values[places[k]] = batch[k].value;
    }
  });
  a.row_start.pop_back();
  return a;
}

/// What stands for a column until its row is merged. The lowest bit marks a mirror image, so that
/// sorting brings it next to any entry that the file lists in the same place.
inline std::int32_t column_key(std::int32_t column, bool is_image) {
  return static_cast<std::int32_t>(2 * static_cast<std::uint32_t>(column) + (is_image ? 1 : 0));
}

/// Sorts each row, turns its keys into columns, and adds up the entries in the same place.
template <Scalar T>
void merge_rows(const auto& source, SparseData<T>& a) {
  auto* const keys = reinterpret_cast<std::uint32_t*>(a.column_index.data());
  RowSorter<T> sorter;
  Index kept = 0;
  Index k = 0;
  for (std::int32_t i = 0; i < a.rows; ++i) {
    const Index last = a.row_start[i + 1];
    sorter.sort(keys + k, a.values.data() + k, last - k);
    while (k < last) {
      const std::uint32_t key = keys[k];
      const auto column = static_cast<std::int32_t>(key / 2);
      T sum = a.values[k];
      for (++k; k < last && keys[k] / 2 == key / 2; ++k) {
        if (keys[k] != key) refuse_mirrored_pair(source, i, column);
        accumulate(source, sum, {i, column, a.values[k]});
      }
      a.column_index[kept] = column;
      a.values[kept++] = sum;
    }
    a.row_start[i + 1] = kept;
  }
  a.column_index.resize(kept);
  a.values.resize(kept);
}

template <Scalar T>
SparseData<T> sparse_from_coordinates(const auto& source, const MatrixMarketInfo& header,
                                      std::vector<Entry<T>> entries) {
  SparseData<T> a = group_by_row<T>(header.rows, header.columns, [&](auto offer) {
    for (const Entry<T>& entry : entries) {
      offer({entry.row, column_key(entry.column, false), entry.value}, true);
      if (header.symmetry == Symmetry::general) continue;
      const Entry<T> image = image_of(entry, header.symmetry);
      offer({image.row, column_key(image.column, true), image.value}, entry.row != entry.column);
    }
  });
  entries = std::vector<Entry<T>>();  // The sorter's spare row fits in the room that this frees.
  merge_rows(source, a);
  return a;
}

template <Scalar T>
SparseData<T> sparse_from_dense(const DenseData<T>& dense) {
  const View<const T> a = dense.view();
  return group_by_row<T>(a.rows, a.columns, [&](auto offer) {
    if (a.rows == 0) return;
    for (std::int32_t j = 0; j < a.columns; ++j) {
      for (std::int32_t i = 0; i < a.rows; ++i) offer({i, j, a(i, j)}, a(i, j) != T(0));
    }
  });
}

}  // namespace starling::io
