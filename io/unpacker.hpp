// One pass over the bytes of a file that may be compressed, an archive, both or neither.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/gzip_stream.hpp"

struct archive;

namespace starling::io {

/// Three stages, each of which passes on what it does not know: zlib for gzip, libarchive for the
/// other compressions, and libarchive again for tar and zip. libarchive's own gzip would ignore the
/// checksum, and a single libarchive stage would stop at the last member, before any checksum.
class Unpacker {
 public:
  /// Closes `descriptor` when it is done. `name` is for messages.
  Unpacker(int descriptor, std::string name);
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;

  [[nodiscard]] bool is_archive() const { return is_archive_; }
  /// The path of the archive's current file, which is at first its first. Empty after the last.
  [[nodiscard]] const std::string& member() const { return member_; }
  void next_member();

  /// From the member, or the file that is no archive. Gives fewer bytes only at its end.
  std::size_t read(char* target, std::size_t size);
  /// In place of any other reading: writes the whole archive, less its compression.
  void copy_archive(std::FILE* target);

 private:
  using Stage = std::unique_ptr<archive, int (*)(archive*)>;

  std::string_view next_gunzipped();
  std::string_view next_decompressed();
  template <std::string_view (Unpacker::*Next)()>
  void open_stage(archive* stage);
  [[noreturn]] void fail(archive* stage) const;
  [[noreturn]] void fail(std::string_view cause) const;

  std::string name_;
  GzipStream gzip_;
  std::vector<char> block_;
  Stage decompressor_;
  Stage extractor_;
  std::exception_ptr failure_;  // Of a stage that libarchive has called.
  std::string head_;            // What the extractor has taken before its first member.
  std::string member_;
  bool is_opening_ = true;
  bool is_decompressed_ = false;
  bool is_archive_ = false;
  bool is_read_ = false;
};

}  // namespace starling::io
