// The level 3 BLAS beside GEMM, over tiles. The square matrix's rows and columns are cut alike, and
// so are the others along its order.
#pragma once

#include "algorithms/algorithm.hpp"
#include "codelets/support/blas.hpp"

namespace starling::algorithms {

using codelets::SymmetricForm;
using codelets::TriangularForm;

template <Scalar T>
void trsm(Graph& graph, TriangularForm form, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, Result result);

template <Scalar T>
void trmm(Graph& graph, TriangularForm form, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, Result result);

/// Or `symm`, as the form says.
template <Scalar T>
void hemm(Graph& graph, SymmetricForm form, T alpha, const TiledMatrix<T>& a,
          const TiledMatrix<T>& b, T beta, const TiledMatrix<T>& c, Result result);

/// Or `syrk`. The form is C's, which becomes α·A·mirror(A) + β·C on the left, and α·mirror(A)·A +
/// β·C on the right.
template <Scalar T>
void herk(Graph& graph, SymmetricForm form, T alpha, const TiledMatrix<T>& a, T beta,
          const TiledMatrix<T>& c, Result result);

}  // namespace starling::algorithms
