// An `AtomicFile` that is buffered, and compressed if its name ends in ".gz".
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "io/gzip_stream.hpp"
#include "support/atomic_file.hpp"

namespace starling::io {

class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path) : path_(path), file_(path) {}

  void write(std::string_view text) {
    if (gzfwrite(text.data(), 1, text.size(), stream()) != text.size())
      support::fail_to_write(path_);
  }

  void commit() {
    if (stream_ && gzclose(stream_.release()) != Z_OK) support::fail_to_write(path_);
    file_.commit();
  }

 private:
  // Put off until there is text, because closing even an empty stream writes a gzip header.
  gzFile stream() {
    if (stream_) return stream_.get();
    // zlib closes its descriptor with the stream, and `commit` needs one after that.
    const int copy = fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0);
    if (copy < 0) support::fail_to_write(path_);
    // Level 1, since digits barely repay more effort; T is for no compression and no gzip header.
    stream_.reset(gzdopen(copy, path_.extension() == ".gz" ? "wb1" : "wbT"));
    if (stream_) return stream_.get();
    close(copy);
    support::fail_to_write(path_, ENOMEM);
  }

  std::filesystem::path path_;
  support::AtomicFile file_;
  GzipStream stream_;
};

}  // namespace starling::io
