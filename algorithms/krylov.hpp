// Iterative solvers over row blocks.
#pragma once

#include <starling/krylov.hpp>

#include "algorithms/row_blocks.hpp"
#include "codelets/callers_preconditioner.hpp"

namespace starling::algorithms {

/// A vector, cut like the rows of the matrix.
template <Scalar T>
using Blocks = std::vector<Tile<T>>;

template <Scalar T>
struct KrylovJob {
  const RowBlocks<T>& a;
  const Blocks<T>& b;
  const Blocks<T>& x;
  /// With its limit on iterations resolved. Its `preconditioner` is `none` if there are `routines`.
  KrylovOptions options;
  codelets::PreconditionerRoutines<T> routines;
  /// For a system that stays on one worker: the most iterations of one task. With 0, each step of
  /// each block is a task.
  Index fused_iterations = 0;
  /// On several ranks: waits until no message is under way on any of them. The caller's
  /// preconditioner runs only after that, since it may call MPI.
  std::function<void()> fence;
};

/// Of the Chebyshev preconditioner: the products in each use, and in its set-up.
inline constexpr int chebyshev_products = 4;
inline constexpr int power_method_products = 12;

/// These wait for the iterations, and send x home.
template <Scalar T>
KrylovResult cg(Graph& graph, const KrylovJob<T>& job);
template <Scalar T>
KrylovResult bicgstab(Graph& graph, const KrylovJob<T>& job);

}  // namespace starling::algorithms
