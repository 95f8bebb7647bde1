// Runs the built `starling` command as a user would.
#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/io/files.hpp"

namespace starling::tests {

struct Finished {
  int status = -1;
  std::string output;
  std::string errors;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(output); }
};

inline std::string shell_quoted(const std::string& word) {
  std::string result = "'";
  for (const char c : word) result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

/// Runs `prefix starling arguments` in a shell, in `folder`. The prefix sets variables or pipes.
inline Finished run_command(const Scratch& folder, const std::string& arguments,
                            const std::string& prefix = "") {
  const Scratch streams;
  const std::filesystem::path program = environment_or("STARLING_COMMAND", STARLING_COMMAND);
  const std::string line = "cd " + shell_quoted(folder / ".") + " && " + prefix + " " +
                           shell_quoted(absolute(program)) + " >" + shell_quoted(streams / "out") +
                           " 2>" + shell_quoted(streams / "err") + " " + arguments;
  const int result = std::system(line.c_str());
  return {WIFEXITED(result) ? WEXITSTATUS(result) : -1, contents(streams / "out"),
          contents(streams / "err")};
}

}  // namespace starling::tests
