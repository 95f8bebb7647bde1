// The banner and the size line of a Matrix Market file.
#pragma once

#include <starling/io.hpp>

#include "io/line_reader.hpp"

namespace starling::io {

struct Header : MatrixMarketInfo {
  bool pattern = false;  ///< Entries have no value, and stand for 1.
  bool vector = false;   ///< Entries have no column index.
};

bool starts_with_banner(std::string_view text);

/// Leaves `lines` on the size line. The rows and columns of the result fit in 32 bits.
Header read_header(LineReader& lines);

}  // namespace starling::io
