// Cholesky's factorization of a Hermitian positive definite matrix, and solves with it.
#pragma once

#include <memory>

#include <starling/matrix.hpp>

namespace starling {

namespace api {
template <class T>
struct CholeskyState;
}

/// A = L·Lᴴ or Uᴴ·U. The object *borrows* the factored view, which must stay alive and
/// unchanged while it is used. With a `Matrix` it shares the memory, and refuses calls once that
/// has been overwritten.
template <Scalar T>
class STARLING_API CholeskyFactor {
 public:
  /// `not_finite` if A held a NaN or an infinity. Otherwise `not_positive_definite` where `info()`
  /// is not 0, or `success`.
  [[nodiscard]] Status status() const;
  /// LAPACK's: 0, or the order of the first leading minor that is not positive definite. A NaN
  /// counts as such.
  [[nodiscard]] Index info() const;
  [[nodiscard]] Report report() const;

  /// Overwrites B with the solution of A·X = B. Throws `ArgumentError`, with B untouched, unless
  /// `info()` is 0.
  Report solve(View<T> b, const Options& options = {}) const;
  Report solve(Matrix<T>& b, const Options& options = {}) const;
  /// The same for one right-hand side, as a container or a bare pointer.
  Report solve(VectorView<T> b, const Options& options = {}) const;

  // These throw `ArgumentError` too, unless `info()` is 0.

  /// Estimates 1 / (‖A‖₁·‖A⁻¹‖₁) from a few solves, as LAPACK's ?pocon does. `norm_of_a` is ‖A‖₁
  /// *before* A was factored. The result is 0 if the estimate overflows.
  [[nodiscard]] double reciprocal_condition(double norm_of_a, const Options& options = {}) const;
  /// The logarithm of A's determinant, which is positive.
  [[nodiscard]] double log_determinant() const;
  /// Fills both triangles of `inverse`, which lies apart from the factor, with A⁻¹.
  Report invert(View<T> inverse, const Options& options = {}) const;

 private:
  friend struct api::CholeskyState<T>;
  explicit CholeskyFactor(std::shared_ptr<const api::CholeskyState<T>> state)
      : state_(std::move(state)) {}
  std::shared_ptr<const api::CholeskyState<T>> state_;
};

/// Overwrites the `stored` triangle with the factor. The other keeps its entries, which do not
/// matter. If A is not positive definite, the rows and columns from `info()` on are undefined.
template <Scalar T>
[[nodiscard]] STARLING_API CholeskyFactor<T> cholesky(Triangle stored, View<T> a,
                                                      const CholeskyOptions& options = {});

/// The same for a `Matrix`, in its own tiles. Only submits; the accessors of the result wait.
template <Scalar T>
[[nodiscard]] STARLING_API CholeskyFactor<T> cholesky(Triangle stored, Matrix<T>& a,
                                                      const CholeskyOptions& options = {});

/// A factor that was made elsewhere, as by LAPACK's ?potrf. The result borrows `a`. Its
/// `info()` names the first entry of the diagonal that is zero or not finite.
template <Scalar T>
[[nodiscard]] STARLING_API CholeskyFactor<T> cholesky_factor(Triangle stored, View<const T> a);
template <Scalar T>
[[nodiscard]] CholeskyFactor<T> cholesky_factor(Triangle stored, View<T> a) {
  return cholesky_factor(stored, View<const T>(a));
}

}  // namespace starling
