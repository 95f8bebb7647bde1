// NumPy's .npy files: a header that is a Python dictionary, and then the array's memory.
#pragma once

#include <string>
#include <string_view>

#include "io/header.hpp"

namespace starling::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyLayout {
  std::size_t type = 0;  ///< A place in the reader's list.
  bool big_endian = false;
  bool by_columns = false;
};

/// Fills in `header`. An array of one dimension is a column.
NpyLayout read_npy_header(LineReader& file, Header& header);

template <Scalar T>
DenseData<T> read_npy(LineReader& file, const Header& header, const NpyLayout& layout);

/// What precedes the entries of a matrix that is stored by columns. One column gets one dimension.
std::string npy_header(Index rows, Index columns, bool complex, std::size_t entry_bytes);

}  // namespace starling::io
