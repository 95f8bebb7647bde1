#include "io/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <new>

namespace starling::io {
namespace {

std::string_view without_plus(std::string_view number) {
  if (number.starts_with('+') && !number.starts_with("+-")) number.remove_prefix(1);
  return number;
}

// Fortran writes 1.0D+03, and drops the letter from an exponent of three digits: 1.0-100.
void respell_exponent(std::string& text) {
  if (text.empty()) return;
  const auto mark = std::find_if(text.begin() + 1, text.end(),
                                 [](char c) { return c != '.' && (c < '0' || c > '9'); });
  if (mark == text.end()) return;
  if (*mark == 'D' || *mark == 'd') *mark = 'e';
  const bool is_sign = *mark == '+' || *mark == '-';
  if (is_sign && text.end() - mark == 4 && std::find(text.begin(), mark, '.') != mark) {
    text.insert(mark, 'e');
  }
}

// `from_chars` gives no value out of range, and so does not tell overflow from underflow.
template <class R>
R round_out_of_range(const std::string& number) {
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (c_locale == nullptr) throw std::bad_alloc();
  if constexpr (std::same_as<R, float>) {
    return strtof_l(number.c_str(), nullptr, c_locale);
  } else {
    return strtod_l(number.c_str(), nullptr, c_locale);
  }
}

const char* advice_on(std::string_view word) {
  if (word.find_first_of(",;") == std::string_view::npos) return "";
  return "; write decimals with a point, and separate fields with blanks";
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~';
    result += is_plain ? std::string(1, c) : fmt::format("\\x{:02X}", static_cast<std::uint8_t>(c));
  }
  return result;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 48;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

template <class R>
std::errc parse_real(std::string& text, R& value) {
  text.erase(0, text.size() - without_plus(text).size());
  respell_exponent(text);
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  if (result.ptr != end) return std::errc::invalid_argument;
  if (result.ec != std::errc::result_out_of_range) return result.ec;
  value = round_out_of_range<R>(text);
  return std::isinf(value) ? result.ec : std::errc{};
}

template std::errc parse_real(std::string&, double&);

std::string_view Fields::word() {
  const std::string_view result(cursor_,
                                std::find_if(cursor_, end_, [](char c) { return is_blank(c); }));
  cursor_ += result.size();
  skip_blanks();
  return result;
}

std::string_view Fields::required_word(const char* what) {
  if (at_end()) fail(fmt::format("{} is missing", what));
  return word();
}

Index Fields::unusual_integer(const char* what) {
  const std::string_view text = required_word(what);
  const std::string_view digits = without_plus(text);
  const char* const end = digits.data() + digits.size();
  Index value = 0;
  const std::from_chars_result result = std::from_chars(digits.data(), end, value);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) {
    // A matrix of triplets that is saved as one array has real numbers for its indices.
    constexpr double exact_up_to = 0x1p53;
    double real = 0;
    if (parse_real(respelled_ = text, real) != std::errc{} || std::trunc(real) != real ||
        std::abs(real) > exact_up_to) {
      fail(fmt::format("{} {} is not a whole number{}", what, quote(text), advice_on(text)));
    }
    return static_cast<Index>(real);
  }
  if (result.ec != std::errc{}) fail(fmt::format("{} {} overflows 64 bits", what, quote(text)));
  return value;
}

template <class R>
R Fields::unusual_real(const char* what) {
  const std::string_view text = required_word(what);
  R value = 0;
  const std::errc error = parse_real(respelled_ = text, value);
  if (error == std::errc::invalid_argument) {
    fail(fmt::format("{} {} is not a number{}", what, quote(text), advice_on(text)));
  }
  if (error != std::errc{}) {
    const char* const precision = std::same_as<R, float> ? "single" : "double";
    fail(fmt::format("{} {} overflows {} precision", what, quote(text), precision));
  }
  return value;
}

template float Fields::unusual_real<float>(const char*);
template double Fields::unusual_real<double>(const char*);

void Fields::fail_on_surplus(const char* layout) {
  fail(fmt::format("unexpected {}; this line should hold \"{}\"", quote(word()), layout));
}

}  // namespace starling::io
