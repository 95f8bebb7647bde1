// `starling solve`: reads the system, chooses a method, solves, and reports.
#include <fmt/core.h>

#include <starling/io.hpp>

#include "tools/by_cholesky.hpp"
#include "tools/by_iteration.hpp"
#include "tools/by_lu.hpp"
#include "tools/by_mixed.hpp"
#include "tools/commands.hpp"
#include "tools/inputs.hpp"
#include "tools/lu_time.hpp"
#include "tools/method.hpp"
#include "tools/output.hpp"
#include "tools/problem.hpp"
#include "tools/result_files.hpp"
#include "tools/scalars.hpp"

namespace starling::tools {
namespace {

struct Result {
  Choice choice;
  Outcome outcome;
  Cost cost;
};

template <Scalar T>
double bytes_needed(const Files& files, Method method) {
  // The vectors of the recurrence and of the residual check.
  const Index work_vectors = method == Method::bicgstab ? 12 : 8;
  const Index n = files.a.info().rows;
  // A mixed solve of a sparse file may need a dense copy, and then one to factor.
  const Index copies = is_iteration(method)                               ? 0
                       : method == Method::mixed && files.a.info().sparse ? 2
                                                                          : 1;
  const Index columns = 2 * files.right_sides() + work_vectors + copies * n;
  return stored_bytes<T>(files.a.info()) + dense_bytes<T>(n, columns);
}

template <Scalar T>
void require_room(const Files& files, const Choice& choice) {
  const MatrixMarketInfo& a = files.a.info();
  const std::string purpose =
      !is_iteration(choice.method)
          ? fmt::format("dense {} ({}) of {}", title_of(choice.method), choice.reason, shape(a))
          : fmt::format("{} on {} with {} entries", title_of(choice.method), shape(a), a.entries);
  require_memory(bytes_needed<T>(files, choice.method), purpose);
}

template <Scalar T>
System<T> read_system(Files& files) {
  System<T> system;
  if (files.a.info().sparse) {
    system.a = files.a.read_sparse<T>();
  } else {
    system.a = files.a.read_dense<T>();
  }
  system.b = files.b ? files.b->read_dense<T>() : row_sums(system.a, files.a.info().rows);
  return system;
}

template <Scalar T>
bool fits(const Files& files, Method method) {
  return bytes_needed<T>(files, method) <= memory_bytes();
}

// An iteration that LU could replace gets as long as LU would take, so that a hopeless one about
// doubles the time at worst. The floor keeps a passing delay from changing the method.
template <Scalar T>
std::optional<double> seconds_allowed(const Files& files) {
  constexpr double least = 1;
  if (!fits<T>(files, Method::lu)) return std::nullopt;
  return std::max(least, lu_seconds<T>(files.a.info().rows, files.right_sides()));
}

// What `--method auto` turns to when an iteration has failed.
template <Scalar T>
std::optional<Choice> fallback(const Files& files, const Result& failed) {
  const Choice& tried = failed.choice;
  const std::string reason =
      fmt::format("{} failed: {}", title_of(tried.method), failed.outcome.failure);
  if (fits<T>(files, Method::lu)) return Choice{Method::lu, reason};
  const bool indefinite = failed.outcome.status == to_string(Status::not_positive_definite);
  if (tried.method == Method::cg && indefinite && fits<T>(files, Method::bicgstab)) {
    return Choice{Method::bicgstab, reason, tried.preconditioner};
  }
  return std::nullopt;
}

template <Scalar T>
Result solve(Files& files, ResultFiles& results, const SolveArguments& arguments, Index tile) {
  const std::optional<Choice> early = choose_from_header(arguments, files.a.info());
  // Until the entries are known, count on the method that needs least.
  require_room<T>(files, early.value_or(Choice{Method::cg}));
  const System<T> system = read_system<T>(files);
  if (early) require_applies(*early, arguments, system.a);

  Result result{early ? *early
                      : choose_from_entries(arguments, system.a, fits<T>(files, Method::lu))};
  require_room<T>(files, result.choice);
  DenseData<T> x{system.b.rows, system.b.columns, std::vector<T>(system.b.values.size())};
  while (is_iteration(result.choice.method)) {
    result.outcome =
        solve_by_iteration(system, x, result.choice, arguments, tile,
                           early ? std::nullopt : seconds_allowed<T>(files), result.cost);
    if (result.outcome.failure.empty() || early) break;
    const std::optional<Choice> next = fallback<T>(files, result);
    if (!next) {
      result.outcome.failure += "; LU would need " + gibibytes(bytes_needed<T>(files, Method::lu));
      break;
    }
    result.choice = *next;
  }
  if (result.choice.method == Method::lu) {
    result.outcome = solve_by_lu(system, x, arguments, tile, result.cost);
  } else if (result.choice.method == Method::cholesky) {
    result.outcome = solve_by_cholesky(system, x, arguments, tile, result.cost);
  } else if constexpr (DoubleScalar<T>) {
    if (result.choice.method == Method::mixed) {
      result.outcome = solve_by_mixed(system, x, arguments, tile, result.cost);
    }
  }
  result.outcome.failure.empty() ? results.save(x) : results.save_trace();
  return result;
}

std::string in_digits(double error) {
  return std::isnan(error) ? "none" : fmt::format("{:.2e}", error);
}

Summary summarize(const Result& result, const Files& files, bool complex,
                  const SolveArguments& arguments, const SharedFlags& flags) {
  const Outcome& outcome = result.outcome;
  const char* const method = name_of(result.choice.method, arguments);
  const bool iterative = is_iteration(result.choice.method);
  const char* const preconditioner = name_of(result.choice.preconditioner);
  const char* const memory = to_string(outcome.report.memory());
  const char* const mode = to_string(outcome.report.mode());
  Summary summary;
  summary.set("status", outcome.status);
  summary.set("method", method);
  summary.set("reason", result.choice.reason);
  summary.set("preconditioner", iterative ? Json(preconditioner) : Json());
  summary.set("rows", files.a.info().rows);
  summary.set("right_hand_sides", files.right_sides());
  summary.set("precision", flags.precision);
  summary.set("complex", complex);
  summary.set("iterations", outcome.iterations);
  summary.set("fallback", outcome.fallback.empty() ? Json() : Json(outcome.fallback));
  summary.set("relative_residual", outcome.accuracy.relative_residual);
  summary.set("absolute_residual", outcome.accuracy.absolute_residual);
  summary.set("backward_error", outcome.accuracy.backward_error);
  summary.set("reciprocal_condition", outcome.reciprocal_condition);
  summary.set("warnings", outcome.warnings);
  summary.set("memory", memory);
  summary.set("mode", mode);

  summary.line("status", outcome.status);
  summary.line("method", fmt::format("{} ({})", method, result.choice.reason));
  if (iterative) summary.line("preconditioner", preconditioner);
  summary.line("system", fmt::format("{}, {} {}, {} right-hand side{}", shape(files.a.info()),
                                     flags.precision, complex ? "complex" : "real",
                                     files.right_sides(), files.right_sides() == 1 ? "" : "s"));
  summary.line("iterations", std::to_string(outcome.iterations));
  summary.line("relative residual", in_digits(outcome.accuracy.relative_residual));
  summary.line("absolute residual", in_digits(outcome.accuracy.absolute_residual));
  summary.line("backward error", in_digits(outcome.accuracy.backward_error));
  summary.line("1 / condition", in_digits(outcome.reciprocal_condition));
  summary.line("mode", fmt::format("{}, on {} memory", mode, memory));
  summary.add(result.cost);
  return summary;
}

}  // namespace

int run_solve(const SolveArguments& arguments, const SharedFlags& flags) {
  if (arguments.method == "mixed" && flags.single()) {
    throw ArgumentError("--method mixed gives double precision, and takes no --precision single");
  }
  if (cluster() && (arguments.method == "mixed" || arguments.method == "cholesky")) {
    throw ArgumentError("--method " + arguments.method + " runs on one rank only; try --method lu");
  }
  ResultFiles results(arguments.output, flags.trace, {arguments.a, arguments.b});
  Files files = open_system(arguments, flags);

  const bool complex = files.complex();
  return with_scalar_type(flags.single(), complex, [&]<class T>(T /*type*/) {
    const Result result = solve<T>(files, results, arguments, flags.tile);
    const Outcome& outcome = result.outcome;
    const bool solved = outcome.failure.empty();
    summarize(result, files, complex, arguments, flags).print(flags.json, results.written());
    for (const std::string& warning : outcome.warnings) {
      fmt::print(stderr, "starling: warning: {}\n", warning);
    }
    if (!solved) fmt::print(stderr, "starling: {}\n", outcome.failure);
    return solved ? exit_done : exit_numerical_failure;
  });
}

}  // namespace starling::tools
