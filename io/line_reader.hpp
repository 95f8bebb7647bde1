// The lines of a text file, and errors that say where they are.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <starling/types.hpp>

#include "io/input_file.hpp"

namespace starling::io {

class LineReader {
 public:
  /// This many bytes can be read past the end of any line. The first is its terminator, or zero.
  static constexpr std::size_t padding = 8;

  explicit LineReader(InputFile file);

  /// False at the end of the file. `line` lacks its terminator and is valid until the next call.
  bool next(std::string_view& line) {
    const void* stop = std::memchr(unread_.data(), terminator_, unread_.size());
    if (stop == nullptr) return next_after_refill(line);
    line = {unread_.data(), static_cast<const char*>(stop)};
    unread_.remove_prefix(line.size() + 1);
    ++number_;
    return true;
  }

  /// Before the first line is read: the start of the file, to tell its format by.
  [[nodiscard]] std::string_view start() const { return unread_; }
  /// For a file that is not text. Gives fewer bytes only at the end.
  std::size_t read_bytes(char* target, std::size_t size);
  /// For a table, in which one line may hold a whole vector.
  void allow_long_lines() { line_limit_ = std::size_t{1} << 30; }

  [[nodiscard]] const InputFile& file() const { return file_; }
  /// Of the line that was read last.
  [[nodiscard]] Index number() const { return number_; }

  /// Throws `FileError` for the line that was read last.
  [[noreturn]] void fail(std::string_view cause) const { fail_at(number_, cause); }
  [[noreturn]] void fail_at(Index number, std::string_view cause) const;
  /// Throws `FileError` for the file as a whole.
  [[noreturn]] void fail_file(std::string_view cause) const { file_.fail(cause); }

 private:
  bool next_after_refill(std::string_view& line);
  void refill();
  std::size_t read_utf16(char* target, std::size_t size);
  [[nodiscard]] std::size_t capacity() const { return buffer_.size() - padding; }

  InputFile file_;
  std::size_t line_limit_ = std::size_t{1} << 20;  // Bounds what a file without line ends takes.
  std::vector<char> buffer_;
  std::string_view unread_;
  std::shared_ptr<void> from_utf16_;  // An `iconv_t`, if the file needs one.
  std::string undecoded_;
  std::string decoded_;
  Index number_ = 0;
  char terminator_ = '\n';
  bool exhausted_ = false;
};

}  // namespace starling::io
