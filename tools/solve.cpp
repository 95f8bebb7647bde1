// `starling solve`: reads the system, calls the checked solver, and reports.
#include <fmt/format.h>

#include <starling/solve.hpp>

#include "tools/commands.hpp"
#include "tools/least_squares.hpp"
#include "tools/option_names.hpp"
#include "tools/output.hpp"
#include "tools/problem.hpp"
#include "tools/ranks.hpp"
#include "tools/read_system.hpp"
#include "tools/result_files.hpp"
#include "tools/scalars.hpp"
#include "tools/solve_progress.hpp"

namespace starling::tools {
namespace {

SolveOptions options_for(const SolveArguments& arguments, const SharedFlags& flags) {
  SolveOptions options{.tile = flags.tile,
                       .method = named<Method>(arguments.method),
                       .mode = named<Mode>(arguments.mode),
                       .tolerance = arguments.tolerance.value_or(0),
                       .absolute_tolerance = arguments.absolute_tolerance.value_or(0),
                       .max_iterations = arguments.max_iterations,
                       .restart = arguments.restart};
  if (arguments.preconditioner) {
    options.preconditioner = named<Preconditioner>(*arguments.preconditioner);
  }
  // The solver would refuse these too, but only after the files have been read.
  if (options.mode != Mode::automatic && options.method > Method::lu_without_pivoting) {
    throw ArgumentError("--mode is for LU, and does not go with --method " + arguments.method);
  }
  if (arguments.near_null_space && arguments.preconditioner.value_or("amg") != "amg") {
    throw ArgumentError("--near-null-space is for --preconditioner amg");
  }
  if (arguments.restart > 0 && options.method != Method::gmres) {
    throw ArgumentError("--restart is for --method gmres");
  }
  if (options.method == Method::mixed && flags.single()) {
    throw ArgumentError("--method mixed gives double precision, and takes no --precision single");
  }
  return options;
}

const char* explain(Fallback fallback) {
  switch (fallback) {
    case Fallback::no_gain:
      return "refinement would be no faster for a system of this shape";
    case Fallback::out_of_range:
      return "the data holds a NaN or an infinity";
    case Fallback::zero_pivot:
      return "the matrix is singular in single precision";
    default:
      return "single precision cannot resolve the matrix";
  }
}

/// The least that the solve will need, by the headers alone.
template <Scalar T>
void require_room(const Files& files, Method method) {
  const MatrixMarketInfo& a = files.a.info();
  constexpr Index work_vectors = 12;
  const Index factors = a.sparse || is_iteration(method) ? 0 : a.rows;
  require_memory(
      stored_bytes<T>(a) + dense_bytes<T>(a.rows, 3 * files.right_sides() + work_vectors + factors),
      fmt::format("solving {} with {} entries", shape(a), a.entries));
}

template <Scalar T>
SolveResult solve_files(Files& files, ResultFiles& results, SolveOptions options, Cost& cost) {
  require_room<T>(files, options.method);
  System<T> system = read_system<T>(files);
  DenseData<T>& x = system.b;
  DenseData<T> vectors;
  if (files.near_null_space) {
    vectors = files.near_null_space->read_dense<T>();
    options.near_null_space = View<const T>(vectors.view());
  }
  SolveResult result;
  {
    const double usual = std::same_as<Real<T>, float> ? 1e-5 : 1e-8;
    const SolveProgressLine progress(options, x.rows, x.columns,
                                     options.tolerance > 0 ? options.tolerance : usual);
    if (cluster()) {
      result = solve_on_ranks(system.a, x, options, cost);
    } else {
      result = std::visit(
          [&](const auto& a) { return solve(a.view(), x.view(), x.view(), options); }, system.a);
      cost.add(result.report);
    }
  }
  // Without B, the solution that was promised is all ones, and not just any.
  if (!files.b && result.status == Status::success && result.reciprocal_condition == 0) {
    result.status = Status::singular;
    result.failure =
        result.warnings.front() + ", and need not be all ones; give a file for B to accept it";
    result.warnings.clear();
  }
  if (result.fallback != Fallback::none) {
    result.warnings.push_back(
        fmt::format("fell back to double precision: {}", explain(result.fallback)));
  }
  result.status == Status::success ? results.save(x) : results.save_trace();
  return result;
}

/// In the command's own words.
std::string advice_for(const SolveResult& result, const SharedFlags& flags) {
  const bool needs_pivots =
      result.method == Method::lu_without_pivoting && std::isnan(result.reciprocal_condition);
  if (needs_pivots) return "; try --method lu";
  if (result.status == Status::not_positive_definite) return "; try --method auto";
  const bool may_have_underflowed = flags.single() && result.failure.ends_with("is empty");
  return may_have_underflowed ? "; if its entries are only tiny, use --precision double" : "";
}

Summary summarize(const SolveResult& result, const Cost& cost, const Files& files,
                  const SharedFlags& flags) {
  const char* const status = to_string(result.status);
  const char* const method = to_string(result.method);
  const bool iterative = is_iteration(result.method);
  const char* const preconditioner = to_string(result.preconditioner);
  const char* const memory = to_string(result.report.memory());
  const char* const mode = to_string(result.report.mode());
  Summary summary;
  summary.set("status", status);
  summary.set("method", method);
  summary.set("reason", result.reason);
  summary.set("preconditioner", iterative ? Json(preconditioner) : Json());
  summary.set("rows", files.a.info().rows);
  summary.set("right_hand_sides", files.right_sides());
  summary.set("precision", flags.precision);
  summary.set("complex", files.complex());
  summary.set("iterations", result.iterations);
  summary.set("fallback",
              result.fallback == Fallback::none ? Json() : Json(to_string(result.fallback)));
  summary.set("relative_residual", result.relative_residual);
  summary.set("absolute_residual", result.absolute_residual);
  summary.set("scaled_residual", result.scaled_residual);
  summary.set("backward_error", result.backward_error);
  summary.set("reciprocal_condition", result.reciprocal_condition);
  summary.set("warnings", result.warnings);
  summary.set("memory", memory);
  summary.set("mode", mode);

  summary.line("status", status);
  summary.line("method", fmt::format("{} ({})", method, result.reason));
  if (iterative) summary.line("preconditioner", preconditioner);
  summary.line("system", describe_system(files, flags));
  summary.line("iterations", std::to_string(result.iterations));
  summary.line("relative residual", in_digits(result.relative_residual));
  summary.line("absolute residual", in_digits(result.absolute_residual));
  summary.line("scaled residual", in_digits(result.scaled_residual));
  summary.line("backward error", in_digits(result.backward_error));
  summary.line("1 / condition", in_digits(result.reciprocal_condition));
  summary.line("mode", fmt::format("{}, on {} memory", mode, memory));
  summary.add(cost);
  return summary;
}

}  // namespace

int run_solve(const SolveArguments& arguments, const SharedFlags& flags) {
  const bool wants_qr = arguments.method == "qr";
  const SolveOptions options = wants_qr ? SolveOptions{} : options_for(arguments, flags);
  ResultFiles results(arguments.output, flags.trace,
                      {arguments.a, arguments.b, arguments.near_null_space});
  Files files = open_system(arguments, flags);
  if (wants_qr || files.a.info().rows != files.a.info().columns)
    return run_least_squares(arguments, flags, files, results);
  if (arguments.rank_tolerance) throw ArgumentError("--rank-tolerance is for --method qr");
  return with_scalar_type(flags.single(), files.complex(), [&]<class T>(T /*type*/) {
    Cost cost;
    const SolveResult result = solve_files<T>(files, results, options, cost);
    summarize(result, cost, files, flags).print(flags.json, results.written());
    for (const std::string& warning : result.warnings) {
      fmt::print(stderr, "starling: warning: {}\n", warning);
    }
    if (result.status == Status::success) return exit_done;
    fmt::print(stderr, "starling: {}{}\n", result.failure, advice_for(result, flags));
    return exit_numerical_failure;
  });
}

}  // namespace starling::tools
