// The entries of a Matrix Market file, as it lists them. Room is reserved but not touched, so a
// short file under a large header fails at the cost of its own length.
#pragma once

#include <fmt/format.h>

#include <vector>

#include "io/fields.hpp"
#include "io/header.hpp"
#include "io/large_vector.hpp"

namespace starling::io {

/// Indices count from 0.
template <Scalar T>
struct Entry {
  std::int32_t row;
  std::int32_t column;
  T value;
};

inline const char* entry_layout(const Header& header) {
  if (!header.sparse) return header.complex ? "real imaginary" : "value";
  if (header.pattern) return header.vector ? "row" : "row column";
  if (header.complex) return header.vector ? "row real imaginary" : "row column real imaginary";
  return header.vector ? "row value" : "row column value";
}

/// Calls `read_entry` on each line of data, and checks their number against the header.
template <class ReadEntry>
void for_each_entry_line(LineReader& lines, const Header& header, ReadEntry read_entry) {
  const char* const layout = entry_layout(header);
  Fields fields(lines);
  for (Index count = 0; count < header.entries; ++count) {
    if (!fields.next_data_line()) {
      lines.fail(fmt::format("the file ends after {} of {} entries", count, header.entries));
    }
    read_entry(fields);
    fields.finish(layout);
  }
  if (fields.next_data_line()) {
    lines.fail(fmt::format("more entries than the {} that the header promises", header.entries));
  }
}

template <Scalar T>
T read_value(Fields& fields, const Header& header) {
  if (header.pattern) return T(1);
  const auto real = fields.real<Real<T>>("the value");
  if constexpr (is_complex<T>) {
    if (header.complex) return {real, fields.real<Real<T>>("the imaginary part")};
  }
  return real;
}

[[noreturn, gnu::cold]] inline void refuse_index(const Fields& fields, const char* what,
                                                 Index index, Index count) {
  fields.fail(fmt::format("{} {} is outside 1 to {}", what, index, count));
}

[[gnu::always_inline]] inline std::int32_t read_index(Fields& fields, const char* what,
                                                      Index count) {
  const Index index = fields.integer(what);
  if (index < 1 || index > count) refuse_index(fields, what, index, count);
  return static_cast<std::int32_t>(index - 1);
}

template <Scalar T>
std::vector<Entry<T>> read_coordinates(LineReader& lines, const Header& header) {
  auto entries = with_room_for<Entry<T>>(header.entries);
  for_each_entry_line(lines, header, [&](Fields& fields) {
    const std::int32_t row = read_index(fields, "the row index", header.rows);
    const std::int32_t column =
        header.vector ? 0 : read_index(fields, "the column index", header.columns);
    const T value = read_value<T>(fields, header);
    if (header.symmetry == Symmetry::skew_symmetric && row == column && value != T(0)) {
      fields.fail("the diagonal of a skew-symmetric matrix must be zero");
    }
    entries.push_back({row, column, value});
  });
  return entries;
}

/// The result has the capacity for the whole matrix, so that a triangle can be unpacked in place.
template <Scalar T>
std::vector<T> read_array(LineReader& lines, const Header& header) {
  auto values = with_room_for<T>(header.rows * header.columns);
  for_each_entry_line(lines, header,
                      [&](Fields& fields) { values.push_back(read_value<T>(fields, header)); });
  return values;
}

}  // namespace starling::io
