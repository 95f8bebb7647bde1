// An attempt at A·X = B by a Krylov method, column after column.
#include <fmt/format.h>

#include "api/solve/equilibrated_system.hpp"
#include "api/solve/system.hpp"

namespace starling::api {
namespace {

/// Passes an iteration's progress on to the caller, and ends it when its time is up.
template <Scalar T>
struct Monitor {
  const System<T>& system;
  Method method;
  double seconds;
  Index column = 0;
  bool was_cancelled = false;
  std::optional<double> start;

  /// Counts from the first call, which leaves out the set-up.
  bool has_time() {
    if (!start) start = now();
    return now() - *start < seconds;
  }

  static bool report(Index iterations, double residual, void* context) {
    Monitor& self = *static_cast<Monitor*>(context);
    self.was_cancelled = !self.system.report({self.method, self.column, iterations, residual});
    return !self.was_cancelled && self.has_time();
  }
};

template <Scalar T>
using Iterate = std::function<KrylovResult(View<const T>, View<T>, const KrylovOptions&)>;

/// Prepared if there are several columns to solve for. A single solve plans for its own transfers.
template <Scalar T>
Iterate<T> iteration_for(System<T>& system, Method method) {
  const Options options{.tile = system.options.tile,
                        .placement = system.options.placement,
                        .stream = system.options.stream};
  if (system.ranks != nullptr) {
    system.ranks->spread(system.on_host().compressed(), options);
    return [&system, method](View<const T> b, View<T> x, const KrylovOptions& settings) {
      return system.ranks->iterate(method, b, x, settings);
    };
  }
  const auto on = [&](const auto& a) -> Iterate<T> {
    return [&system, method, a](View<const T> b, View<T> x, const KrylovOptions& settings) {
      KrylovResult result = iterate_by(method, a, b, x, settings);
      system.ledger.add_call(result.report);
      return result;
    };
  };
  const auto on_source = [&](const auto& a) {
    return system.b.columns == 1 ? on(a.view) : on(PreparedMatrix<T>(a.view, options));
  };
  return std::visit(on_source, system.a);
}

/// The residual that is quoted is the plain one, unless the scaled one is the trouble.
std::string explain(const SolveResult& result, Index iterations, const char* method) {
  const std::string reached =
      result.scaled_residual > 100 * result.relative_residual
          ? fmt::format("{:.2e} with the rows scaled", result.scaled_residual)
          : fmt::format("{:.2e}", result.relative_residual);
  switch (result.status) {
    case Status::not_positive_definite:
      return fmt::format("the matrix is not positive definite, as {} needs", method);
    case Status::not_symmetric:
      return fmt::format("the matrix is too far from symmetric for {} to converge", method);
    case Status::not_finite:
      return fmt::format("{} met a NaN or an infinity", method);
    case Status::stagnated:
      return fmt::format("rounding keeps {}'s relative residual at {}", method, reached);
    case Status::inaccurate:
      return fmt::format(
          "the matrix is too ill-conditioned for {}: the solution keeps changing at a relative "
          "residual of {}",
          method, reached);
    case Status::breakdown:
      return fmt::format(
          "{} broke down at a relative residual of {} after {} iterations, and a restart did not "
          "help",
          method, reached, iterations);
    case Status::cancelled:
      return fmt::format("{} was cancelled at a relative residual of {} after {} iterations",
                         method, reached, iterations);
    default:
      return fmt::format("{}'s relative residual is still {} after {} iterations", method, reached,
                         iterations);
  }
}

template <Scalar T>
Accuracy measure_columns(System<T>& system, Index columns) {
  HostMatrix<T>& a = system.on_host();
  const Sizes rows = a.row_sizes({});
  const Index n = system.n();
  const EquilibratedSystem<T> scaled(
      a, rows, {algorithms::scales_for(rows.largest), std::vector<double>(n, 1)},
      system.b.block(0, 0, n, columns));
  return scaled.measure(system.x.block(0, 0, n, columns));
}

}  // namespace

template <Scalar T>
SolveResult solve_by_iteration(System<T>& system, const Choice& choice, double seconds) {
  const SolveOptions& given = system.options;
  Monitor<T> monitor{system, choice.method, seconds};
  const bool is_watched = given.progress != nullptr || std::isfinite(seconds);
  const KrylovOptions options{.tolerance = given.tolerance,
                              .max_iterations = given.max_iterations,
                              .preconditioner = choice.preconditioner,
                              .tile = given.tile,
                              .placement = given.placement,
                              .stream = given.stream,
                              .absolute_tolerance = given.absolute_tolerance,
                              .progress = is_watched ? Monitor<T>::report : nullptr,
                              .context = &monitor};
  const Iterate<T> iterate = iteration_for(system, choice.method);
  const Index n = system.n();
  SolveResult result;
  KrylovResult last;
  Index& column = monitor.column;
  for (; column < system.b.columns && last.status == Status::success; ++column) {
    if (column > 0 && !monitor.has_time()) {  // Short solves may end before their first report.
      last.status = Status::cancelled;
      break;
    }
    last = iterate(system.b.block(0, column, n, 1), system.x.block(0, column, n, 1), options);
    result.iterations = std::max(result.iterations, last.iterations);
  }
  measure_columns(system, column).enter_in(result);
  result.status = last.status;
  if (result.status == Status::success) return result;

  const char* const method = title_of(choice.method);
  if (result.status == Status::cancelled && !monitor.was_cancelled) {
    result.status = Status::not_converged;
    result.failure =
        fmt::format("{} had taken as long as LU should, and was stopped after {} iterations",
                    method, last.iterations);
  } else {
    result.failure = explain(result, last.iterations, method);
  }
  if (system.b.columns > 1) result.failure += fmt::format(" (column {} of B)", column);
  if ((result.status == Status::stagnated || result.status == Status::inaccurate) &&
      !DoubleScalar<T>) {
    result.failure += "; use double precision";
  }
  return result;
}

STARLING_INSTANTIATE_FUNCTION(solve_by_iteration)

}  // namespace starling::api
