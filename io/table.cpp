#include "io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <new>

#include "io/cells.hpp"
#include "io/fields.hpp"
#include "io/file_name.hpp"
#include "runtime/quota.hpp"

namespace starling::io {
namespace {

// What programs write in place of a value. Such a cell is neither a heading nor a comment.
bool is_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 13> marks = {
      "na",      "n/a",     "null",  "none",  "missing", "<na>",  "#n/a",
      "#div/0!", "#value!", "#ref!", "#num!", "#name?",  "#null!"};
  const std::string word = lower_case(cell.substr(0, 8));
  return std::find(marks.begin(), marks.end(), word) != marks.end();
}

bool is_number(std::string_view cell) { return CellParser().parse(cell, 1).has_value(); }

// A mistyped number is no name either, so that its row is never dropped as a heading.
bool is_name(std::string_view cell) {
  if (cell.empty()) return true;
  const std::string_view rest =
      cell.substr(std::min(cell.find_first_not_of("+-.([$'"), cell.size()));
  const auto starts_within = [&](std::string_view first, std::string_view last) {
    return rest >= first && rest.substr(0, last.size()) <= last;
  };
  // The second range holds the full-width signs and digits of East Asian keyboards.
  const bool starts_as_number =
      starts_within("0", "9") || starts_within("\xEF\xBC\x8B", "\xEF\xBC\x99");
  return !starts_as_number && !is_number(cell) && !is_missing_value(cell);
}

// pandas heads a table that has no names with ",0,1,2".
bool counts_from_zero(const Cells& cells) {
  for (std::size_t k = 1; k < cells.size(); ++k) {
    if (cells[k] != std::to_string(k - 1)) return false;
  }
  return cells.size() > 1 && cells[0].empty();
}

struct Heading {
  std::size_t names = 0;
  char separator = 0;
  bool has_corner = false;  ///< Its first cell is empty.
  bool counts = false;
  bool is_quoted = false;
};

class TableReader {
 public:
  explicit TableReader(LineReader& lines) : lines_(lines) {}

  Table read(Header& header) {
    bool has_row = next_line();
    while (has_row && passes_as_heading()) has_row = next_line();
    if (!has_row) lines_.fail_file("the file holds no numbers");
    find_first_column();
    for (; has_row; has_row = next_line()) add_row();
    parser_.require_one_decimal_mark(lines_);
    header.rows = rows_;
    header.columns = columns_;
    header.entries = std::ssize(table_.real);
    header.complex = parser_.is_complex();
    return std::move(table_);
  }

 private:
  // Passes over comments, and lines that hold nothing but separators.
  bool next_line() {
    while (lines_.next(line_)) {
      const std::string_view text = trimmed(line_);
      if (text.find_first_not_of(",;\t \"\x1A") == std::string_view::npos) continue;
      if (text[0] == '%' && starts_with_banner(text))
        lines_.fail("the banner must be the first line");
      if (text[0] != '#' && text[0] != '%') return true;
      if (is_missing_value(text.substr(0, text.find_first_of(",;\t ")))) return true;
    }
    return false;
  }

  // The separator that cuts the line into numbers alone. Failing that, the likeliest one.
  char find_separator() {
    char likeliest = 0;
    for (const char separator : {';', '\t', ',', '|', ' '}) {
      split_cells(line_, separator, cells_);
      const bool ends_line = trimmed(line_).ends_with(separator);
      if (cells_.size() < 2 && !ends_line && separator != ' ') continue;
      if (std::all_of(cells_.begin(), cells_.end(),
                      [](std::string_view cell) { return cell.empty() || is_number(cell); })) {
        return separator;
      }
      if (likeliest == 0) likeliest = separator;
    }
    return likeliest;
  }

