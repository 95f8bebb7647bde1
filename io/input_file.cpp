#include "io/input_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>

#include <starling/io.hpp>

#include "io/fields.hpp"
#include "io/file_name.hpp"
#include "io/foreign.hpp"

namespace starling::io {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<std::FILE> shared_file(std::FILE* file) {
  if (file == nullptr) return nullptr;
  return {file, [](std::FILE* owned) { std::fclose(owned); }};
}

fs::path right_hand_side_of(const fs::path& matrix) {
  return matrix.parent_path() / (matrix.stem().string() + "_b" + matrix.extension().string());
}

// Leaves out hidden files, as macOS adds them, and then all that accompanies a matrix.
std::set<fs::path> matrices_among(std::set<fs::path> members) {
  std::erase_if(members, [](const fs::path& name) { return name.filename().native()[0] == '.'; });
  for (const fs::path& name : members) members.erase(right_hand_side_of(name));
  for (const std::set<std::string>& kinds :
       {std::set<std::string>{".mtx", ".npy", ".csv", ".tsv", ".rb"}, {".txt", ".dat"}}) {
    const auto is_other = [&](const fs::path& name) {
      return !kinds.contains(content_extension(name));
    };
    if (!std::all_of(members.begin(), members.end(), is_other)) std::erase_if(members, is_other);
  }
  return members;
}

}  // namespace

InputFile::InputFile(const fs::path& path)
    : path_(path),
      // Standard input may be a socket, which cannot be opened by name.
      file_(path == "/dev/stdin" ? std::shared_ptr<std::FILE>(stdin, [](std::FILE*) {})
                                 : shared_file(std::fopen(path.c_str(), "rbe"))) {
  read_from(file_ ? fcntl(fileno(file_.get()), F_DUPFD_CLOEXEC, 0) : -1);
  if (!bytes_->is_archive()) return;
  if (lseek(fileno(file_.get()), 0, SEEK_CUR) < 0) make_rewindable();
  open_matrix();
}

std::optional<InputFile> InputFile::right_hand_side() const {
  if (member_.empty()) return std::nullopt;
  InputFile other;
  other.path_ = path_;
  other.file_ = file_;
  if (!other.open_member(right_hand_side_of(member_))) return std::nullopt;
  return other;
}

std::string InputFile::name() const {
  if (member_.empty()) return path_.string();
  return fmt::format("{}({})", path_.string(), printable(member_.string()));
}

void InputFile::fail(std::string_view cause) const {
  throw FileError(fmt::format("{}: {}", name(), cause));
}

void InputFile::read_from(int descriptor) {
  if (descriptor < 0) fail("cannot open: " + std::generic_category().message(errno));
  bytes_ = std::make_unique<Unpacker>(descriptor, path_.string());
}

// Not `dup`, whose descriptors share one position: a matrix and its right-hand side are both open.
void InputFile::rewind() {
  const std::string name = fmt::format("/proc/self/fd/{}", fileno(file_.get()));
  read_from(open(name.c_str(), O_RDONLY | O_CLOEXEC));
}

// The members of an archive come in any order.
void InputFile::make_rewindable() {
  file_ = shared_file(std::tmpfile());
  if (!file_) fail("cannot copy the archive to /tmp: " + std::generic_category().message(errno));
  bytes_->copy_archive(file_.get());
  rewind();
}

void InputFile::open_matrix() {
  std::set<fs::path> members;
  for (; !bytes_->member().empty(); bytes_->next_member()) {
    const fs::path member = bytes_->member();
    if (member.extension() == ".mtx" && member.stem() == member.parent_path().filename()) {
      member_ = member;
      return;
    }
    if (!members.insert(member).second) {
      fail(fmt::format("the archive holds {} twice; unpack it", quote(member.string())));
    }
  }
  refuse_foreign_archive(*this, members);
  const std::set<fs::path> matrices = matrices_among(std::move(members));
  if (matrices.size() > 1) {
    fail(fmt::format("the archive holds several files, such as {} and {}; unpack it and name one",
                     quote(matrices.begin()->string()), quote(matrices.rbegin()->string())));
  }
  if (matrices.empty() || !open_member(*matrices.begin())) fail("the archive holds no matrix");
}

bool InputFile::open_member(const fs::path& wanted) {
  for (rewind(); !bytes_->member().empty(); bytes_->next_member()) {
    if (bytes_->member() != wanted) continue;
    member_ = wanted;
    return true;
  }
  return false;
}

}  // namespace starling::io
