#include "tools/result_files.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <csignal>

#include "tools/inputs.hpp"

namespace starling::tools {
namespace {

namespace fs = std::filesystem;

// Through links of either kind. One terminal may well serve as input and output.
bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::is_regular_file(one, absent) && fs::equivalent(one, other, absent);
}

// Of a file that may be yet to be made, and whose links `check_writable` has found to end.
fs::path final_name(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return fs::weakly_canonical(fs::absolute(path));
}

void refuse_inputs(const char* flag, const std::string& path,
                   std::initializer_list<ResultFiles::Name> inputs) {
  for (const ResultFiles::Name& input : inputs) {
    if (!input || !is_same_file(path, input_path(*input))) continue;
    throw ArgumentError(
        fmt::format("{} {} would replace the input {}; choose another name", flag, path, *input));
  }
}

// Matrix Market text under such a name would open in no program that the name suggests.
void refuse_unwritten_format(const fs::path& path) {
  for (const char* const ending : {".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz", ".tar.gz", ".mat",
                                   ".npz", ".xls", ".xlsx", ".ods"}) {
    if (!path.native().ends_with(ending)) continue;
    throw ArgumentError(fmt::format(
        "-o {}: cannot write {} files; name it .mtx, .csv, .tsv, .txt or .npy, with or without .gz",
        path.string(), ending));
  }
}

pthread_t writing_thread;

// On any other thread it could miss a file that the writing one is just about to make.
void end_by_signal(int number) {
  if (pthread_equal(pthread_self(), writing_thread) == 0) {
    pthread_kill(writing_thread, number);
    return;
  }
  remove_unfinished_files();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void check_trace_name(const fs::path& path) {
  if (path.extension() != ".json" && path.extension() != ".svg") {
    throw ArgumentError("--trace " + path.string() + ": the name must end in .json or .svg");
  }
  check_writable(path);
}

void clean_up_on_signals() {
  writing_thread = pthread_self();
  struct sigaction action {};
  action.sa_handler = end_by_signal;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU}) {
    struct sigaction inherited {};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);  // As under `nohup`.
  }
  // A write beyond `ulimit -f` then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

ResultFiles::ResultFiles(const Name& result, const Name& trace, std::initializer_list<Name> inputs)
    : result_(result == "-" ? "/dev/stdout" : result), trace_name_(trace) {
  if (result_) {
    refuse_inputs("-o", *result_, inputs);
    refuse_unwritten_format(*result_);
    check_writable(*result_);
  }
  if (!trace) return;
  refuse_inputs("--trace", *trace, inputs);
  check_trace_name(*trace);
  if (result_ && final_name(*result_) == final_name(*trace)) {
    throw ArgumentError("--trace and -o name the same file");
  }
  trace_.emplace();
}

void ResultFiles::save_trace() const {
  if (trace_) trace_->save(*trace_name_);
}

}  // namespace starling::tools