  // A title, or the names of the columns. Leaves the cells of the line.
  bool passes_as_heading() {
    separator_ = find_separator();
    split_cells(line_, separator_, cells_);
    const bool has_names = std::all_of(cells_.begin(), cells_.end(), is_name);
    const bool counts = !heading_.has_corner && counts_from_zero(cells_);
    // A title may hold a number, as "Results of run 3" does. A row has at most its own name.
    const bool is_title =
        separator_ == ' ' && cells_.size() > 2 && is_name(cells_[0]) && is_name(cells_[1]);
    if (!has_names && !counts && !is_title) return false;
    heading_ = {.names = cells_.size(),
                .separator = separator_,
                .has_corner = !cells_.empty() && cells_[0].empty(),
                .counts = counts,
                .is_quoted = line_.starts_with('"')};
    return true;
  }

  // pandas and R put the names of the rows first. The heading leaves their cell empty or out.
  void find_first_column() {
    const bool is_from_r = heading_.is_quoted && heading_.names + 1 == cells_.size() &&
                           line_.starts_with('"') && separator_ == ' ';
    has_row_names_ = !cells_[0].empty() && (heading_.has_corner || is_from_r);
    if (heading_.counts && !has_row_names_) {
      lines_.fail("the line above may be a heading or a row; delete the empty first column");
    }
    if (separator_ != ' ' && heading_.separator == separator_ && heading_.names > cells_.size()) {
      lines_.fail(fmt::format("cell {} has a heading, but is empty", cells_.size() + 1));
    }
    // Then a later "8,5" is refused: it may be two numbers or one.
    if (cells_.size() == 1 && separator_ == ' ') separator_ = ',';
    first_column_ = has_row_names_ ? 1 : 0;
    while (!has_row_names_ && cells_[first_column_].empty()) ++first_column_;
  }

  void add_row() {
    split_cells(line_, separator_, cells_);
    const Index count = std::ssize(cells_) - first_column_;
    if (rows_ == 0) columns_ = count;
    for (Index k = has_row_names_ ? 1 : 0; k < std::ssize(cells_); ++k) {
      if (k >= first_column_) {
        add_cell(k);
      } else if (!cells_[k].empty()) {
        lines_.fail(fmt::format("cell {} holds {}, but is empty in the first row", k + 1,
                                quote(cells_[k])));
      }
    }
    if (count != columns_) {
      lines_.fail(
          fmt::format("this row has {} numbers, and the first has {}{}", count, columns_,
                      std::min(count, columns_) == 1 ? "; write decimals with a point" : ""));
    }
    if (++rows_ > std::numeric_limits<std::int32_t>::max()) lines_.fail("too many rows");
  }

  void add_cell(Index k) {
    const std::string_view cell = cells_[k];
    if (cell.empty()) lines_.fail(fmt::format("cell {} is empty; write 0 for a zero", k + 1));
    const std::optional<std::complex<double>> value = parser_.parse(cell, lines_.number());
    if (!value) {
      lines_.fail(fmt::format("cell {}, {}, is not a number in a plain form such as -1234.5", k + 1,
                              quote(cell)));
    }
    if (parser_.overflowed()) {
      lines_.fail(fmt::format("cell {}, {}, overflows double precision", k + 1, quote(cell)));
    }
    if (table_.real.size() == most_entries_) throw std::bad_alloc();
    table_.real.push_back(value->real());
    if (!parser_.is_complex()) return;
    table_.imaginary.resize(table_.real.size());
    table_.imaginary.back() = value->imag();
  }

  LineReader& lines_;
  // The table and the matrix that is made of it must both fit.
  std::size_t most_entries_ = runtime::memory_limit() / (2 * sizeof(double));
  std::string_view line_;
  Cells cells_;
  CellParser parser_;
  Table table_;
  char separator_ = ' ';
  Heading heading_;  // The last one.
  bool has_row_names_ = false;
  Index first_column_ = 0;
  Index rows_ = 0;
  Index columns_ = 0;
};

}  // namespace

Table read_table(LineReader& lines, Header& header) {
  lines.allow_long_lines();
  try {
    return TableReader(lines).read(header);
  } catch (const std::bad_alloc&) {
    lines.fail("the table is larger than memory holds");
  }
}

}  // namespace starling::io
