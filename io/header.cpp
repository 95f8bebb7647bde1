#include "io/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <limits>

#include "io/fields.hpp"
#include "io/file_name.hpp"

namespace starling::io {
namespace {

std::string keyword(Fields& fields, const char* what,
                    std::initializer_list<std::string_view> choices) {
  const std::string_view written = fields.word();
  std::string word = lower_case(written);
  if (std::find(choices.begin(), choices.end(), word) == choices.end()) {
    std::string list;
    for (const std::string_view choice : choices) list.append(list.empty() ? "" : ", ") += choice;
    fields.fail(fmt::format("the banner's {} is {}; it must be one of: {}", what,
                            written.empty() ? "missing" : quote(written), list));
  }
  return word;
}

Symmetry read_symmetry(Fields& fields) {
  const std::string word =
      keyword(fields, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (word == "symmetric") return Symmetry::symmetric;
  if (word == "skew-symmetric") return Symmetry::skew_symmetric;
  return word == "hermitian" ? Symmetry::hermitian : Symmetry::general;
}

Header read_banner(Fields& fields) {
  if (!fields.next_line()) fields.fail("the file is empty");
  const std::string_view first = fields.word();
  if (!starts_with_banner(first)) {
    fields.fail(
        fmt::format("not a Matrix Market file: it starts with {}, and not with a banner such as "
                    "\"%%MatrixMarket matrix coordinate real general\"",
                    quote(first)));
  }

  Header header;
  header.vector = keyword(fields, "object", {"matrix", "vector"}) == "vector";
  header.sparse = keyword(fields, "format", {"coordinate", "array"}) == "coordinate";
  const std::string field = keyword(
      fields, "field", {"real", "double", "integer", "unsigned-integer", "complex", "pattern"});
  header.complex = field == "complex";
  header.pattern = field == "pattern";
  header.symmetry = read_symmetry(fields);
  fields.finish("%%MatrixMarket object format field symmetry");
  if (header.pattern && !header.sparse) fields.fail("a pattern must be in coordinate format");
  return header;
}

Index read_count(Fields& fields, const char* what, Index limit) {
  const Index count = fields.integer(what);
  if (count < 0) fields.fail(fmt::format("{} is negative: {}", what, count));
  if (count > limit) fields.fail(fmt::format("{} is {}; the limit is {}", what, count, limit));
  return count;
}

Index array_entries(const Header& header) {
  const Index n = header.rows;
  if (header.symmetry == Symmetry::general) return n * header.columns;
  return header.symmetry == Symmetry::skew_symmetric ? n * (n - 1) / 2 : n * (n + 1) / 2;
}

const char* size_layout(const Header& header) {
  if (header.vector) return header.sparse ? "rows entries" : "rows";
  return header.sparse ? "rows columns entries" : "rows columns";
}

}  // namespace

bool starts_with_banner(std::string_view text) {
  constexpr std::string_view blanks = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  const std::string tag = lower_case(text.substr(0, text.find_first_of(blanks)));
  return tag == "%%matrixmarket" || tag == "%matrixmarket";
}

Header read_header(LineReader& lines) {
  constexpr Index most_rows = std::numeric_limits<std::int32_t>::max();
  constexpr Index most_entries = std::numeric_limits<Index>::max();

  Fields fields(lines);
  Header header = read_banner(fields);
  if (!fields.next_data_line()) fields.fail("the file ends before its size line");
  header.rows = read_count(fields, "the number of rows", most_rows);
  header.columns = header.vector ? 1 : read_count(fields, "the number of columns", most_rows);
  header.entries = header.sparse ? read_count(fields, "the number of entries", most_entries)
                                 : array_entries(header);
  fields.finish(size_layout(header));
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    fields.fail(fmt::format("a matrix stored as one triangle must be square, not {} x {}",
                            header.rows, header.columns));
  }
  return header;
}

}  // namespace starling::io
