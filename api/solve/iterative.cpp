// An attempt at A·X = B by a Krylov method, column after column.
#include <fmt/format.h>

#include "algorithms/dense/gmres.hpp"
#include "api/solve/conditioning.hpp"
#include "api/solve/system.hpp"
#include "api/solve/time_left.hpp"
#include "api/solve/weak_coupling.hpp"
#include "api/sparse/krylov_options.hpp"

namespace starling::api {
namespace {

/// Of the residual, in the solve for the error.
template <Scalar T>
constexpr double correction_tolerance = DoubleScalar<T> ? 1e-6 : 1e-3;

template <Scalar T>
double digits_wanted(const System<T>& system) {
  const double given = system.options.tolerance;
  return -std::log10(given > 0 ? std::min(given, 0.1)
                               : default_tolerance<T> * correction_tolerance<T>);
}

/// Passes an iteration's progress on to the caller, and ends it when another method is quicker.
template <Scalar T>
struct Monitor {
  System<T>& system;
  Method method;
  TimeLeft time_left{real_of(system.b.columns), digits_wanted(system)};
  Index column = 0;
  bool was_cancelled = false;
  std::optional<double> start;
  KrylovResult before{.relative_residual = 1};  ///< What a correction goes on from.

  /// Counts from the first call, which leaves out the set-up.
  bool has_time() {
    if (!start) start = now();
    const double seconds = now() - *start;
    if (system.options.method == Method::automatic)
      system.quicker = choose_quicker(system, method, seconds, time_left.after(seconds));
    return !system.quicker;
  }

