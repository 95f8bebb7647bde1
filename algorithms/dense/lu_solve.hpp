// Solves with LU factors that lie in block columns.
#pragma once

#include "algorithms/algorithm.hpp"

namespace starling::algorithms {

struct SolveSchedule {
  /// This many blocks of B take each step together, and so share one visit to the factors.
  Index group = 1;
  /// All steps of a group are one task, which needs all the factors at once.
  bool fused = false;
  Result result = Result::stays;
};

/// B = op(A)⁻¹·B, where P·A = L·U is square. Each tile of `b` spans all rows. The two columns of
/// `order` say where each row comes from under P and under Pᵀ; an empty tile stands for P = I.
/// No unfinished task may write the factors.
template <Scalar T>
void lu_solve(Graph& graph, Operation operation, const TiledMatrix<T>& factors,
              const Tile<std::int32_t>& order, const TiledMatrix<T>& b,
              const SolveSchedule& schedule);

}  // namespace starling::algorithms
