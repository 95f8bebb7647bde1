#include "perfmodels/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <thread>
#include <utility>

#include "perfmodels/format.hpp"
#include "perfmodels/starpu_history.hpp"
#include "support/atomic_file.hpp"

namespace starling::perfmodels {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// A save takes milliseconds, so whoever holds the lock this long is stopped or hung.
constexpr auto longest_wait = 10s;
// Without a lock, only age tells a dead writer's draft from a live one's.
constexpr auto abandoned_after = 10min;
constexpr off_t largest_file = 64 << 20;

[[noreturn]] void fail(const fs::path& path, const std::string& cause) {
  throw Error(path.string() + ": " + cause);
}

[[noreturn]] void fail_to(const char* action, const fs::path& path, int error = errno) {
  fail(path, std::string("cannot ") + action + ": " + std::generic_category().message(error));
}

class Descriptor {
 public:
  // O_NONBLOCK, or a pipe in a file's place would hang the caller.
  Descriptor(const fs::path& path, int flags)
      : number_(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, DEFFILEMODE)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

// The lock's file is never removed: two processes could then lock different files of one name.
class Lock {
 public:
  explicit Lock(const fs::path& path) : file_(path, O_RDWR | O_CREAT) {
    if (!file_.is_open()) fail_to("lock", path);
    const auto deadline = std::chrono::steady_clock::now() + longest_wait;
    while (flock(file_.number(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK && errno != EINTR) return;  // The file system has no locks.
      if (std::chrono::steady_clock::now() > deadline) fail(path, "another process holds the lock");
      std::this_thread::sleep_for(2ms);
    }
    held_ = true;
  }
  // Closing is not enough if another thread has forked in the meantime.
  ~Lock() { flock(file_.number(), LOCK_UN); }

  [[nodiscard]] bool held() const { return held_; }

 private:
  Descriptor file_;
  bool held_ = false;
};

// The prefix of the names that replacements of `target` are built under. It first removes those
// that killed processes have left.
std::string swept_prefix(const fs::path& target, bool locked) {
  std::string prefix = '.' + target.filename().string() + ".draft-";
  const auto long_ago = fs::file_time_type::clock::now() - abandoned_after;
  std::error_code ignored;
  for (fs::directory_iterator entry(target.has_parent_path() ? target.parent_path() : ".", ignored),
       end;
       entry != end; entry.increment(ignored)) {
    if (!entry->path().filename().string().starts_with(prefix)) continue;
    if (locked || entry->last_write_time(ignored) < long_ago)
      fs::remove_all(entry->path(), ignored);
  }
  return prefix;
}

// Nothing if there is no such file.
std::optional<std::string> read_file(const fs::path& path) {
  const Descriptor file(path, O_RDONLY);
  if (!file.is_open() && errno == ENOENT) return std::nullopt;
  struct stat status {};
  if (!file.is_open() || fstat(file.number(), &status) != 0) fail_to("read", path);
  if (!S_ISREG(status.st_mode)) fail(path, "not a regular file");
  if (status.st_size > largest_file) fail(path, "too large to be a calibration");
  std::string text(status.st_size, '\0');
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t count = read(file.number(), &text[done], text.size() - done);
    if (count < 0 && errno != EINTR) fail_to("read", path);
    if (count == 0) text.resize(done);
    if (count > 0) done += count;
  }
  return text;
}

void replace_file(const fs::path& path, std::string_view text, bool locked) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    fail(path, "not a regular file");  // Opening a pipe would hang.
  }
  support::AtomicFile file(path, swept_prefix(path, locked));
  file.write(text);
  file.commit();
}

void replace_folder(const fs::path& target, const fs::path& draft) {
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return;
  // There is no folder yet, or the file system cannot exchange names.
  std::error_code ignored;
  fs::remove_all(target, ignored);
  if (rename(draft.c_str(), target.c_str()) != 0) fail_to("write", target);
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_to("create", folder, error.value());
}

// For people; the hash beside it is what tells identities apart.
std::string readable(const std::string& name) {
  constexpr std::size_t longest = 40;
  std::string text;
  for (const char c : name.substr(0, longest)) {
    if (c >= 'A' && c <= 'Z') {
      text += static_cast<char>(c - 'A' + 'a');
    } else if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      text += c;
    } else if (!text.empty() && text.back() != '-') {
      text += '-';
    }
  }
  return text.empty() || text.back() == '-' ? text : text + '-';
}

// FNV-1a over each field and a zero byte. Changing it orphans every stored file.
std::uint64_t hash_of(const Identity& identity) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const auto* field :
       {&identity.cpu, &identity.blas, &identity.gpu, &identity.cuda_libraries}) {
    for (const char c : *field + '\0')
      hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return hash;
}

