// Our private, serial OpenBLAS and LAPACKE, on views.
#pragma once

#include <starling/runtime.hpp>

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// The arguments of the BLAS's `trsm` that say how its A is read.
struct TriangularForm {
  Triangle triangle;
  Operation operation = Operation::none;
  Diagonal diagonal = Diagonal::non_unit;
  Side side = Side::left;
};

/// How `hemm` reads its A.
struct SymmetricForm {
  Side side;
  Triangle triangle;
  Operation mirror;  ///< Gives the other triangle: the adjoint, or for `symm` the transpose.
};

/// Either of the two factors that LU leaves in one matrix.
constexpr TriangularForm lu_factor(Triangle triangle, Operation operation = Operation::none) {
  return {triangle, operation, triangle == Triangle::lower ? Diagonal::unit : Diagonal::non_unit};
}

/// For real scalars, not every routine takes the conjugate transpose for the transpose.
template <Scalar T>
constexpr Operation simplest(Operation operation) {
  return !is_complex<T> && operation == Operation::adjoint ? Operation::transpose : operation;
}

template <Scalar T>
struct Blas {
  static void gemm(Operation op_a, Operation op_b, T alpha, View<const T> a, View<const T> b,
                   T beta, View<T> c);
  /// y = op(A)·x.
  static void gemv(Operation operation, View<const T> a, const T* x, T* y);
  /// C −= op(A)·B.
  static void subtract_product(Operation operation, View<const T> a, View<const T> b, View<T> c);
  /// B = α·op(A)⁻¹·B, or α·B·op(A)⁻¹.
  static void trsm(TriangularForm form, T alpha, View<const T> a, View<T> b);
  /// C = α·op(A)·op(A)ᴴ + β·C in one triangle of C. The operation is none or the adjoint.
  static void herk(Triangle stored, Operation operation, Real<T> alpha, View<const T> a,
                   Real<T> beta, View<T> c);
  /// B = α·op(A)·B, or α·B·op(A).
  static void trmm(TriangularForm form, T alpha, View<const T> a, View<T> b);
  /// C = α·op(A)·op(A)ᵀ + β·C in one triangle of C. The operation is none or the transpose.
  static void syrk(Triangle stored, Operation operation, T alpha, View<const T> a, T beta,
                   View<T> c);
  /// C = α·A·B + β·C, or α·B·A + β·C.
  static void hemm(SymmetricForm form, T alpha, View<const T> a, View<const T> b, T beta,
                   View<T> c);
  /// Returns LAPACK's `info`, which may miss a NaN.
  static int potrf(Triangle stored, View<T> a);
  /// QR of an A that is not wide. The upper triangle of `t` gets the block reflector's factor.
  static void geqrt(View<T> a, View<T> t);
  /// QR of a square A with its columns pivoted. Returns where each has come from, counting from 0.
  static std::vector<int> geqp3(View<T> a, T* tau);
};

/// Its version, and the kernel that it chose for this CPU.
LibraryInfo blas_library();

}  // namespace starling::codelets
