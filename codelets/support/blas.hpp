// Our private, serial OpenBLAS and LAPACKE, on views.
#pragma once

#include <starling/runtime.hpp>

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

enum class Side { left, right };
enum class Diagonal { non_unit, unit };

/// The arguments of the BLAS's `trsm` that say how its A is read.
struct TriangularForm {
  Triangle triangle;
  Operation operation = Operation::none;
  Diagonal diagonal = Diagonal::non_unit;
  Side side = Side::left;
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
  /// Returns LAPACK's `info`, which may miss a NaN.
  static int potrf(Triangle stored, View<T> a);
};

/// Its version, and the kernel that it chose for this CPU.
LibraryInfo blas_library();

}  // namespace starling::codelets