fs::path path_for(const fs::path& folder, const Identity& identity, const char* extension) {
  if (folder.empty()) return {};
  return folder / fmt::format("{}{}{:016x}{}", readable(identity.cpu), readable(identity.gpu),
                              hash_of(identity), extension);
}

Lock take_turn(const fs::path& folder, const Identity& identity) {
  if (folder.empty()) throw Error("there is no folder for calibrations: set STARLING_HOME");
  create_folder(folder);
  return Lock(path_for(folder, identity, ".lock"));
}

// Nothing where the file may be replaced. Throws where it may be sound but cannot be read.
std::optional<Calibration> stored(const fs::path& path, const Identity& identity) {
  const std::optional<std::string> text = read_file(path);
  if (!text) return std::nullopt;
  try {
    Calibration calibration = from_text(*text);
    if (to_text(calibration.identity) != to_text(identity)) return std::nullopt;
    calibration.identity = identity;
    return calibration;
  } catch (const LaterFormat& error) {
    fail(path, error.what());
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The best of this hardware's files from other BLAS libraries: a complete one, and then the latest.
std::optional<Calibration> from_another_blas(const fs::path& folder, const Identity& identity) {
  if (identity.gpu.empty()) return std::nullopt;  // Nothing would carry over.
  std::optional<Calibration> best;
  std::pair best_rank(false, fs::file_time_type::min());
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const fs::path& path = entry->path();
    const std::string hardware = readable(identity.cpu) + readable(identity.gpu);
    if (path.extension() != ".json" || !path.filename().string().starts_with(hardware)) continue;
    try {
      Calibration other = read_calibration(path);
      Identity relative = identity;
      relative.blas = other.identity.blas;
      const std::pair rank(other.complete, entry->last_write_time(ignored));
      if (to_text(other.identity) != to_text(relative) || rank < best_rank) continue;
      best = std::move(other);
      best_rank = rank;
    } catch (const Error&) {
      continue;  // Damaged, or from a later release.
    }
  }
  return best;
}

std::optional<Calibration> own_or_related(const fs::path& folder, const Identity& identity) {
  std::optional<Calibration> own = stored(path_for(folder, identity, ".json"), identity);
  return own ? own : from_another_blas(folder, identity);
}

fs::path variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

fs::path Store::default_folder() {
  if (fs::path own = variable("STARLING_HOME"); !own.empty()) return own;
  if (const fs::path cache = variable("XDG_CACHE_HOME"); !cache.empty()) return cache / "starling";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache" / "starling";
  return {};
}

Store::Store(fs::path folder, Identity identity)
    : folder_(std::move(folder)), identity_(std::move(identity)) {}

fs::path Store::file() const { return path_for(folder_, identity_, ".json"); }

fs::path Store::starpu_folder() const { return path_for(folder_, identity_, ".starpu"); }

std::optional<Calibration> Store::load() const {
  try {
    return own_or_related(folder_, identity_);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void Store::update(const std::function<Calibration(std::optional<Calibration>)>& change) const {
  const Lock lock = take_turn(folder_, identity_);
  Calibration changed = change(own_or_related(folder_, identity_));
  changed.identity = identity_;
  replace_file(file(), to_text(changed), lock.held());
}

void Store::write_for_starpu(const Calibration& calibration) const {
  const Lock lock = take_turn(folder_, identity_);
  const fs::path target = starpu_folder();
  const fs::path draft =
      support::AtomicFile::draft_beside(target, swept_prefix(target, lock.held()));
  create_folder(draft);
  // No sync for each of these many files: the library never reads them, and can write them again.
  for (const auto& [symbol, text] : history_models(calibration)) {
    const fs::path path = draft / history_path(symbol);
    create_folder(path.parent_path());
    if (!(std::ofstream(path) << text << std::flush)) fail_to("write", path);
  }
  replace_folder(target, draft);
  std::error_code ignored;
  fs::remove_all(draft, ignored);
}

Calibration read_calibration(const fs::path& path) {
  std::optional<std::string> text;
  try {
    text = read_file(path);
    if (!text) fail_to("read", path, ENOENT);
    return from_text(*text);
  } catch (const Error& error) {
    // Only the reader's messages name the file, not the parser's.
    throw ArgumentError((text ? path.string() + ": " : "") + error.what());
  }
}

void write_calibration(const fs::path& path, const Calibration& calibration) {
  replace_file(path, to_text(calibration), /*locked=*/false);
}

}  // namespace starling::perfmodels
