// Updates that make one pass over a matrix. The operands may be cut differently.
#pragma once

#include "algorithms/algorithm.hpp"

namespace starling::algorithms {

template <Scalar T>
void copy(Graph& graph, const Hints& hints, const TiledMatrix<T>& source,
          const TiledMatrix<T>& target, Result result, Operation operation = Operation::none);

template <Scalar T>
void set_identity(Graph& graph, const Hints& hints, const TiledMatrix<T>& a, Result result);

/// C = β·C.
template <Scalar T>
void scale(Graph& graph, const Hints& hints, T beta, const TiledMatrix<T>& c, Result result);

/// B = α·A + β·B.
template <Scalar T>
void add(Graph& graph, const Hints& hints, T alpha, const TiledMatrix<T>& a, T beta,
         const TiledMatrix<T>& b, Result result);

/// A = diag(h)·A.
template <Scalar T>
void scale_rows(Graph& graph, const Hints& hints, const TiledMatrix<T>& h, const TiledMatrix<T>& a,
                Result result);

}  // namespace starling::algorithms
