#include "io/line_reader.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>

#include <starling/io.hpp>

namespace starling::io {

LineReader::LineReader(InputFile file)
    : file_(std::move(file)),
      buffer_(line_limit_ + padding),
      unread_(buffer_.data(), buffer_.data()) {
  refill();
  // As Excel's "Unicode text" and PowerShell's redirection write it.
  if (unread_.starts_with("\xFF\xFE") || unread_.starts_with("\xFE\xFF")) {
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(decoder) == -1) fail_file("cannot decode UTF-16 here");
    from_utf16_.reset(decoder, iconv_close);
    undecoded_ = unread_;
    unread_.remove_suffix(unread_.size());
    refill();
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (unread_.starts_with(byte_order_mark)) unread_.remove_prefix(byte_order_mark.size());
}

std::size_t LineReader::read_bytes(char* target, std::size_t size) {
  const std::size_t buffered = unread_.copy(target, size);
  unread_.remove_prefix(buffered);
  return buffered + file_.read(target + buffered, size - buffered);
}

void LineReader::fail_at(Index number, std::string_view cause) const {
  if (number == 0) fail_file(cause);
  throw FileError(fmt::format("{}:{}: {}", file_.name(), number, cause));
}

bool LineReader::next_after_refill(std::string_view& line) {
  if (unread_.size() == line_limit_) {
    fail_at(number_ + 1, fmt::format("a line must be shorter than {} bytes", line_limit_));
  }
  if (unread_.size() == capacity()) {
    buffer_.resize(2 * capacity() + padding);
    unread_ = {buffer_.data(), unread_.size()};
  }
  if (!exhausted_) {
    refill();
    return next(line);
  }
  if (unread_.empty()) return false;
  line = unread_;
  unread_.remove_prefix(line.size());
  ++number_;
  return true;
}

void LineReader::refill() {
  const std::size_t kept = unread_.size();
  std::memmove(buffer_.data(), unread_.data(), kept);
  char* const room = buffer_.data() + kept;
  const std::size_t wanted = capacity() - kept;
  const std::size_t count = from_utf16_ ? read_utf16(room, wanted) : file_.read(room, wanted);
  unread_ = {buffer_.data(), kept + count};
  std::memset(room + count, 0, padding);
  exhausted_ = count < wanted;
  if (number_ == 0) terminator_ = unread_.find('\n') == std::string_view::npos ? '\r' : '\n';
}

std::size_t LineReader::read_utf16(char* target, std::size_t size) {
  while (decoded_.size() < size) {
    const std::size_t kept = undecoded_.size();
    undecoded_.resize(kept + size);
    const std::size_t fresh = file_.read(undecoded_.data() + kept, size);
    char* from = undecoded_.data();
    std::size_t left = kept + fresh;
    std::size_t room = 2 * left;
    decoded_.resize(decoded_.size() + room);
    char* to = decoded_.data() + decoded_.size() - room;
    // The last letter may be cut in two, unless the file has ended.
    if (iconv(from_utf16_.get(), &from, &left, &to, &room) != 0 &&
        (errno != EINVAL || fresh == 0)) {
      fail_file("the text starts as UTF-16, but is damaged");
    }
    decoded_.resize(decoded_.size() - room);
    undecoded_ = std::string(from, left);
    if (fresh == 0) break;
  }
  const std::size_t count = decoded_.copy(target, size);
  decoded_.erase(0, count);
  return count;
}

}  // namespace starling::io
