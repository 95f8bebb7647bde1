// What tables and .npy files share: their numbers have a type of their own, and come row by row.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/header.hpp"
#include "io/large_vector.hpp"

namespace starling::io {

/// Rounds the number that the file lists at place `at`, counted from 0.
template <Scalar T>
T rounded_entry(const LineReader& lines, double real, double imaginary, Index at) {
  const auto round = [&](double part) {
    const auto result = static_cast<Real<T>>(part);
    if (std::isinf(result) && !std::isinf(part)) {
      lines.fail_file(fmt::format("value number {}, {}, overflows single precision", at + 1, part));
    }
    return result;
  };
  if constexpr (is_complex<T>) {
    return {round(real), round(imaginary)};
  } else {
    return round(real);
  }
}

/// `entry(k)` gives the entries row after row. A few rows at a time stay in the cache.
template <Scalar T, class Entry>
DenseData<T> dense_from_rows(const Header& header, Entry entry) {
  constexpr Index band = 32;
  DenseData<T> result{header.rows, header.columns, zeros<T>(header.entries)};
  const View<T> a = result.view();
  for (Index top = 0; top < a.rows && a.columns > 0; top += band) {
    for (Index j = 0; j < a.columns; ++j) {
      for (Index i = top; i < std::min(top + band, a.rows); ++i) a(i, j) = entry(i * a.columns + j);
    }
  }
  return result;
}

}  // namespace starling::io
