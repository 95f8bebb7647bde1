// Householder's QR factorization, and products with its Q.
#pragma once

#include <span>
#include <vector>

#include <starling/matrix.hpp>

namespace starling {

namespace api {
template <class T>
struct Factored;
}

/// A = Q·R for an m × n matrix, with a unitary Q of order m. The object holds the reflectors'
/// factors τ, and *borrows* the factored view, which must stay alive and unchanged
/// while it is used. With a `Matrix` it shares the memory, and refuses calls once that has been
/// overwritten.
template <Scalar T>
class STARLING_API QrFactors {
 public:
  /// Reads the factors. `not_finite` if A held a NaN or an infinity, or R overflowed, and
  /// otherwise `success`, whatever A's rank.
  [[nodiscard]] Status status() const;
  /// LAPACK's, in host memory.
  [[nodiscard]] std::span<const T> tau() const { return tau_; }
  [[nodiscard]] Report report() const { return report_; }

  /// C = op(Q)·C, or on the right C·op(Q), as LAPACK's ?ormqr and ?unmqr. A complex Q takes no
  /// plain transpose.
  Report apply_q(Side side, Operation operation, View<T> c, const Options& options = {}) const;
  Report apply_q(Side side, Operation operation, Matrix<T>& c, const Options& options = {}) const;
  /// Fills `q` with the first columns of Q. It has m rows and at most m columns, and lies apart
  /// from the factored view.
  Report form_q(View<T> q, const Options& options = {}) const;
  Report form_q(Matrix<T>& q, const Options& options = {}) const;

  /// For factors that were made elsewhere, as by LAPACK's ?geqrf. `tau` lies in host memory, and
  /// has min(m, n) entries.
  QrFactors(View<const T> a, VectorView<const T> tau);
  QrFactors(Matrix<T>& a, VectorView<const T> tau);

 private:
  friend struct api::Internals;
  QrFactors(std::shared_ptr<const api::Factored<T>> a, std::vector<T> tau, Report report)
      : a_(std::move(a)), tau_(std::move(tau)), report_(std::move(report)) {}

  std::shared_ptr<const api::Factored<T>> a_;
  std::vector<T> tau_;
  Report report_;
};

/// Factors the matrix in place, in LAPACK's layout: R on and above the diagonal, and below it the
/// reflectors, whose leading ones are not stored.
template <Scalar T>
[[nodiscard]] STARLING_API QrFactors<T> qr(View<T> a, const Options& options = {});
/// The same for a `Matrix`. It waits too, since τ comes to the host.
template <Scalar T>
[[nodiscard]] STARLING_API QrFactors<T> qr(Matrix<T>& a, const Options& options = {});

}  // namespace starling
