// The levels of multigrid, as tiles. Tasks only read them, so solves may share one hierarchy.
#pragma once

#include "algorithms/krylov/operator.hpp"
#include "codelets/multigrid/set_up.hpp"

namespace starling::algorithms {

template <Scalar T>
struct Hierarchy {
  /// As in `codelets::MultigridLevel`. The operators that it lacks are null.
  struct Level {
    Cuts cuts;
    Blocks<T> d;
    std::unique_ptr<Operator<T>> a;
    std::unique_ptr<Operator<T>> prolongator;
    std::unique_ptr<Operator<T>> restriction;
    std::unique_ptr<Operator<T>> inverse;
  };

  /// The first level is cut as A is, and none into more blocks. On a GPU, A must have one block.
  Hierarchy(const std::vector<codelets::MultigridLevel<T>>& made, const runtime::Location& where,
            const Cuts& cuts);

  runtime::Location location;  ///< The home of all the tiles.
  std::vector<Level> levels;
};

/// Of unknown contents.
template <Scalar T>
Blocks<T> new_vector(Graph& graph, const Cuts& cuts);

}  // namespace starling::algorithms
