// One attempt at A·X = B by each method, and the verdict on it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include <starling/lu.hpp>

#include "tools/accuracy.hpp"
#include "tools/commands.hpp"
#include "tools/cost.hpp"
#include "tools/lu_flags.hpp"

namespace starling::tools {

template <Scalar T>
struct System {
  AnyMatrix<T> a;
  DenseData<T> b;
};

struct Outcome {
  /// The name of a `Status`, "inaccurate" or "zero_pivot".
  std::string status = to_string(Status::success);
  std::string failure;  ///< The cause in words; empty on success.
  std::vector<std::string> warnings;
  Index iterations = 0;
  Accuracy accuracy;
  double reciprocal_condition = std::numeric_limits<double>::quiet_NaN();
  Report report;  ///< Of the factorization, or of CG's last column.

  void fail(const char* name, std::string cause) {
    status = name;
    failure = std::move(cause);
  }
};

template <Scalar T>
double tolerance_for(const SolveArguments& arguments) {
  return arguments.tolerance.value_or(std::same_as<Real<T>, float> ? 1e-5 : 1e-8);
}

/// A large relative residual is the matrix's fault, and a large backward error is the solver's.
/// Returns whether LU was stable, since only then do its factors tell of the matrix.
template <Scalar T>
bool judge_lu(Outcome& outcome, Index n, const SolveArguments& arguments) {
  // HPL's bound for a passing run.
  const double stable = 16 * static_cast<double>(n) * std::numeric_limits<Real<T>>::epsilon();
  const Accuracy& accuracy = outcome.accuracy;
  const std::string advice = arguments.pivots() ? "" : "; try --method lu, which pivots";
  if (!std::isfinite(accuracy.backward_error)) {
    outcome.fail(to_string(Status::not_finite),
                 "the data or the solution has a NaN or an infinity" + advice);
  } else if (accuracy.backward_error > stable) {
    outcome.fail("inaccurate", fmt::format("LU was unstable: its backward error is {:.2e}{}",
                                           accuracy.backward_error, advice));
  } else if (accuracy.relative_residual > tolerance_for<T>(arguments)) {
    std::string cause = fmt::format(
        "the relative residual {:.2e} exceeds the tolerance {:g}, though LU was stable; this "
        "precision allows no better",
        accuracy.relative_residual, tolerance_for<T>(arguments));
    if (arguments.tolerance) {
      outcome.fail("inaccurate", std::move(cause));
    } else {
      outcome.warnings.push_back(std::move(cause));
    }
  }
  return accuracy.backward_error <= stable;
}

template <Scalar T>
void judge_condition(Outcome& outcome) {
  if (outcome.reciprocal_condition < std::numeric_limits<Real<T>>::epsilon()) {
    outcome.warnings.push_back(fmt::format(
        "the matrix is nearly singular: its reciprocal condition number is about {:.1e}, so the "
        "solution may have no correct digit",
        outcome.reciprocal_condition));
  }
}

inline void explain_zero_pivot(Outcome& outcome, Index pivot, const SolveArguments& arguments) {
  if (arguments.pivots()) {
    outcome.reciprocal_condition = 0;
    outcome.fail(to_string(Status::singular),
                 fmt::format("the matrix is singular: pivot {} is zero", pivot));
  } else {
    outcome.fail(
        "zero_pivot",
        fmt::format("LU without pivoting failed: pivot {} is zero; try --method lu", pivot));
  }
}

template <Scalar T>
Outcome solve_by_lu(const System<T>& system, DenseData<T>& x, const SolveArguments& arguments,
                    Index tile, Cost& cost) {
  const Index n = system.b.rows;
  // A copy, since the residual needs A.
  DenseData<T> storage{n, n, std::vector<T>(n * n)};
  const View<T> a = storage.view();
  for_each_entry(system.a, [&](Index i, Index j, T value) { a(i, j) = value; });

  Outcome outcome;
  const double norm_of_a = norm(Norm::one, a);
  const Mode mode = mode_named(arguments.mode);
  const LuFactors<T> factors =
      lu(a, {.tile = tile,
             .mode = mode,
             .pivoting = arguments.pivots() ? Pivoting::partial : Pivoting::none,
             .keep_on_gpu = mode != Mode::cpu});
  outcome.report = factors.report();
  cost.add(outcome.report);
  if (factors.status() != Status::success) {
    explain_zero_pivot(outcome, factors.info(), arguments);
    return outcome;
  }
  const Options options{.tile = tile, .placement = placement_for(mode)};
  x.values = system.b.values;
  cost.add(factors.solve(x.view(), options));
  outcome.accuracy = measure_accuracy<T>(system.a, x.view(), system.b.view());
  if (judge_lu<T>(outcome, n, arguments)) {
    outcome.reciprocal_condition = factors.reciprocal_condition(norm_of_a, Norm::one, options);
    judge_condition<T>(outcome);
  }
  return outcome;
}

inline std::string explain_cg(const KrylovResult& result) {
  switch (result.status) {
    case Status::not_positive_definite:
      return "the matrix is not positive definite, as CG needs";
    case Status::not_finite:
      return "CG met a NaN or an infinity";
    case Status::stagnated:
      return fmt::format("rounding keeps CG's relative residual at {:.2e}",
                         result.relative_residual);
    default:
      return fmt::format("CG's relative residual is still {:.2e} after {} iterations",
                         result.relative_residual, result.iterations);
  }
}

/// Stops at the first column that fails. The iteration count is the largest of any column.
template <Scalar T>
Outcome solve_by_cg(const System<T>& system, DenseData<T>& x, const SolveArguments& arguments,
                    Index tile, Cost& cost) {
  const bool jacobi = arguments.preconditioner == "jacobi";
  const KrylovOptions options = {
      .tolerance = tolerance_for<T>(arguments),
      .max_iterations = arguments.max_iterations,
      .preconditioner = jacobi ? Preconditioner::jacobi : Preconditioner::none,
      .tile = tile};
  const CsrView<T> a = std::get<SparseData<T>>(system.a).view();
  const View<const T> b = system.b.view();

  Outcome outcome;
  Index tried = 0;
  for (; tried < b.columns && b.rows > 0 && outcome.failure.empty(); ++tried) {
    const KrylovResult result =
        cg(a, b.block(0, tried, b.rows, 1), x.view().block(0, tried, b.rows, 1), options);
    cost.add(result.report);
    outcome.report = result.report;
    outcome.iterations = std::max(outcome.iterations, result.iterations);
    if (result.status == Status::success) continue;
    const std::string where = b.columns > 1 ? fmt::format(" (column {} of B)", tried + 1) : "";
    outcome.fail(to_string(result.status), explain_cg(result) + where);
  }
  outcome.accuracy = measure_accuracy<T>(system.a, x.view().block(0, 0, b.rows, tried),
                                         b.block(0, 0, b.rows, tried));
  return outcome;
}

}  // namespace starling::tools
