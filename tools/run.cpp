// `starling run`: becomes another program, with the drop-in preloaded.
#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "tools/commands.hpp"
#include "tools/result_files.hpp"

namespace starling::tools {
namespace {

/// It lies beside the library that this program has loaded.
std::filesystem::path drop_in_path() {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "starling_version"), &library);
  auto path = std::filesystem::canonical(library.dli_fname).replace_filename(STARLING_DROP_IN);
  if (!exists(path)) throw Error(fmt::format("the drop-in is missing: {}", path.string()));
  return path;
}

void add_to_list(const char* variable, const std::string& entry) {
  const char* const list = std::getenv(variable);
  // Last, since a sanitizer's library must be preloaded first.
  const bool is_empty = list == nullptr || *list == '\0';
  setenv(variable, (is_empty ? entry : fmt::format("{}:{}", list, entry)).c_str(), 1);
}

void preload(const std::filesystem::path& library) {
  const std::string& name = library.native();
  if (name.find(':') != std::string::npos) {
    throw Error(fmt::format("the loader cannot preload {}, whose path has a colon", name));
  }
  if (name.find(' ') == std::string::npos) return add_to_list("LD_PRELOAD", name);
  // A space would end the entry in LD_PRELOAD.
  add_to_list("LD_LIBRARY_PATH", library.parent_path());
  add_to_list("LD_PRELOAD", library.filename());
}

}  // namespace

int run_program(const RunArguments& arguments, const SharedFlags& flags) {
  if (flags.program.empty())
    throw ArgumentError("name a program after --, as in: starling run -- python3 fit.py");
  preload(drop_in_path());
  if (arguments.summary) setenv("STARLING_SUMMARY", "1", 1);
  if (flags.trace) {
    check_trace_name(*flags.trace);
    setenv("STARLING_TRACE", std::filesystem::absolute(*flags.trace).c_str(), 1);
  }
  std::vector<std::string> words = flags.program;
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  execvp(pointers.front(), pointers.data());
  const int cause = errno;
  fmt::print(stderr, "starling: cannot run {}: {}\n", words.front(), std::strerror(cause));
  return cause == ENOENT ? exit_no_such_program : exit_cannot_run;
}

}  // namespace starling::tools
