// Iterative solvers of A·x = b. A is a CSR view, a dense view or a prepared matrix.
#pragma once

#include <starling/prepared.hpp>
#include <starling/report.hpp>

namespace starling {

/// The status is `success` only if the true residual is small, both as it is and with the rows
/// scaled to one size. Otherwise x holds the last iterate, or after BiCGSTAB or BiCG the first
/// guess if that was better.
struct KrylovResult {
  Status status = Status::success;
  Index iterations = 0;
  /// ‖b − Ax‖₂ / ‖b‖₂, computed anew from the x that is returned.
  double relative_residual = 0;
  Report report;
};

/// Conjugate gradients, for a Hermitian positive definite A that is stored whole.
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult cg(const CsrView<T>& a,
                                           std::type_identity_t<VectorView<const T>> b,
                                           std::type_identity_t<VectorView<T>> x,
                                           const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult cg(const PreparedMatrix<T>& a,
                                           std::type_identity_t<VectorView<const T>> b,
                                           std::type_identity_t<VectorView<T>> x,
                                           const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult cg(const View<const T>& a,
                                           std::type_identity_t<VectorView<const T>> b,
                                           std::type_identity_t<VectorView<T>> x,
                                           const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] KrylovResult cg(const View<T>& a, std::type_identity_t<VectorView<const T>> b,
                              std::type_identity_t<VectorView<T>> x,
                              const KrylovOptions& options = {}) {
  return cg(View<const T>(a), b, x, options);
}

/// Stabilized biconjugate gradients, preconditioned from the right, for any square A. It restarts
/// after a breakdown.
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult bicgstab(const CsrView<T>& a,
                                                 std::type_identity_t<VectorView<const T>> b,
                                                 std::type_identity_t<VectorView<T>> x,
                                                 const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult bicgstab(const PreparedMatrix<T>& a,
                                                 std::type_identity_t<VectorView<const T>> b,
                                                 std::type_identity_t<VectorView<T>> x,
                                                 const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult bicgstab(const View<const T>& a,
                                                 std::type_identity_t<VectorView<const T>> b,
                                                 std::type_identity_t<VectorView<T>> x,
                                                 const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] KrylovResult bicgstab(const View<T>& a, std::type_identity_t<VectorView<const T>> b,
                                    std::type_identity_t<VectorView<T>> x,
                                    const KrylovOptions& options = {}) {
  return bicgstab(View<const T>(a), b, x, options);
}

/// Biconjugate gradients, for any square A. It multiplies by Aᴴ too, and so takes no preconditioner
/// of the caller's. It restarts after a breakdown.
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult bicg(const CsrView<T>& a,
                                             std::type_identity_t<VectorView<const T>> b,
                                             std::type_identity_t<VectorView<T>> x,
                                             const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult bicg(const PreparedMatrix<T>& a,
                                             std::type_identity_t<VectorView<const T>> b,
                                             std::type_identity_t<VectorView<T>> x,
                                             const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult bicg(const View<const T>& a,
                                             std::type_identity_t<VectorView<const T>> b,
                                             std::type_identity_t<VectorView<T>> x,
                                             const KrylovOptions& options = {});
template <Scalar T>
[[nodiscard]] KrylovResult bicg(const View<T>& a, std::type_identity_t<VectorView<const T>> b,
                                std::type_identity_t<VectorView<T>> x,
                                const KrylovOptions& options = {}) {
  return bicg(View<const T>(a), b, x, options);
}

}  // namespace starling
