// The words and numbers of one line. The usual spellings take the inline paths, which set the speed
// of reading; the others, and every error, are out of line.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <string>
#include <string_view>

#include "io/line_reader.hpp"

namespace starling::io {

/// `text` with unprintable bytes escaped, for a message.
std::string printable(std::string_view text);
/// The same, shortened and in quotes.
std::string quote(std::string_view text);

/// Takes every spelling of a number, and may respell `text`. Underflow gives zero. The errors are
/// those of `from_chars`.
template <class R>
std::errc parse_real(std::string& text, R& value);

/// Each `what` names the field for a message, as in "the row index".
class Fields {
 public:
  explicit Fields(LineReader& lines) : lines_(lines) {}

  /// Moves to the next line that is not blank. False at the end of the file.
  bool next_line() {
    for (std::string_view line; lines_.next(line);) {
      cursor_ = line.data();
      end_ = line.data() + line.size();
      skip_blanks();
      if (cursor_ != end_) return true;
    }
    return false;
  }

  /// The same, passing over comments too.
  bool next_data_line() {
    while (next_line()) {
      if (!at_end()) return true;
    }
    return false;
  }

  /// Empty at the end of the line.
  std::string_view word();

  Index integer(const char* what) {
    Index value = 0;
    const char* next = take_eight_digits(cursor_, value);
    // Too few digits to overflow, so the loop needs none of the checks of `from_chars`.
    if (next == cursor_ + 8) next = append_digits(next, std::min(end_, next + 8), value);
    return take_up_to(next) ? value : unusual_integer(what);
  }

  /// Rounds correctly, however many digits there are. Underflow gives zero; overflow is an error.
  template <class R>
  R real(const char* what) {
    R value = 0;
    if (take_short_decimal(value)) return value;
    const std::from_chars_result result = std::from_chars(cursor_, end_, value);
    return result.ec == std::errc{} && take_up_to(result.ptr) ? value : unusual_real<R>(what);
  }

  /// Nothing is left but, perhaps, a comment.
  [[nodiscard]] bool at_end() const { return cursor_ == end_ || *cursor_ == '%'; }

  /// Throws unless the line ends here; `layout` says what it should hold.
  void finish(const char* layout) {
    if (!at_end()) fail_on_surplus(layout);
  }

  [[noreturn]] void fail(std::string_view cause) const { lines_.fail(cause); }

 private:
  static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

  // Returns where the digits end.
  static const char* append_digits(const char* next, const char* limit, Index& value) {
    for (; next != limit && *next >= '0' && *next <= '9'; ++next)
      value = 10 * value + (*next - '0');
    return next;
  }

  // Up to eight digits at once. A loop would mispredict its end where indices vary in length.
  static const char* take_eight_digits(const char* first, Index& value) {
    static_assert(std::endian::native == std::endian::little && LineReader::padding >= 8);
    constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, first, sizeof bytes);
    bytes ^= '0' * each_byte;
    // Marks the bytes above 9. A carry spoils only those after the first mark.
    const std::uint64_t marks = (bytes | (bytes + (0x80 - 10) * each_byte)) & (0x80 * each_byte);
    const int count = std::countr_zero(marks) / 8;
    if (count == 0) return first;
    // Pads with leading zeros, then joins neighbours into numbers of 2, 4 and 8 digits.
    bytes <<= 64 - 8 * count;
    bytes = (10 * bytes + (bytes >> 8)) & 0x00FF'00FF'00FF'00FF;
    bytes = (100 * bytes + (bytes >> 16)) & 0x0000'FFFF'0000'FFFF;
    value = static_cast<std::uint32_t>(10'000 * bytes + (bytes >> 32));
    return first + count;
  }

  void skip_blanks() {
    const char* next = cursor_;
    while (next != end_ && is_blank(*next)) ++next;
    cursor_ = next;
  }

  // Moves on only if a whole field ends at `stop`.
  bool take_up_to(const char* stop) {
    if (stop == cursor_ || (stop != end_ && !is_blank(*stop))) return false;
    cursor_ = stop;
    skip_blanks();
    return true;
  }

  // Up to 7 digits and their power of ten are exact even as floats, so that one division rounds
  // correctly. `from_chars` would take most of the time of a line so short.
  template <class R>
  bool take_short_decimal(R& value) {
    static constexpr std::array<R, 7> powers_of_ten = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    if (cursor_ == end_) return false;
    const int negative = *cursor_ == '-' ? 1 : 0;
    const char* const first = cursor_ + negative;
    const char* const limit = first + std::min(end_ - first, std::ssize(powers_of_ten));
    Index digits = 0;
    const char* next = append_digits(first, limit, digits);
    if (next == first) return false;
    std::ptrdiff_t decimals = 0;
    if (next != limit && *next == '.') {
      const char* const fraction = next + 1;
      next = append_digits(fraction, limit, digits);
      decimals = next - fraction;
    }
    if (!take_up_to(next)) return false;
    // Signs are often random, and a product cannot be mispredicted.
    value = static_cast<R>(digits) / powers_of_ten[decimals] * static_cast<R>(1 - 2 * negative);
    return true;
  }

  std::string_view required_word(const char* what);
  Index unusual_integer(const char* what);
  template <class R>
  R unusual_real(const char* what);
  [[noreturn]] void fail_on_surplus(const char* layout);

  LineReader& lines_;
  const char* cursor_ = nullptr;  // Never rests on a blank.
  const char* end_ = nullptr;
  std::string respelled_;  // Kept, since a Fortran file would allocate it for every value.
};

}  // namespace starling::io