  static bool report(Index iterations, double residual, void* context) {
    Monitor& self = *static_cast<Monitor*>(context);
    const double reached = self.before.relative_residual * residual;
    self.time_left.note(real_of(self.column), reached);
    self.was_cancelled = !self.system.report(
        {self.method, self.column, self.before.iterations + iterations, reached});
    return !self.was_cancelled && self.has_time();
  }
};

template <Scalar T>
using Iterate = std::function<KrylovResult(View<const T>, View<T>, const KrylovOptions&)>;

/// Prepared if there are several columns to solve for, or a hierarchy to keep for the correction. A
/// single solve plans for its own transfers.
template <Scalar T>
Iterate<T> iteration_for(System<T>& system, Method method, Preconditioner preconditioner) {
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
    return system.b.columns == 1 && preconditioner != Preconditioner::amg
               ? on(a.view)
               : on(PreparedMatrix<T>(a.view, options));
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
      return fmt::format("the {} is not positive definite, as {} needs",
                         result.method == Method::cg ? "matrix" : "preconditioner", method);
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
class IterativeSolve {
 public:
  IterativeSolve(System<T>& system, const Choice& choice)
      : system_(system),
        monitor_{system, choice.method},
        iterate_(iteration_for(system, choice.method, choice.preconditioner)) {
    const SolveOptions& given = system.options;
    const bool is_watched = given.progress != nullptr || given.method == Method::automatic;
    options_ = {.tolerance = given.tolerance,
                .max_iterations = given.max_iterations,
                .preconditioner = choice.preconditioner,
                .tile = given.tile,
                .placement = given.placement,
                .stream = given.stream,
                .absolute_tolerance = given.absolute_tolerance,
                .progress = is_watched ? Monitor<T>::report : nullptr,
                .context = &monitor_,
                .near_null_space = given.near_null_space,
                .restart = given.restart,
                .confirm = false};  // `refine` does that.
  }

  SolveResult run() {
    SolveResult result{.method = monitor_.method};
    KrylovResult last;
    Index& column = monitor_.column;
    for (; column < system_.b.columns && last.status == Status::success; ++column) {
      monitor_.time_left.note(real_of(column), 1);
      if (column > 0 && !monitor_.has_time()) {  // Short solves may end before their first report.
        last.status = Status::cancelled;
        break;
      }
      const View<const T> b = system_.b.block(0, column, n_, 1);
      const View<T> x = system_.x.block(0, column, n_, 1);
      monitor_.before = {.relative_residual = 1};
      last = iterate_(b, x, options_);
      result.iterations = std::max(result.iterations, last.iterations);
      // A tolerance that the caller has set asks about the residual alone.
      if (last.status == Status::success && !system_.has_tolerance()) {
        last.status = refine(b, x, last);
        last.iterations = monitor_.before.iterations;
      }
    }
    scaled(system_.b.block(0, 0, n_, column))
        .measure(system_.x.block(0, 0, n_, column))
        .enter_in(result);
    result.status = last.status;
    if (result.status == Status::success || check_ == Check::failed) judge(result);
    if (result.status != Status::success && result.failure.empty())
      explain_failure(result, last.iterations);
    return result;
  }

 private:
  /// How the error was checked, in the column where that went worst.
  enum class Check { corrected, rough, failed };
  static constexpr const char* advice = DoubleScalar<T> ? "" : "; use double precision";

  [[nodiscard]] EquilibratedSystem<T> scaled(View<const T> b) {
    if (rows_.sums.empty()) rows_ = system_.on_host().row_sizes({});
    return {system_.on_host(),
            rows_,
            {algorithms::scales_for(rows_.largest), std::vector<double>(n_, 1)},
            b};
  }

  /// Once for all columns. False if it was cancelled.
  bool probe() {
    if (condition_) return true;
    const Scaling scaling = algorithms::equilibrate(system_.on_host(), rows_).front();
    KrylovResult solved;
    condition_ = probe_condition<T>(scaling, [&](View<const T> r, View<T> e, double tolerance) {
      KrylovOptions options = with_tolerance(tolerance);
      solved = iterate_(r, e, options);
      // Our own limit is only for singular matrices.
      if (options_.max_iterations < 0 && solved.iterations == options.max_iterations &&
          is_regular_by_dominance(system_.on_host())) {
        monitor_.before.iterations += solved.iterations;
        options.max_iterations = -1;
        solved = iterate_(r, e, options);
      }
      monitor_.before.iterations += solved.iterations;
      return solved;
    });
    needs_two_corrections_ =
        DoubleScalar<T> && ((std::isfinite(*condition_) && *condition_ > 1e7) ||
                            find_floating_row(system_.on_host(), rows_.largest, 1e-8).has_value());
    return solved.status != Status::cancelled;
  }

  /// The residuals have passed. A correction finds the error behind any tie that is well above
  /// rounding. Without one, any tie that is weak beside the residual may hide an error.
  void judge(SolveResult& result) {
    if (!condition_) return;
    const bool is_singular = *condition_ > (DoubleScalar<T> ? useless / 0x1p-52 : 1e6);
    const double residual = std::max(result.relative_residual, result.scaled_residual);
    const double weak = check_ == Check::rough ? std::clamp(1e3 * residual, 1e-9, 1e-3) : 0;
    const char* const method = title_of(result.method);
    if (const auto cause = hidden_error(system_.on_host(), rows_.largest, weak)) {
      result = failed(Status::inaccurate, *cause + advice, result);
    } else if (result.status != Status::success || (!is_singular && check_ == Check::corrected)) {
      return;
    } else if (!is_singular && *condition_ * residual > useless && !may_factor_instead()) {
      result =
          failed(Status::inaccurate,
                 fmt::format("{} could not solve for the error that is left, which may be large{}",
                             method, advice),
                 result);
    } else if (is_singular && is_regular_by_dominance(system_.on_host())) {
      const char* const limit =
          options_.max_iterations >= 0 ? ", or max_iterations is too low" : "";
      result = failed(Status::inaccurate,
                      fmt::format("{} could not bound its error: the matrix is nearly singular{}{}",
                                  method, limit, advice),
                      result);
    } else if (may_factor_instead()) {
      result = failed(Status::not_converged,
                      fmt::format("{} could not confirm its solution", method), result);
    } else if (is_singular) {
      result.warnings.push_back(
          fmt::format("to {}, the matrix looks singular or nearly so: the solution is one of many, "
                      "or may have no correct digit",
                      method));
    }
  }

  /// For a solve with a residual as its right-hand side.
  [[nodiscard]] KrylovOptions with_tolerance(double tolerance) const {
    KrylovOptions options = options_;
    options.tolerance = tolerance;
    // CG soon notices a singular matrix. The others would go on to their limit.
    if (options.max_iterations < 0 && monitor_.method != Method::cg)
      options.max_iterations = 50 * first_iterations_ + 1000 + n_ / 2;
    return options;
  }

  /// If so, `system_.quicker` says how.
  bool may_factor_instead() {
    if (system_.options.method != Method::automatic) return false;
    system_.quicker = factoring_within(system_, 3 * (now() - began_));
    return system_.quicker.has_value();
  }

  /// Solves A·e = b − Ax, to a tolerance that is relative to that residual.
  Status find_error(const EquilibratedSystem<T>& system, View<const T> x, std::vector<T>& e,
                    double tolerance) {
    std::vector<T> r(n_);
    const long double factor = system.magnify_residual(x, view(r, n_, 1));
    const KrylovResult solved = iterate_(view(r, n_, 1), view(e, n_, 1), with_tolerance(tolerance));
    monitor_.before.iterations += solved.iterations;
    for (T& entry : e) entry *= static_cast<Real<T>>(1 / factor);
    const bool is_near =
        solved.status == Status::stagnated && solved.relative_residual <= std::sqrt(tolerance);
    return is_near ? Status::success : solved.status;
  }

  // A residual can fall steadily to the tolerance while a weakly coupled part of x, such as that
  // behind an insulating layer, has not moved at all. Solving for the error finds that.
  Status refine(View<const T> b, View<T> x, const KrylovResult& first) {
    using algorithms::largest_of;
    constexpr double negligible = 1e-4;
    monitor_.before = first;
    first_iterations_ = first.iterations;
    const EquilibratedSystem<T> system = scaled(b);
    std::vector<T> refined(x.data, x.data + n_);
    const double size = largest_of<T>(refined);
    if (size > 0 && !probe()) return Status::cancelled;
    std::vector<T> e(n_);
    constexpr int rounds = DoubleScalar<T> ? 3 : 2;
    Status found = Status::success;
    for (int round = 1; round <= rounds; ++round) {
      found = find_error(system, view(refined, n_, 1), e, correction_tolerance<T>);
      if (found != Status::success) break;
      for (Index i = 0; i < n_; ++i) refined[i] += e[i];
      if (largest_of<T>(e) >
          (round < rounds && DoubleScalar<T> ? negligible : useless) * largest_of<T>(refined))
        continue;
      if (round == 1 && needs_two_corrections_) continue;
      // At the rounding floor, a correction of no weight may only raise the residual.
      if (round > 1 || system.measure(view(refined, n_, 1)).relative_residual <
                           system.measure(x).relative_residual) {
        std::ranges::copy(refined, x.data);
      }
      return Status::success;
    }
    if (found == Status::cancelled) return found;
    if (found == Status::success) return Status::inaccurate;
    // A residual that is all rounding error may defeat the iteration.
    const Accuracy reached = system.measure(x);
    const double residual = std::max(reached.relative_residual, reached.scaled_residual);
    if (residual <= (DoubleScalar<T> ? 1e-14 : 5e-7)) {
      check_ = Check::rough;
      return Status::success;
    }
    check_ = Check::failed;
    if (!DoubleScalar<T>)
      return found == Status::stagnated ? Status::inaccurate : Status::not_converged;

    // Rounding leaves a singular system slightly inconsistent, so no correction gains many digits.
    // Those that were found stand, unless they are so large as to be null vectors.
    if (largest_of<T>(refined) <= 10 * size) std::ranges::copy(refined, x.data);
    found = find_error(system, x, e, 1e-3);
    const bool has_passed = found == Status::success && largest_of<T>(e) <= negligible * size;
    if (!has_passed && found != Status::cancelled) return Status::not_converged;
    check_ = Check::rough;
    return found;
  }

  void explain_failure(SolveResult& result, Index iterations) const {
    const char* const method = title_of(monitor_.method);
    if (result.status == Status::cancelled && !monitor_.was_cancelled && system_.quicker) {
      result.status = Status::not_converged;
      result.failure =
          fmt::format("{} was likely to take longer than {}, and was stopped after {} iterations",
                      method, system_.quicker->reason, iterations);
    } else if (result.status == Status::not_converged && check_ == Check::failed) {
      result.failure = fmt::format(
          "{} reached a relative residual of {:.2e}, but could not solve for the error that is "
          "left, which may be large; set a tolerance if a small residual is enough",
          method, result.relative_residual);
    } else {
      result.failure = explain(result, iterations, method);
      const Index limit = algorithms::iteration_limit(options_.max_iterations, n_);
      if (result.status == Status::not_converged && iterations < limit)
        result.failure += monitor_.method == Method::gmres ? ", and has stalled; raise the restart"
                                                           : ", and it diverges";
    }
    if (system_.b.columns > 1) result.failure += fmt::format(" (column {} of B)", monitor_.column);
    if (result.status == Status::stagnated || result.status == Status::inaccurate)
      result.failure += advice;
  }

  System<T>& system_;
  Index n_ = system_.n();
  Monitor<T> monitor_;
  Iterate<T> iterate_;
  KrylovOptions options_;
  Sizes rows_;
  double began_ = now();
  Index first_iterations_ = 0;
  std::optional<double> condition_;
  bool needs_two_corrections_ = false;  // An error may lie below even the first one's residual.
  Check check_ = Check::corrected;
};

}  // namespace

template <Scalar T>
SolveResult solve_by_iteration(System<T>& system, const Choice& choice) {
  return IterativeSolve<T>(system, choice).run();
}

STARLING_INSTANTIATE_FUNCTION(solve_by_iteration)

}  // namespace starling::api
