#include "support/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <random>
#include <system_error>

#include <starling/io.hpp>

namespace starling::support {
namespace {

namespace fs = std::filesystem;

// The names of the temporary files, for a signal handler. Whoever takes a name from its slot owns
// it. A file that finds no free slot is written all the same.
std::array<std::atomic<const std::string*>, 64> unfinished;

// /dev/stdout and /dev/fd/3 lead to such a link.
bool names_own_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored) &&
         fs::equivalent(path.parent_path(), "/proc/self/fd", ignored);
}

// Not `fs::canonical`, which refuses a link to a file that is yet to be made.
fs::path follow_links(const fs::path& path) {
  constexpr int most_links = 40;  // Linux's own limit.
  fs::path target = path;
  for (int links = 0; links < most_links; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link || names_own_descriptor(target)) return target;
    target = target.parent_path() / next;
  }
  fail_to_write(path, ELOOP);
}

}  // namespace

void fail_to_write(const fs::path& path, int error) {
  throw FileError(
      fmt::format("{}: cannot write: {}", path.string(), std::generic_category().message(error)));
}

AtomicFile::Handle::~Handle() {
  if (descriptor >= 0) close(descriptor);
  if (temporary) unlink(temporary->c_str());
  forget_temporary();
}

// Before the file is made, so that it never exists unlisted.
void AtomicFile::Handle::name_temporary(const fs::path& name) {
  temporary = std::make_unique<const std::string>(name.string());
  for (std::atomic<const std::string*>& each : unfinished) {
    const std::string* vacant = nullptr;
    if (!each.compare_exchange_strong(vacant, temporary.get())) continue;
    slot = &each;
    return;
  }
}

void AtomicFile::Handle::forget_temporary() {
  const std::string* listed = temporary.get();
  if (slot != nullptr && !slot->compare_exchange_strong(listed, nullptr)) {
    [[maybe_unused]] const std::string* const in_use_by_a_handler = temporary.release();
  }
  slot = nullptr;
  temporary.reset();
}

void AtomicFile::remove_unfinished() noexcept {
  for (std::atomic<const std::string*>& each : unfinished) {
    if (const std::string* const name = each.exchange(nullptr)) unlink(name->c_str());
  }
}

fs::path AtomicFile::draft_beside(const fs::path& target, std::string_view prefix) {
  std::random_device random;
  return target.parent_path() / fmt::format("{}{:08x}{:08x}", prefix, random(), random());
}

void AtomicFile::probe(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_fifo(path, ignored)) {
    // Opening a pipe waits for its reader, and closing it ends that reader's input.
    if (access(path.c_str(), W_OK) != 0) fail_to_write(path);
  } else {
    const AtomicFile trial(path);
  }
}

AtomicFile::AtomicFile(const fs::path& path, std::string_view prefix)
    : path_(path), target_(follow_links(path)) {
  struct stat existing {};
  if (names_own_descriptor(target_)) {
    // Opening the name anew would write over what the descriptor has written or appends to.
    const int own = std::stoi(target_.filename().string());
    if ((fcntl(own, F_GETFL) & O_ACCMODE) == O_RDONLY) fail_to_write(path_, EBADF);
    handle_.descriptor = fcntl(own, F_DUPFD_CLOEXEC, 0);
  } else if (stat(target_.c_str(), &existing) != 0) {
    if (errno != ENOENT || !target_.has_filename()) fail_to_write(path_);
    open_temporary(prefix);
  } else if (S_ISREG(existing.st_mode)) {
    // A rename would get past the file's own protection.
    if (access(target_.c_str(), W_OK) != 0) fail_to_write(path_);
    open_temporary(prefix);
    // Some file systems have no modes to keep, so a failure is no error.
    fchmod(handle_.descriptor, existing.st_mode & ACCESSPERMS);
  } else {
    handle_.descriptor = open(target_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  }
  if (handle_.descriptor < 0) fail_to_write(path_);
}

// Not `mkstemp`, whose files ignore the umask and are private.
void AtomicFile::open_temporary(std::string_view prefix) {
  const fs::path name = draft_beside(target_, prefix);
  handle_.name_temporary(name);
  handle_.descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (handle_.descriptor < 0) fail_to_write(path_);
}

void AtomicFile::write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(handle_.descriptor, text.data(), text.size());
    if (count < 0 && errno != EINTR) fail_to_write(path_);
    if (count > 0) text.remove_prefix(count);
  }
}

void AtomicFile::commit() {
  if (!handle_.temporary) return;
  // Without the sync, a crash could leave the new name on an empty file.
  if (fsync(handle_.descriptor) != 0) fail_to_write(path_);
  if (rename(handle_.temporary->c_str(), target_.c_str()) != 0) fail_to_write(path_);
  handle_.forget_temporary();
}

}  // namespace starling::support
