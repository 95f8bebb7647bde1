// Iterative solvers of A·x = b. A is a CSR view, a dense view or a prepared matrix.
#pragma once

#include <starling/prepared.hpp>
#include <starling/report.hpp>

namespace starling {

/// The status is `success` only if the true residual is small, both as it is and with the rows
/// scaled to one size. Otherwise x holds the last iterate, or after any method but CG the first
/// guess if that was better.
struct KrylovResult {
  Status status = Status::success;
  Index iterations = 0;
  /// ‖b − Ax‖₂ / ‖b‖₂, computed anew from the x that is returned.
  double relative_residual = 0;
  Report report;
};

/// Declares `KrylovResult solver(a, b, x, options = {})` for each kind of A.
#define STARLING_KRYLOV_SOLVER(solver)                           \
  STARLING_KRYLOV_CALL(STARLING_API, solver, CsrView<T>);        \
  STARLING_KRYLOV_CALL(STARLING_API, solver, PreparedMatrix<T>); \
  STARLING_KRYLOV_CALL(STARLING_API, solver, View<const T>);     \
  STARLING_KRYLOV_CALL(inline, solver, View<T>) { return solver(View<const T>(a), b, x, options); }
#define STARLING_KRYLOV_CALL(linkage, solver, Matrix)               \
  template <Scalar T>                                               \
  [[nodiscard]] linkage KrylovResult solver(                        \
      const Matrix& a, std::type_identity_t<VectorView<const T>> b, \
      std::type_identity_t<VectorView<T>> x, const KrylovOptions& options = {})

/// Conjugate gradients, for a Hermitian positive definite A that is stored whole.
STARLING_KRYLOV_SOLVER(cg)

/// Stabilized biconjugate gradients, preconditioned from the right, for any square A. It restarts
/// after a breakdown.
STARLING_KRYLOV_SOLVER(bicgstab)

/// Biconjugate gradients, for any square A. It multiplies by Aᴴ too, and so takes no preconditioner
/// of the caller's. It restarts after a breakdown.
STARLING_KRYLOV_SOLVER(bicg)

/// Minimal residuals, for a Hermitian A that is stored whole and may be indefinite. The
/// preconditioner must be positive definite, so Jacobi takes the diagonal without its signs.
STARLING_KRYLOV_SOLVER(minres)

}  // namespace starling
