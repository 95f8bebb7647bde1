// The subcommands and their arguments. Each returns its exit status, or throws for bad usage or
// input. To add one, declare it here, define it in a file of its own and describe it in main.cpp.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <starling/types.hpp>

namespace starling::tools {

inline constexpr int exit_done = 0;
inline constexpr int exit_numerical_failure = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_cannot_run = 126;  // These two are the shell's.
inline constexpr int exit_no_such_program = 127;
inline constexpr int exit_interrupted = 130;

/// Flags that several subcommands take.
struct SharedFlags {
  bool json = false;
  Index tile = 0;
  std::string precision = "double";
  std::optional<std::string> trace;
  std::vector<std::string> program;  ///< For `run`: all that follows "--".

  [[nodiscard]] bool single() const { return precision == "single"; }
};

struct SolveArguments {
  std::string a;
  std::optional<std::string> b;
  std::optional<std::string> output;
  std::string method = "auto";
  std::string mode = "automatic";
  std::optional<std::string> preconditioner;
  std::optional<std::string> near_null_space;
  std::optional<double> tolerance;
  std::optional<double> absolute_tolerance;
  Index max_iterations = -1;
  Index restart = 0;
  std::optional<double> rank_tolerance;
};

struct MultiplyArguments {
  std::string a;
  std::string b;
  std::string output;
};

struct BenchArguments {
  std::string operation;
  Index n = 0;
  std::string where;
  std::vector<std::string> peers;
  int repeat = 0;
  bool slow_gpu = false;
  bool placements = false;
  bool sweep = false;
  std::string plot;
  std::string mode = "automatic";
  std::string pivoting = "partial";
  bool modes = false;
  std::string matrix;
  Index columns = 0;
  std::string layout;
  std::string preconditioner;
  double condition = 0;
};

struct CalibrateArguments {
  bool quick = false;
};

struct ModelsArguments {
  std::optional<std::string> export_to;
  std::optional<std::string> import_from;
};

struct RunArguments {
  bool summary = false;
};

int run_info(const SharedFlags& flags);
int run_solve(const SolveArguments& arguments, const SharedFlags& flags);
int run_multiply(const MultiplyArguments& arguments, const SharedFlags& flags);
int run_bench(const BenchArguments& arguments, const SharedFlags& flags);
int run_calibrate(const CalibrateArguments& arguments, const SharedFlags& flags);
int run_models(const ModelsArguments& arguments, const SharedFlags& flags);
/// Returns only if the program cannot be started.
int run_program(const RunArguments& arguments, const SharedFlags& flags);

}  // namespace starling::tools
