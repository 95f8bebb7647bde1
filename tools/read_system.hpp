// Reads A and B for `starling solve`, and refuses numbers that the precision would lose.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tools/any_matrix.hpp"
#include "tools/inputs.hpp"

namespace starling::tools {

template <Scalar T>
struct System {
  AnyMatrix<T> a;
  DenseData<T> b;
};

template <class T, class R>
using WithReal = std::conditional_t<is_complex<T>, std::complex<R>, R>;

/// A·1, rounded once.
template <Scalar T>
DenseData<T> row_sums(const AnyMatrix<T>& a, Index n) {
  std::vector<WithReal<T, long double>> sums(n);
  for_each_entry(a, [&](Index i, Index /*j*/, T value) { sums[i] += value; });
  DenseData<T> result{n, 1, std::vector<T>(n)};
  for (Index i = 0; i < n; ++i) result.values[i] = static_cast<T>(sums[i]);
  return result;
}

[[noreturn]] inline void refuse_in_single(const std::string& file, const std::string& what) {
  throw ArgumentError(
      fmt::format("{}: single precision cannot hold {}; use --precision double", file, what));
}

/// The largest entry of each row. A row or a column of subnormal numbers has lost its digits.
template <Scalar T>
std::vector<double> checked_row_sizes(const AnyMatrix<T>& a, const Files& files) {
  std::vector<double> rows(files.a.info().rows);
  std::vector<double> columns(files.a.info().columns);
  for_each_entry(a, [&](Index i, Index j, T value) {
    const double size = std::max(std::abs(std::real(value)), std::abs(std::imag(value)));
    rows[i] = std::max(rows[i], size);
    columns[j] = std::max(columns[j], size);
  });
  for (const auto& [line, sizes] : {std::pair("row", &rows), std::pair("column", &columns)}) {
    const auto lost = std::ranges::find_if(
        *sizes, [](double size) { return size > 0 && size < std::numeric_limits<float>::min(); });
    if (lost == sizes->end()) continue;
    refuse_in_single(files.a.name(), fmt::format("{} {}, whose largest entry is about {:.0e}", line,
                                                 lost - sizes->begin() + 1, *lost));
  }
  return rows;
}

/// Tiny entries may become zeros where they do not matter, as in the tail of a Gaussian.
template <Scalar T>
DenseData<T> read_in_single(RightSides& file, const std::vector<double>& row_sizes) {
  using Double = WithReal<T, double>;
  const DenseData<Double> exact = file.read_dense<Double>();
  DenseData<T> b{exact.rows, exact.columns, std::vector<T>(exact.values.size())};
  for (Index j = 0; j < b.columns; ++j) {
    const auto weighed = [&](Double entry, Index i) {
      return std::abs(entry) / (row_sizes[i] > 0 ? row_sizes[i] : 1);
    };
    double largest = 0;
    for (Index i = 0; i < b.rows; ++i) largest = std::max(largest, weighed(exact.view()(i, j), i));
    for (Index i = 0; i < b.rows; ++i) {
      const Double entry = exact.view()(i, j);
      const Double rounded = b.view()(i, j) = static_cast<T>(entry);
      if (!(weighed(entry - rounded, i) > 2 * std::numeric_limits<float>::epsilon() * largest))
        continue;
      refuse_in_single(file.name(), fmt::format("entry ({}, {}), which is about {:.0e}", i + 1,
                                                j + 1, std::abs(entry)));
    }
  }
  return b;
}

/// Without a file for B, b = A·1.
template <Scalar T>
System<T> read_system(Files& files, bool as_dense = false) {
  System<T> system;
  if (files.a.info().sparse && !as_dense) {
    system.a = files.a.read_sparse<T>();
  } else {
    system.a = files.a.read_dense<T>();
  }
  if constexpr (std::same_as<Real<T>, float>) {
    const std::vector<double> row_sizes = checked_row_sizes(system.a, files);
    if (files.b) system.b = read_in_single<T>(*files.b, row_sizes);
  } else if (files.b) {
    system.b = files.b->read_dense<T>();
  }
  if (!files.b) system.b = row_sums(system.a, files.a.info().rows);
  return system;
}

}  // namespace starling::tools
