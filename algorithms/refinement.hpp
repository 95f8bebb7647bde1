// Iterative refinement of A·X = B with an approximate inverse. The vectors stay on the host, since
// a step reads n² entries of the matrices and only n of theirs.
#pragma once

#include <functional>
#include <limits>
#include <span>

#include "runtime/basics.hpp"

namespace starling::algorithms {

/// diag(rows)·A·diag(columns). A few large entries of A hide the errors of all others from the
/// backward error, so this system's must become small too.
struct Equilibrated {
  std::span<const double> rows;  ///< Empty if A is not scaled.
  std::span<const double> columns;
  double norm = 0;
};

template <Scalar T>
struct RefinementJob {
  /// From its first argument into its second.
  using Operator = std::function<void(View<const T>, View<T>)>;

  View<const T> b;
  View<T> x;
  double norm_of_a;
  Operator multiply;
  Operator approximate_inverse;
  Equilibrated equilibrated;
  /// After this time, GMRES goes on only if it expects to end within `fallback_seconds`.
  double deadline = std::numeric_limits<double>::infinity();
  double fallback_seconds = 0;
};

struct Refined {
  bool converged = false;
  Index steps = 0;
  Index gmres_steps = 0;
  double backward_error = 0;
};

/// The backward error that is accepted where rounding keeps it above ε.
double accepted_error(Index n);

template <Scalar T>
Refined refine(const RefinementJob<T>& job);

/// Of the worst column of X.
template <Scalar T>
double backward_error(const RefinementJob<T>& job);

}  // namespace starling::algorithms
