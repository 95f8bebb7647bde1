// Copies a matrix into one of the same shape that may be cut differently.
#pragma once

#include "algorithms/algorithm.hpp"

namespace starling::algorithms {

template <Scalar T>
void copy(Graph& graph, const Hints& hints, const TiledMatrix<T>& source,
          const TiledMatrix<T>& target, Result result);

}  // namespace starling::algorithms
