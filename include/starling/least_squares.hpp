// The checked solver for a dense system of any shape and any rank.
#pragma once

#include <starling/gemm.hpp>
#include <starling/solve.hpp>

namespace starling {

/// Grows only at its end, as the structs of options.hpp do.
struct LeastSquaresOptions {
  std::size_t size = sizeof(LeastSquaresOptions);
  /// The width of a block column.
  Index tile = 0;
  Placement placement = Placement::automatic;
  void* stream = nullptr;
  /// A column counts as dependent if this share of its length, or less, lies outside the span of
  /// the others. For a wide matrix that holds of the rows. 0 stands for ε·max(128, √max(m, n)).
  double rank_tolerance = 0;
  Arithmetic arithmetic = Arithmetic::automatic;
};

struct LeastSquaresResult {
  Status status = Status::success;  ///< Or `not_finite`, or `inaccurate`.
  std::string failure;              ///< The cause in words; empty after a success.
  Index rank = 0;
  /// ‖b − Ax‖₂ for each column, computed anew from X. Empty after `not_finite`.
  std::vector<double> residual_norms;
  double relative_residual = SolveResult::unknown;  ///< The largest ‖b − Ax‖₂ / ‖b‖₂.
  /// An estimate of the least singular value of the independent columns, or of a wide matrix's
  /// rows, after they have been scaled to a length near 1.
  double reciprocal_condition = SolveResult::unknown;
  Report report;
};

namespace api {
/// `a` is as it is stored, or transposed.
template <Scalar T>
STARLING_API LeastSquaresResult fit(const Operand<T>& a, Columns<const T> b, Columns<T> x,
                                    const LeastSquaresOptions& given);
}  // namespace api

/// For each column b, finds the x that minimizes ‖b − Ax‖₂, and of several such the shortest. A and
/// B stay as they are, and X is written only on success. X may overlap B, but not A.
template <class U, class T = std::remove_const_t<U>>
[[nodiscard]] LeastSquaresResult least_squares(View<U> a, std::type_identity_t<Columns<const T>> b,
                                               std::type_identity_t<Columns<T>> x,
                                               const LeastSquaresOptions& options = {}) {
  return api::fit<T>(a, b, x, options);
}
template <class U, class T = std::remove_const_t<U>>
[[nodiscard]] LeastSquaresResult least_squares(RowMajorView<U> a,
                                               std::type_identity_t<Columns<const T>> b,
                                               std::type_identity_t<Columns<T>> x,
                                               const LeastSquaresOptions& options = {}) {
  return api::fit<T>(transposed(a.transpose), b, x, options);
}
template <Scalar T>
[[nodiscard]] LeastSquaresResult least_squares(const Matrix<T>& a,
                                               std::type_identity_t<Columns<const T>> b,
                                               std::type_identity_t<Columns<T>> x,
                                               const LeastSquaresOptions& options = {}) {
  return api::fit<T>(a, b, x, options);
}

}  // namespace starling
