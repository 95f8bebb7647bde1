#include "tools/least_squares.hpp"

#include <fmt/format.h>

#include <starling/least_squares.hpp>

#include "tools/output.hpp"
#include "tools/problem.hpp"
#include "tools/ranks.hpp"
#include "tools/read_system.hpp"
#include "tools/scalars.hpp"

namespace starling::tools {
namespace {

void refuse_other_options(const SolveArguments& arguments) {
  for (const auto& [flag, is_given] :
       {std::pair("--mode", arguments.mode != "automatic"),
        {"--preconditioner", arguments.preconditioner.has_value()},
        {"--near-null-space", arguments.near_null_space.has_value()},
        {"--tolerance", arguments.tolerance.has_value()},
        {"--absolute-tolerance", arguments.absolute_tolerance.has_value()},
        {"--restart", arguments.restart > 0},
        {"--max-iterations", arguments.max_iterations >= 0}}) {
    if (is_given) throw ArgumentError(fmt::format("{} does not apply to least squares", flag));
  }
  if (cluster()) throw ArgumentError("least squares runs on one rank only");
}

/// By the headers alone. A large sparse matrix is made dense only on request.
template <Scalar T>
void require_room_to_fit(const Files& files, bool was_asked) {
  const MatrixMarketInfo& a = files.a.info();
  const double dense = dense_bytes<T>(a.rows, a.columns);
  if (!was_asked && dense > std::max(0x1p27, 8 * stored_bytes<T>(a))) {
    throw ArgumentError(fmt::format(
        "{} is {} and sparse, and least squares would make it dense, in {}; --method qr does that",
        files.a.name(), shape(a), gibibytes(dense)));
  }
  require_memory(2 * dense + dense_bytes<T>(a.rows + a.columns, 3 * files.right_sides()),
                 "least squares with " + shape(a));
}

Summary summarize_fit(const LeastSquaresResult& result, const char* reason, const Files& files,
                      const SharedFlags& flags) {
  const MatrixMarketInfo& a = files.a.info();
  const double absolute = result.residual_norms.empty() ? SolveResult::unknown
                                                        : std::ranges::max(result.residual_norms);
  Summary summary;
  summary.set("status", to_string(result.status));
  summary.set("method", "qr");
  summary.set("reason", reason);
  summary.set("rows", a.rows);
  summary.set("columns", a.columns);
  summary.set("right_hand_sides", files.right_sides());
  summary.set("precision", flags.precision);
  summary.set("complex", files.complex());
  summary.set("rank", result.rank);
  summary.set("relative_residual", result.relative_residual);
  summary.set("absolute_residual", absolute);
  summary.set("reciprocal_condition", result.reciprocal_condition);

  summary.line("status", to_string(result.status));
  summary.line("method", fmt::format("qr ({})", reason));
  summary.line("system", describe_system(files, flags));
  summary.line("rank", std::to_string(result.rank));
  summary.line("relative residual", in_digits(result.relative_residual));
  summary.line("absolute residual", in_digits(absolute));
  summary.line("1 / condition", in_digits(result.reciprocal_condition));
  Cost cost;
  cost.add(result.report);
  summary.add(cost);
  return summary;
}

}  // namespace

int run_least_squares(const SolveArguments& arguments, const SharedFlags& flags, Files& files,
                      ResultFiles& results) {
  refuse_other_options(arguments);
  const MatrixMarketInfo a = files.a.info();
  const bool was_asked = arguments.method == "qr";
  if (!files.b && a.rows < a.columns) {
    throw ArgumentError(
        fmt::format("{} is {}: a wide A needs a file for B", files.a.name(), shape(a)));
  }
  LeastSquaresResult result;
  with_scalar_type(flags.single(), files.complex(), [&]<class T>(T /*type*/) {
    require_room_to_fit<T>(files, was_asked);
    const System<T> system = read_system<T>(files, true);
    DenseData<T> x{a.columns, system.b.columns, std::vector<T>(a.columns * system.b.columns)};
    result =
        least_squares(std::get<DenseData<T>>(system.a).view(), system.b.view(), x.view(),
                      {.tile = flags.tile, .rank_tolerance = arguments.rank_tolerance.value_or(0)});
    // Without B, the solution that was promised is all ones, and not just any.
    if (!files.b && result.status == Status::success && result.rank < a.columns) {
      result.status = Status::singular;
      result.failure = fmt::format(
          "A has rank {}, so x need not be all ones; give a file for B to accept it", result.rank);
    }
    result.status == Status::success ? results.save(x) : results.save_trace();
    return 0;
  });

  std::vector<std::string> warnings;
  if (result.status == Status::success && result.rank < std::min(a.rows, a.columns))
    warnings.push_back(
        fmt::format("A has rank {} to within the rank tolerance, so x is the shortest of many that "
                    "fit about as well",
                    result.rank));
  Summary summary =
      summarize_fit(result, was_asked ? "as asked" : "the matrix is not square", files, flags);
  summary.set("warnings", warnings);
  summary.print(flags.json, results.written());
  for (const std::string& warning : warnings)
    fmt::print(stderr, "starling: warning: {}\n", warning);
  if (result.status == Status::success) return exit_done;
  fmt::print(stderr, "starling: {}\n", result.failure);
  return exit_numerical_failure;
}

}  // namespace starling::tools
