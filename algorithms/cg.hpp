// Conjugate gradients over row blocks.
#pragma once

#include "algorithms/row_blocks.hpp"

namespace starling::algorithms {

struct CgSettings {
  double tolerance = 0;
  Index max_iterations = 0;
  bool first_guess = false;
  /// One task runs many iterations. For a system that stays on one worker.
  bool fused = false;
};

/// `b` and `x` are cut like the rows of `a`, which is preconditioned if it has inverse diagonals.
/// Waits for the iterations, and sends x home.
template <Scalar T>
KrylovResult cg(Graph& graph, const RowBlocks<T>& a, const TiledMatrix<T>& b,
                const TiledMatrix<T>& x, const CgSettings& settings);

}  // namespace starling::algorithms
