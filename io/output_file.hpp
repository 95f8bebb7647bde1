// A file that appears whole or not at all.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "io/gzip_stream.hpp"

namespace starling::io {

/// Writes to a temporary file beside the target, which `commit` renames and the destructor
/// otherwise removes. A target that is no regular file is written to in place.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  /// Throws as the constructor would, and changes nothing.
  static void probe(const std::filesystem::path& path);
  /// Removes the temporary files of all objects. Safe in a signal handler.
  static void remove_unfinished() noexcept;

  void write(std::string_view text);
  void commit();

 private:
  // A member of its own, so that it cleans up when the constructor throws too.
  struct Handle {
    Handle() = default;
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle();

    void name_temporary(const std::filesystem::path& name);
    void forget_temporary();

    int descriptor = -1;
    std::unique_ptr<const std::string> temporary;
    std::atomic<const std::string*>* slot = nullptr;  // Where a signal handler finds it.
  };

  void open_target();
  void open_temporary();
  gzFile stream();

  std::filesystem::path path_;
  std::filesystem::path target_;  // Where the symbolic links of `path_` lead.
  Handle handle_;
  GzipStream stream_;
};

}  // namespace starling::io
