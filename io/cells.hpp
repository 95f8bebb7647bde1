// The cells of a table's line, and the numbers in them.
#pragma once

#include <complex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/line_reader.hpp"

namespace starling::io {

using Cells = std::vector<std::string_view>;

std::string_view trimmed(std::string_view text);

/// A blank as `separator` stands for any run of blanks and tabs. The cells come without their
/// quotes and outer blanks, and the empty ones at the end are left out.
void split_cells(std::string_view line, char separator, Cells& cells);

/// Reads the numbers of one table, and learns from them whether it has decimal points or commas.
class CellParser {
 public:
  /// Empty if the cell is no number. Infinite if it overflows, which `overflowed` then tells.
  std::optional<std::complex<double>> parse(std::string_view cell, Index line);

  [[nodiscard]] bool overflowed() const { return overflowed_; }
  [[nodiscard]] bool is_complex() const { return is_complex_; }
  /// Throws if a comma or a point in the cells so far may have separated thousands.
  void require_one_decimal_mark(const LineReader& lines) const;

 private:
  struct Sighting {
    std::string cell;
    Index line = 0;
  };

  std::optional<double> parse_part(std::string_view text, Index line);

  std::string respelled_;
  Sighting point_;
  Sighting comma_;
  bool comma_is_decimal_ = false;
  bool overflowed_ = false;
  bool is_complex_ = false;
};

}  // namespace starling::io
