#include "io/unpacker.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <new>
#include <system_error>

#include <starling/io.hpp>

namespace starling::io {
namespace {

constexpr unsigned block_bytes = 1U << 18;

// In the C locale, libarchive drops the name of a member that is not ASCII.
int next_header(archive* stage, archive_entry** entry) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t callers = uselocale(utf8);
  const int code = archive_read_next_header(stage, entry);
  uselocale(callers);
  return code;
}

}  // namespace

template <std::string_view (Unpacker::*Next)()>
void Unpacker::open_stage(archive* stage) {
  const auto supply = [](archive* /*stage*/, void* context, const void** data) -> la_ssize_t {
    auto& self = *static_cast<Unpacker*>(context);
    try {
      const std::string_view block = (self.*Next)();
      *data = block.data();
      return std::ssize(block);
    } catch (...) {
      if (!self.failure_) self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  archive_read_support_format_raw(stage);
  archive_read_support_format_empty(stage);
  if (archive_read_open(stage, this, nullptr, supply, nullptr) != ARCHIVE_OK) fail(stage);
}

Unpacker::Unpacker(int descriptor, std::string name)
    : name_(std::move(name)),
      gzip_(gzdopen(descriptor, "rb")),
      block_(block_bytes),
      decompressor_(archive_read_new(), archive_read_free),
      extractor_(archive_read_new(), archive_read_free) {
  if (!gzip_) close(descriptor);
  if (!gzip_ || !decompressor_ || !extractor_) throw std::bad_alloc();
  // A read of twice this size goes straight into our block, without a copy.
  gzbuffer(gzip_.get(), block_bytes / 2);

  archive_read_support_filter_bzip2(decompressor_.get());
  archive_read_support_filter_xz(decompressor_.get());
  archive_read_support_filter_zstd(decompressor_.get());
  open_stage<&Unpacker::next_gunzipped>(decompressor_.get());
  archive_entry* whole = nullptr;
  const int code = next_header(decompressor_.get(), &whole);
  if (code < ARCHIVE_OK) fail(decompressor_.get());
  is_decompressed_ = code == ARCHIVE_EOF;

  archive_read_support_format_tar(extractor_.get());
  archive_read_support_format_zip_streamable(extractor_.get());
  open_stage<&Unpacker::next_decompressed>(extractor_.get());
  next_member();
  const int format = archive_format(extractor_.get());
  is_archive_ = format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY;
  is_read_ = member_.empty();
  is_opening_ = false;
}

void Unpacker::next_member() {
  member_.clear();
  while (member_.empty()) {
    archive_entry* entry = nullptr;
    const int code = next_header(extractor_.get(), &entry);
    if (code < ARCHIVE_WARN || code == ARCHIVE_RETRY || failure_) fail(extractor_.get());
    if (code == ARCHIVE_EOF) return;
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* const path = archive_entry_pathname(entry);
    member_ = path != nullptr ? path : "?";
  }
}

std::size_t Unpacker::read(char* target, std::size_t size) {
  std::size_t done = 0;
  while (done < size && !is_read_) {
    const la_ssize_t count = archive_read_data(extractor_.get(), target + done, size - done);
    if (count < 0 || failure_) fail(extractor_.get());
    done += count;
    is_read_ = count == 0;
  }
  // The checksums come last.
  while (is_read_ && !is_decompressed_) next_decompressed();
  return done;
}

void Unpacker::copy_archive(std::FILE* target) {
  for (std::string_view block = head_; !block.empty(); block = next_decompressed()) {
    if (std::fwrite(block.data(), 1, block.size(), target) != block.size() ||
        std::fflush(target) != 0) {
      fail("cannot copy the archive to /tmp: " + std::generic_category().message(errno));
    }
  }
}

std::string_view Unpacker::next_gunzipped() {
  const int count = gzread(gzip_.get(), block_.data(), block_bytes);
  const int system_error = errno;
  // A stream that is cut short reads like one that has ended; only this code tells them apart.
  int code = Z_OK;
  gzerror(gzip_.get(), &code);
  if (code == Z_ERRNO) fail("cannot read: " + std::generic_category().message(system_error));
  if (code == Z_BUF_ERROR) fail("the gzip stream is cut short");
  if (code != Z_OK || count < 0) fail("the gzip stream is damaged");
  return {block_.data(), static_cast<std::size_t>(count)};
}

std::string_view Unpacker::next_decompressed() {
  const void* data = nullptr;
  std::size_t size = 0;
  while (size == 0 && !is_decompressed_) {
    la_int64_t offset = 0;
    const int code = archive_read_data_block(decompressor_.get(), &data, &size, &offset);
    if (code < ARCHIVE_OK || failure_) fail(decompressor_.get());
    is_decompressed_ = code == ARCHIVE_EOF;
  }
  const std::string_view block(static_cast<const char*>(data), size);
  if (is_opening_) head_ += block;
  return block;
}

void Unpacker::fail(archive* stage) const {
  if (failure_) std::rethrow_exception(failure_);
  const char* const text = archive_error_string(stage);
  const std::string_view cause = text != nullptr ? text : "it is damaged or cut short";
  fail(fmt::format("cannot unpack: {}", cause.substr(0, cause.find('\n'))));
}

void Unpacker::fail(std::string_view cause) const {
  throw FileError(fmt::format("{}: {}", name_, cause));
}

}  // namespace starling::io
