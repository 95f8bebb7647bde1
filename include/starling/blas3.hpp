// The level 3 BLAS beside `gemm`, with its arguments in its order.
//
// Each matrix is a view or a `Matrix`, and a call whose matrices are all `Matrix` objects only
// submits. `stored` is the triangle as it lies in memory, before `transposed` or `adjoint`. The
// entries in the other triangle do not matter, and keep their values. With α = 0 the factors are
// not read, and with β = 0 neither is C. The output must not overlap an input.
#pragma once

#include <starling/gemm.hpp>

namespace starling {

/// Declares a routine for both kinds of output, which is its last matrix.
#define STARLING_BLAS3(routine, output, ...)                                             \
  template <Scalar T>                                                                    \
  STARLING_API Report routine(__VA_ARGS__, View<T> output, const Options& options = {}); \
  template <Scalar T>                                                                    \
  STARLING_API Report routine(__VA_ARGS__, Matrix<T>& output, const Options& options = {})

/// For the arguments that take their scalar type from the output.
template <class T>
using Like = std::type_identity_t<T>;

/// B = α·A⁻¹·B, or on the right α·B·A⁻¹, for a triangular A. As in the BLAS, a zero on A's diagonal
/// gives infinities or NaNs.
STARLING_BLAS3(trsm, b, Side side, Triangle stored, Diagonal diagonal, Like<T> alpha,
               Like<Operand<T>> a);

/// B = α·A·B, or on the right α·B·A, for a triangular A.
STARLING_BLAS3(trmm, b, Side side, Triangle stored, Diagonal diagonal, Like<T> alpha,
               Like<Operand<T>> a);

/// C = α·A·Aᴴ + β·C in one triangle of a Hermitian C. Pass `adjoint(a)` for Aᴴ·A.
STARLING_BLAS3(herk, c, Triangle stored, double alpha, Like<Operand<T>> a, double beta);

/// C = α·A·Aᵀ + β·C in one triangle of a symmetric C. Pass `transposed(a)` for Aᵀ·A.
STARLING_BLAS3(syrk, c, Triangle stored, Like<T> alpha, Like<Operand<T>> a, Like<T> beta);

/// C = α·A·B + β·C, or on the right α·B·A + β·C, for a Hermitian A. Neither factor takes an
/// operation.
STARLING_BLAS3(hemm, c, Side side, Triangle stored, Like<T> alpha, Like<Operand<T>> a,
               Like<Operand<T>> b, Like<T> beta);

/// The same for a symmetric A.
STARLING_BLAS3(symm, c, Side side, Triangle stored, Like<T> alpha, Like<Operand<T>> a,
               Like<Operand<T>> b, Like<T> beta);

#undef STARLING_BLAS3

}  // namespace starling
