#include "io/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/fields.hpp"

namespace starling::io {
namespace {

// Text that is pasted from a page has no-break spaces, and the typographer's minus.
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view minus_sign = "\xE2\x88\x92";

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

std::string_view unwrapped(std::string_view text, char open, char close) {
  if (text.size() < 2 || text.front() != open || text.back() != close) return text;
  return trimmed(text.substr(1, text.size() - 2));
}

// As "1,234" may be, but not "0,234", "1,5" or "1234,567".
bool may_group_thousands(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.size() == comma + 4 && number[0] != '0' &&
         number.find_first_not_of("0123456789,") == std::string_view::npos;
}

// Where the imaginary part starts: at the last sign that is not an exponent's.
std::size_t imaginary_start(std::string_view number) {
  for (std::size_t at = number.size(); at-- > 1;) {
    const bool is_sign = number[at] == '+' || number[at] == '-';
    if (is_sign && number[at - 1] != 'e' && number[at - 1] != 'E') return at;
  }
  return 0;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t size = 0; size != text.size();) {
    size = text.size();
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

void split_cells(std::string_view line, char separator, Cells& cells) {
  const bool by_blanks = separator == ' ';
  cells.clear();
  for (std::size_t first = 0; first < line.size();) {
    std::size_t end = first;
    for (bool is_quoted = false; end < line.size(); ++end) {
      const char c = line[end];
      if (c == '"') is_quoted = !is_quoted;
      if (!is_quoted && (c == separator || (by_blanks && c == '\t'))) break;
    }
    const std::string_view cell = trimmed(line.substr(first, end - first));
    if (!by_blanks || !cell.empty()) cells.push_back(unwrapped(cell, '"', '"'));
    first = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

std::optional<double> CellParser::parse_part(std::string_view text, Index line) {
  if (point_.line == 0 && text.find('.') != std::string_view::npos) {
    point_ = {std::string(text), line};
  }
  double value = 0;
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  if (result.ec == std::errc{} && result.ptr == end) return value;

  respelled_ = text;
  for (auto at = respelled_.find(minus_sign); at != std::string::npos;) {
    at = respelled_.replace(at, minus_sign.size(), 1, '-').find(minus_sign, at);
  }
  if (const std::size_t comma = respelled_.find(','); comma != std::string::npos) {
    if (comma_.line == 0) comma_ = {std::string(text), line};
    if (!may_group_thousands(respelled_)) comma_is_decimal_ = true;
    respelled_[comma] = '.';
  }
  const std::errc error = parse_real(respelled_, value);
  if (error == std::errc::result_out_of_range) overflowed_ = true;
  return error == std::errc::invalid_argument ? std::nullopt : std::optional(value);
}

// NumPy writes (1+2j), and MATLAB and Excel 1+2i. Brackets around a real number are an
// accountant's minus, and are refused.
std::optional<std::complex<double>> CellParser::parse(std::string_view cell, Index line) {
  std::string_view number = unwrapped(cell, '(', ')');
  if (!number.ends_with('j') && !number.ends_with('i')) return parse_part(cell, line);
  number.remove_suffix(1);
  const std::size_t at = imaginary_start(number);
  const std::string_view second = number.substr(at);
  const std::optional<double> real = at == 0 ? 0 : parse_part(number.substr(0, at), line);
  const bool is_unit = second == "+" || second == "-";
  const std::optional<double> imaginary =
      is_unit ? (second == "+" ? 1 : -1) : parse_part(second, line);
  if (!real || !imaginary) return std::nullopt;
  is_complex_ = true;
  return std::complex(*real, *imaginary);
}

void CellParser::require_one_decimal_mark(const LineReader& lines) const {
  if (comma_.line == 0) return;
  constexpr std::string_view advice = "write decimals with a point, and do not separate thousands";
  if (point_.line != 0) {
    lines.fail_at(comma_.line,
                  fmt::format("{} has a comma, but {} on line {} has a point; {}",
                              quote(comma_.cell), quote(point_.cell), point_.line, advice));
  }
  if (!comma_is_decimal_) {
    lines.fail_at(comma_.line, fmt::format("the comma in {} may mark decimals or thousands; {}",
                                           quote(comma_.cell), advice));
  }
}

}  // namespace starling::io
