// LU of a panel on several cores, each with a slab of rows. It is recursive, over OpenBLAS's GEMM.
// OpenBLAS's own `getrf` is no faster on one core, and overflows on a subnormal pivot.
#pragma once

#include "runtime/tasks/team.hpp"

namespace starling::codelets {

/// Leaves the factors and the min(m, n) 1-based pivots of LAPACK's `getrf`. A NaN counts as the
/// largest candidate for a pivot.
///
/// Without `pivots`, no rows are exchanged; a zero pivot then stays on the diagonal, and the
/// entries after it mean nothing. Without a `team`, the calling thread works alone.
template <Scalar T>
void factor_with_team(runtime::Team* team, View<T> a, int* pivots);

}  // namespace starling::codelets
