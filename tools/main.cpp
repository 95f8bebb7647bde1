// The command line. CLI11 is slow to compile, so no other file includes it.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>

#include <starling/runtime.hpp>

#include "bench/bench.hpp"
#include "tools/commands.hpp"
#include "tools/option_names.hpp"
#include "tools/ranks.hpp"
#include "tools/result_files.hpp"

namespace starling::tools {
namespace {

using Action = std::function<int()>;

template <class Number>
bool parse_number(const std::string& text, Number& value) {
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc{} && result.ptr == end;
}

// Rewrites the text too: CLI11 would read 010 as octal.
CLI::Validator at_least(Index least) {
  const auto check = [least](std::string& text) {
    Index value = 0;
    if (!parse_number(text, value) || value < least) {
      return fmt::format("'{}' is not a whole number of at least {}", text, least);
    }
    text = std::to_string(value);
    return std::string();
  };
  return {check, ""};
}

// CLI11's own check lets NaN through.
std::string check_positive(const std::string& text) {
  double value = 0;
  if (parse_number(text, value) && std::isfinite(value) && value > 0) return {};
  return fmt::format("'{}' is not a positive, finite number", text);
}

void add_choice(CLI::App& command, const std::string& name, std::string& value,
                const std::vector<std::string>& choices, const std::string& help) {
  command.add_option(name, value, help)->check(CLI::IsMember(choices))->capture_default_str();
}

void add_trace(CLI::App& command, SharedFlags& flags) {
  command
      .add_option("--trace", flags.trace,
                  "Save the schedule: .json for Perfetto, or .svg for a Gantt chart")
      ->type_name("FILE");
}

void add_compute_flags(CLI::App& command, SharedFlags& flags) {
  command.add_option("--tile", flags.tile, "Tile size (default: from the performance models)")
      ->transform(at_least(1));
  add_choice(command, "--precision", flags.precision, {"single", "double"},
             "Of the arithmetic, which is complex if an input file is");
  add_trace(command, flags);
}

void add_mode(CLI::App& command, std::string& mode) {
  add_choice(command, "--mode", mode, names_of<Mode>(),
             "For LU: hybrid has its panels on the cores, and native uses the GPU alone");
}

// Each `describe_` function declares a subcommand's options, and returns what runs it.

Action describe_info(CLI::App& /*command*/, SharedFlags& flags) {
  return [&flags] { return run_info(flags); };
}

Action describe_solve(CLI::App& command, SharedFlags& flags) {
  const auto arguments = std::make_shared<SolveArguments>();
  command.add_option("A", arguments->a, "File of a matrix, or - for standard input")->required();
  command.add_option("B", arguments->b,
                     "Right-hand sides (default: NAME_b.mtx in A's archive, or A times ones)");
  command.add_option("-o,--output", arguments->output,
                     "File for the solution: .mtx, .csv, .txt or .npy; - for standard output");
  std::vector<std::string> methods = names_of<Method>();
  methods.emplace_back("qr");
  add_choice(command, "--method", arguments->method, methods,
             "The solver; qr finds least squares, and takes any shape");
  add_mode(command, arguments->mode);
  command
      .add_option("--preconditioner", arguments->preconditioner,
                  "For an iteration (default: jacobi, or amg where that is quicker)")
      ->check(CLI::IsMember(names_of<Preconditioner>()));
  command.add_option("--near-null-space", arguments->near_null_space,
                     "File of vectors for multigrid, such as a solid's rigid-body modes");
  command
      .add_option("--tolerance", arguments->tolerance,
                  "Bound on the relative residual (default: 1e-8, or 1e-5 in single precision)")
      ->check(check_positive);
  command
      .add_option("--absolute-tolerance", arguments->absolute_tolerance,
                  "Bound on the residual's norm; meeting either tolerance is success")
      ->check(check_positive);
  command
      .add_option("--max-iterations", arguments->max_iterations,
                  "For an iteration (default: 10 n, and at least 1000)")
      ->transform(at_least(0));
  command
      .add_option("--restart", arguments->restart,
                  "For gmres: the iterations of a cycle (default: 30)")
      ->transform(at_least(1));
  command
      .add_option("--rank-tolerance", arguments->rank_tolerance,
                  "For qr: the share of a column that must lie outside the others' span")
      ->check(check_positive);
  add_compute_flags(command, flags);
  return [arguments, &flags] { return run_solve(*arguments, flags); };
}

Action describe_multiply(CLI::App& command, SharedFlags& flags) {
  const auto arguments = std::make_shared<MultiplyArguments>();
  command
      .add_option("A", arguments->a, "File of a dense or sparse matrix, or - for standard input")
      ->required();
  command.add_option("B", arguments->b, "File of a matrix, taken as dense")->required();
  command
      .add_option("-o,--output", arguments->output,
                  "File for the product: .mtx, .csv, .txt or .npy; - for standard output")
      ->required();
  add_compute_flags(command, flags);
  return [arguments, &flags] { return run_multiply(*arguments, flags); };
}

Action describe_bench(CLI::App& command, SharedFlags& flags) {
  const auto arguments = std::make_shared<BenchArguments>();
  command.add_option("OPERATION", arguments->operation,
                     bench::operations() + " (default: the first three)");
  command.add_option("--n", arguments->n, "Size of the problem")->transform(at_least(1));
  add_choice(command, "--where", arguments->where, {"pageable", "pinned", "device"},
             "The memory that holds the data");
  command
      .add_option("--peers", arguments->peers,
                  "Only the peers whose name contains one of these, or none")
      ->type_name("TEXT,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--repeat", arguments->repeat, "Timed runs")->transform(at_least(1));
  CLI::Option* const sweep = command.add_flag(
      "--sweep", arguments->sweep,
      "Time every size and kind of memory against the peers (default: of all operations)");
  command.add_option("--plot", arguments->plot, "Draw the sweep's factors as SVG")
      ->type_name("FILE")
      ->needs(sweep);
  command.add_flag(
      "--placements", arguments->placements,
      "Time automatic placement against CPU-only and GPU-only, from size 64 up to --n");
  command.add_flag("--slow-gpu", arguments->slow_gpu,
                   "Time the same three placements with the GPU held to the cores' rate");
  add_mode(command, arguments->mode);
  add_choice(command, "--pivoting", arguments->pivoting, {"partial", "none"},
             "For LU: with none, the matrix is diagonally dominant");
  command.add_flag("--modes", arguments->modes,
                   "Time LU's automatic mode against the forced ones, from size 256 up to --n");
  command
      .add_option("--condition", arguments->condition,
                  "For mixed: of the matrix (default: a random one)")
      ->check(check_positive);
  add_choice(command, "--matrix", arguments->matrix, {"banded", "random", "power-law"},
             "For SpMM and SpMV (default: banded)");
  command
      .add_option("--columns", arguments->columns,
                  "Of SpMM's X and Y (default: 512 if banded, or 32), or of least squares' A (128)")
      ->transform(at_least(1));
  add_choice(command, "--layout", arguments->layout, {"column", "row"},
             "Of SpMM's X and Y (default: column)");
  add_choice(command, "--preconditioner", arguments->preconditioner, names_of<Preconditioner>(),
             "For Starling's CG and BiCGSTAB, and not their peers (default: none)");
  add_compute_flags(command, flags);
  return [arguments, &flags] { return run_bench(*arguments, flags); };
}

Action describe_calibrate(CLI::App& command, SharedFlags& flags) {
  const auto arguments = std::make_shared<CalibrateArguments>();
  command.add_flag("--quick", arguments->quick, "Take fewer measurements");
  return [arguments, &flags] { return run_calibrate(*arguments, flags); };
}

Action describe_models(CLI::App& command, SharedFlags& flags) {
  const auto arguments = std::make_shared<ModelsArguments>();
  command.add_option("--export", arguments->export_to, "Write this machine's models to a file")
      ->type_name("FILE");
  command.add_option("--import", arguments->import_from, "Take the models of an exported file")
      ->type_name("FILE")
      ->excludes("--export");
  return [arguments, &flags] { return run_models(*arguments, flags); };
}

Action describe_run(CLI::App& command, SharedFlags& flags) {
  const auto arguments = std::make_shared<RunArguments>();
  command.add_flag("--summary", arguments->summary,
                   "At exit, print each routine's calls and times");
  add_trace(command, flags);
  command.allow_extras(flags.program.empty());  // A missing -- gets a message of its own.
  command.footer("The program and its arguments follow --, as in: starling run -- python3 fit.py");
  return [arguments, &flags] { return run_program(*arguments, flags); };
}

struct Subcommand {
  const char* name;
  const char* summary;
  Action (*describe)(CLI::App&, SharedFlags&);
};

constexpr std::array subcommands = {
    Subcommand{"info", "Describe the machine, the workers and the libraries", describe_info},
    Subcommand{"solve", "Solve A X = B", describe_solve},
    Subcommand{"multiply", "Compute C = A B", describe_multiply},
    Subcommand{"run", "Run an unchanged program, and speed up its BLAS and LAPACK", describe_run},
    Subcommand{"bench", "Time operations on generated data", describe_bench},
    Subcommand{"calibrate", "Measure this machine for the performance models", describe_calibrate},
    Subcommand{"models", "Show, export or import the performance models", describe_models},
};

/// Such a program must find MPI and the signals as they would be without us.
bool runs_a_program(int argc, char** argv) {
  return argc > 1 && argv[1] == std::string_view("run");
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Linear algebra on every CPU core and GPU of a machine", "starling");
  app.set_version_flag("--version", fmt::format("starling {}", version()));
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 done, 1 numerical failure, 2 bad usage or input, 130 interrupted.");

  SharedFlags flags;
  if (runs_a_program(argc, argv)) {  // CLI11 would reinterpret some of the program's arguments.
    char** const end = argv + argc;
    char** const mark = std::find(argv, end, std::string_view("--"));
    if (mark != end) flags.program.assign(mark + 1, end);
    argc = static_cast<int>(mark - argv);
  }
  std::map<const CLI::App*, Action> actions;
  for (const Subcommand& subcommand : subcommands) {
    CLI::App* const command = app.add_subcommand(subcommand.name, subcommand.summary);
    actions[command] = subcommand.describe(*command, flags);
    if (subcommand.describe != describe_run) command->add_flag("--json", flags.json, "Print JSON");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return is_leader() ? app.exit(help_or_version) : exit_done;
  } catch (const CLI::ParseError& error) {
    const std::string advice = app.get_subcommands().empty() ? app.help() : "Try --help.";
    throw ArgumentError(fmt::format("{}\n{}", error.what(), advice));
  }
  if (app.get_subcommands().empty()) throw ArgumentError("name a subcommand\n" + app.help());
  const CLI::App* const chosen = app.get_subcommands().front();
  if (chosen->get_name() == "bench") return actions.at(chosen)();  // On all ranks alike.
  if (!is_leader()) {
    serve();
    return exit_done;
  }
  const int status = actions.at(chosen)();
  dismiss();
  return status;
}

int run_and_report(int argc, char** argv) {
  try {
    int status = exit_done;
    const auto run = [&] { status = parse_and_run(argc, argv); };
    if (!runs_a_program(argc, argv)) {
      clean_up_on_signals();
      join_ranks(std::span(argv, argc).subspan(std::min(argc, 1)));
    }
    cluster() ? cluster()->together(run) : run();
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    std::perror("starling: cannot write to standard output");
  } catch (const std::bad_alloc&) {
    if (is_leader()) std::fputs("starling: out of memory\n", stderr);
  } catch (const std::exception& error) {
    if (is_leader()) std::fprintf(stderr, "starling: %s\n", error.what());
  }
  return exit_bad_input;
}

}  // namespace
}  // namespace starling::tools

int main(int argc, char** argv) {
  const int status = starling::tools::run_and_report(argc, argv);
  // This waits for all ranks, so a launcher ends none before rank 0 has spoken.
  starling::tools::cluster().reset();
  return status;
}
