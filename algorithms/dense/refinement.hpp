// Iterative refinement of A·X = B with an approximate inverse. The vectors stay on the host, since
// a step reads n² entries of the matrices and only n of theirs.
#pragma once

#include <functional>
#include <limits>

#include "runtime/basics.hpp"

namespace starling::algorithms {

/// The backward error that is accepted where rounding in that precision keeps it above the aim.
double accepted_error(Index n, double epsilon);

/// A must be equilibrated, or a few large entries would hide the errors of all others.
template <Scalar T>
struct RefinementJob {
  /// From its first argument into its second.
  using Operator = std::function<void(View<const T>, View<T>)>;

  View<const T> b;
  View<T> x;
  double norm_of_a;
  Operator multiply;
  Operator approximate_inverse;
  /// Backward errors. Refinement goes on towards the first for as long as that is quick, and only
  /// turns to GMRES to reach the second.
  double aim;
  double accepted;
  /// After this time, GMRES goes on only if it expects to end within `fallback_seconds`.
  double deadline = std::numeric_limits<double>::infinity();
  double fallback_seconds = 0;
};

struct Refined {
  bool converged = false;
  Index steps = 0;
  Index gmres_steps = 0;
  double backward_error = 0;  ///< Of the worst column of X.
};

/// X ends no worse than the approximate inverse alone would make it. `residual` receives B − A·X.
template <Scalar T>
Refined refine(const RefinementJob<T>& job, View<T> residual);

}  // namespace starling::algorithms
