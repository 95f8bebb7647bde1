// The bytes of the matrix that a path stands for: a file, a pipe or a member of an archive.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "io/unpacker.hpp"

namespace starling::io {

class InputFile {
 public:
  /// Of an archive, opens NAME/NAME.mtx, or else its only matrix.
  explicit InputFile(const std::filesystem::path& path);

  /// The member NAME_b.mtx, if this is the member NAME.mtx.
  [[nodiscard]] std::optional<InputFile> right_hand_side() const;

  /// Gives fewer bytes only at the end.
  std::size_t read(char* target, std::size_t size) { return bytes_->read(target, size); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Empty unless the file is an archive.
  [[nodiscard]] const std::filesystem::path& member() const { return member_; }
  /// For messages: "path", or "path(member)".
  [[nodiscard]] std::string name() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  InputFile() = default;

  void read_from(int descriptor);
  void rewind();
  void make_rewindable();
  void open_matrix();
  bool open_member(const std::filesystem::path& wanted);

  std::filesystem::path path_;
  std::filesystem::path member_;
  std::shared_ptr<std::FILE> file_;
  std::unique_ptr<Unpacker> bytes_;
};

}  // namespace starling::io
