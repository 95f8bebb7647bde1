// The set-up of algebraic multigrid, on the host and in double precision.
#pragma once

#include <starling/io.hpp>

#include "codelets/elementwise/scaled_copy.hpp"
#include "runtime/tasks/team.hpp"

namespace starling::codelets {

template <Scalar T>
struct MultigridLevel {
  SparseData<T> a;  ///< Left out on the first level, whose matrix is the caller's.
  /// For the smoother. No eigenvalue of diag(d)·A exceeds 1.
  std::vector<T> d;
  /// From the next level, and to it. The last level has neither.
  SparseData<T> prolongator;
  SparseData<T> restriction;
  /// A's pseudo-inverse, on a last level that is small and not the first.
  std::vector<T> inverse;
};

/// `near_null_space` may have no columns, and `team` may be null. `epsilon` is that of A's entries,
/// and tells a singular level from a nearly singular one. `prolongators`, if given, are those of
/// each level for an earlier matrix of this size, and are used again.
template <Scalar T>
std::vector<MultigridLevel<T>> smoothed_aggregation(runtime::Team* team, SparseData<T> a,
                                                    View<const T> near_null_space, double epsilon,
                                                    const std::vector<SparseData<T>>* prolongators);

}  // namespace starling::codelets
