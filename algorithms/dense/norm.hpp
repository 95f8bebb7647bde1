// Norms. Each tile leaves a small result of its own, and the caller merges those in a fixed order.
#pragma once

#include <starling/elementwise.hpp>

#include "algorithms/algorithm.hpp"

namespace starling::algorithms {

/// Waits for its tasks. A is not empty.
template <Scalar T>
double norm(Graph& graph, const Hints& hints, Norm which, const TiledMatrix<T>& a);

}  // namespace starling::algorithms
