// An attempt at A·X = B in mixed precision.
#pragma once

#include <starling/mixed.hpp>

#include "tools/by_lu.hpp"

namespace starling::tools {

inline const char* explain(Fallback fallback) {
  switch (fallback) {
    case Fallback::no_gain:
      return "refinement would be no faster for a system of this shape";
    case Fallback::out_of_range:
      return "the data holds a NaN or an infinity, or the sum of a row overflows";
    case Fallback::zero_pivot:
      return "the matrix is singular in single precision";
    default:
      return "refinement stalled";
  }
}

template <DoubleScalar T>
Outcome solve_by_mixed(const System<T>& system, DenseData<T>& x, const SolveArguments& arguments,
                       Index tile, Cost& cost) {
  const ProgressLine progress;
  progress.show(fmt::format("Mixed-precision LU of {0} x {0}", x.rows));
  const auto* const dense = std::get_if<DenseData<T>>(&system.a);
  const DenseData<T> copy = dense == nullptr ? dense_copy(system) : DenseData<T>{};
  const MixedResult result = solve_mixed((dense != nullptr ? *dense : copy).view(), system.b.view(),
                                         x.view(), {.tile = tile});
  Outcome outcome{.iterations = result.iterations, .report = result.report};
  cost.add(result.report);
  if (result.fallback != Fallback::none) {
    outcome.fallback = to_string(result.fallback);
    outcome.warnings.push_back(
        fmt::format("fell back to double precision: {}", explain(result.fallback)));
  }
  if (result.status == Status::singular) {
    outcome.fail(to_string(result.status), "the matrix is singular");
    return outcome;
  }
  outcome.accuracy = measure_accuracy<T>(system.a, x.view(), system.b.view());
  judge_direct<T>(outcome, x.rows, arguments);
  if (result.status == Status::stagnated && outcome.failure.empty()) {
    outcome.fail("inaccurate", fmt::format("refinement ended at a backward error of {:.2e}",
                                           result.backward_error));
  }
  return outcome;
}

}  // namespace starling::tools
