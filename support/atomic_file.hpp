// A file that appears whole or not at all.
#pragma once

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace starling::support {

/// Throws `FileError`.
[[noreturn]] void fail_to_write(const std::filesystem::path& path, int error = errno);

/// Writes to a temporary file beside the target, which `commit` renames and the destructor
/// otherwise removes. A target that is no regular file is written to in place.
class AtomicFile {
 public:
  /// The temporary file's name starts with `prefix`.
  explicit AtomicFile(const std::filesystem::path& path, std::string_view prefix = ".starling-");

  static std::filesystem::path draft_beside(const std::filesystem::path& target,
                                            std::string_view prefix);
  /// Throws as the constructor would, and changes nothing.
  static void probe(const std::filesystem::path& path);
  /// Removes the temporary files of all objects. Safe in a signal handler.
  static void remove_unfinished() noexcept;

  [[nodiscard]] int descriptor() const { return handle_.descriptor; }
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

  void open_temporary(std::string_view prefix);

  std::filesystem::path path_;
  std::filesystem::path target_;  // Where the symbolic links of `path_` lead.
  Handle handle_;
};

}  // namespace starling::support
