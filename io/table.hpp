// A matrix with one row on each line, as NumPy, MATLAB, R, pandas and spreadsheets save it.
#pragma once

#include <vector>

#include "io/array_data.hpp"

namespace starling::io {

/// Row after row.
struct Table {
  std::vector<double> real;
  std::vector<double> imaginary;  ///< Empty unless a cell is complex.
};

/// Reads all of the file, since only that tells the size, and fills in `header`.
Table read_table(LineReader& lines, Header& header);

template <Scalar T>
DenseData<T> dense_from_table(const LineReader& lines, const Header& header, const Table& table) {
  return dense_from_rows<T>(header, [&](Index k) {
    return rounded_entry<T>(lines, table.real[k], header.complex ? table.imaginary[k] : 0, k);
  });
}

}  // namespace starling::io
