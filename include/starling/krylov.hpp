// Iterative solvers of A·x = b. A is a CSR view, a dense view, a prepared matrix or a routine.
#pragma once

#include <functional>

#include <starling/prepared.hpp>
#include <starling/report.hpp>

namespace starling {

/// The status is `success` only if the true residual is small, both as it is and with the rows
/// scaled to one size, and under the default tolerance only if the error in x is small too. After
/// `inaccurate`, x has such a residual. After other failures it holds the last iterate, or after
/// any method but CG the first guess if that was better. Several columns give the first failure,
/// the most iterations and the largest residual.
struct KrylovResult {
  Status status = Status::success;
  Index iterations = 0;
  /// ‖b − Ax‖₂ / ‖b‖₂, computed anew from the x that is returned.
  double relative_residual = 0;
  Report report;
  /// Beyond `iterations`: those of the solves that have bounded the error in x.
  Index confirming_iterations = 0;
  /// With `success`: A seems to be singular to working precision. If it is, x is one of many
  /// solutions.
  bool looks_singular = false;
};

/// A square matrix that exists only as the product y = A·v. Give either routine, or both. Each sets
/// all of y, runs on a worker or on the calling thread, and must not call Starling.
template <Scalar T>
struct LinearOperator {
  Index order = 0;
  std::function<void(const T* v, T* y)> on_host;
  /// For vectors in GPU memory. It only queues its work on `stream`, a `cudaStream_t`.
  std::function<void(const T* v, T* y, void* stream)> on_gpu;
};

/// Declares `KrylovResult solver(a, b, x, options = {})` for each kind of A. b and x are vectors,
/// or views with a column for each right-hand side.
#define STARLING_KRYLOV_SOLVER(solver) \
  STARLING_KRYLOV_CALLS(solver, VectorView) STARLING_KRYLOV_CALLS(solver, View)
#define STARLING_KRYLOV_CALLS(solver, Vectors)                            \
  STARLING_KRYLOV_CALL(STARLING_API, solver, CsrView<T>, Vectors);        \
  STARLING_KRYLOV_CALL(STARLING_API, solver, PreparedMatrix<T>, Vectors); \
  STARLING_KRYLOV_CALL(STARLING_API, solver, LinearOperator<T>, Vectors); \
  STARLING_KRYLOV_CALL(STARLING_API, solver, View<const T>, Vectors);     \
  STARLING_KRYLOV_CALL(inline, solver, View<T>, Vectors) {                \
    return solver(View<const T>(a), b, x, options);                       \
  }
#define STARLING_KRYLOV_CALL(linkage, solver, Matrix, Vectors)   \
  template <Scalar T>                                            \
  [[nodiscard]] linkage KrylovResult solver(                     \
      const Matrix& a, std::type_identity_t<Vectors<const T>> b, \
      std::type_identity_t<Vectors<T>> x, const KrylovOptions& options = {})

/// Conjugate gradients, for a Hermitian positive definite A that is stored whole.
STARLING_KRYLOV_SOLVER(cg)

/// Stabilized biconjugate gradients, preconditioned from the right, for any square A. It restarts
/// after a breakdown.
STARLING_KRYLOV_SOLVER(bicgstab)

/// Biconjugate gradients, for any square A. It multiplies by Aᴴ too, and so takes no routine of
/// the caller's. It restarts after a breakdown.
STARLING_KRYLOV_SOLVER(bicg)

/// Minimal residuals, for a Hermitian A that is stored whole and may be indefinite. The
/// preconditioner must be positive definite, so Jacobi takes the diagonal without its signs.
STARLING_KRYLOV_SOLVER(minres)

/// Restarted, flexible GMRES, for any square A. It is preconditioned from the right, and the
/// caller's preconditioner may differ from one iteration to the next.
STARLING_KRYLOV_SOLVER(gmres)

}  // namespace starling
