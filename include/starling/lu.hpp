// LU with partial pivoting or none, and solves with the factors.
#pragma once

#include <memory>
#include <span>

#include <starling/elementwise.hpp>
#include <starling/matrix.hpp>

namespace starling {

namespace api {
template <class T>
struct LuState;
}

/// The determinant is `sign`·exp(`log`), as from NumPy's `slogdet`.
template <Scalar T>
struct LogDeterminant {
  T sign{1};       ///< Of modulus 1, or 0 for a singular matrix.
  double log = 0;  ///< −∞ for a singular matrix.
};

/// P·A = L·U. The object holds the pivots and *borrows* the factored view or `Matrix`: that must
/// stay alive and unchanged for as long as `solve` is called.
template <Scalar T>
class STARLING_API LuFactors {
 public:
  /// `not_finite` if A held a NaN or an infinity, or the elimination overflowed. Otherwise
  /// `singular` where `info()` is not 0, or `success`.
  [[nodiscard]] Status status() const;
  /// LAPACK's: 0, or the 1-based index of the first diagonal entry of U that is exactly zero.
  [[nodiscard]] Index info() const;
  /// LAPACK's, in host memory: row i + 1 was exchanged with row `pivots()[i]`, counting from 1.
  [[nodiscard]] std::span<const std::int32_t> pivots() const;
  [[nodiscard]] Report report() const;

  /// Overwrites B with the solution of A·X = B. Throws `ArgumentError`, with B untouched, if A is
  /// singular or not square.
  Report solve(View<T> b, const Options& options = {}) const;
  Report solve(Matrix<T>& b, const Options& options = {}) const;
  /// The same for op(A)·X = B.
  Report solve(Operation operation, View<T> b, const Options& options = {}) const;
  Report solve(Operation operation, Matrix<T>& b, const Options& options = {}) const;
  /// The same for one right-hand side, as a container or a bare pointer.
  Report solve(VectorView<T> b, const Options& options = {}) const {
    return solve(Operation::none, b, options);
  }
  Report solve(Operation operation, VectorView<T> b, const Options& options = {}) const;

  /// Estimates 1 / (‖A‖·‖A⁻¹‖) from a few solves, as LAPACK's ?gecon does. `which` is `one` or
  /// `infinity`, and `norm_of_a` that norm of A *before* it was factored. The result is 0 if A is
  /// singular or the estimate overflows, and NaN if the norm or the factors hold one.
  [[nodiscard]] double reciprocal_condition(double norm_of_a, Norm which = Norm::one,
                                            const Options& options = {}) const;

  /// For a square A.
  [[nodiscard]] LogDeterminant<T> log_determinant() const;
  /// Fills `inverse`, which lies apart from the factors, with A⁻¹. Throws as `solve` does.
  Report invert(View<T> inverse, const Options& options = {}) const;

 private:
  friend struct api::Internals;
  explicit LuFactors(std::shared_ptr<api::LuState<T>> state) : state_(std::move(state)) {}
  std::shared_ptr<api::LuState<T>> state_;
};

/// Factors the m × n matrix in place, in LAPACK's layout: U on and above the diagonal, and L, whose
/// diagonal is ones, below it. With pivoting, a singular matrix is factored to the end too.
/// Without, the entries after a zero pivot are undefined.
template <Scalar T>
[[nodiscard]] STARLING_API LuFactors<T> lu(View<T> a, const LuOptions& options = {});

/// The same for a `Matrix`. Only submits, unless it exceeds GPU memory; the accessors of the result
/// wait.
template <Scalar T>
[[nodiscard]] STARLING_API LuFactors<T> lu(Matrix<T>& a, const LuOptions& options = {});

/// Factors that were made elsewhere, as by LAPACK's ?getrf. The result borrows `a`, and copies the
/// min(m, n) 1-based pivots, which lie in host memory.
template <Scalar T>
[[nodiscard]] STARLING_API LuFactors<T> lu_factors(View<const T> a,
                                                   VectorView<const std::int32_t> pivots);
template <Scalar T>
[[nodiscard]] LuFactors<T> lu_factors(View<T> a, VectorView<const std::int32_t> pivots) {
  return lu_factors(View<const T>(a), pivots);
}

}  // namespace starling
