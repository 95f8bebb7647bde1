// Copies, sums, scalings and norms: the steps between the products and solves of a chain.
//
// Each matrix is a view or a `Matrix`. Only `copy` takes a transposed one. An output that overlaps
// an input is refused. A call whose matrices are all `Matrix` objects only submits, except for
// `norm`.
#pragma once

#include <starling/gemm.hpp>

namespace starling {

/// B = A, bit for bit. With `transposed(a)` or `adjoint(a)`, B has that matrix's values.
template <Scalar T>
STARLING_API Report copy(std::type_identity_t<Operand<T>> a, View<T> b,
                         const Options& options = {});
template <Scalar T>
STARLING_API Report copy(std::type_identity_t<Operand<T>> a, Matrix<T>& b,
                         const Options& options = {});

// Without these two, `std::copy` would be the better match for an unqualified call whose matrices
// have one type. A complex scalar is enough to bring it in.
template <Scalar T>
Report copy(View<T> a, View<T> b, const Options& options = {}) {
  return starling::copy<T>(Operand<T>(a), b, options);
}
template <Scalar T>
Report copy(const Matrix<T>& a, Matrix<T>& b, const Options& options = {}) {
  return starling::copy<T>(Operand<T>(a), b, options);
}

/// B = α·A + β·B. With β = 0, B is not read; with α = 0, A is not.
template <Scalar T>
STARLING_API Report add(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
                        std::type_identity_t<T> beta, View<T> b, const Options& options = {});
template <Scalar T>
STARLING_API Report add(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
                        std::type_identity_t<T> beta, Matrix<T>& b, const Options& options = {});

/// A = α·A. With α = 0 the result is zero, whatever A held.
template <Scalar T>
STARLING_API Report scale(std::type_identity_t<T> alpha, View<T> a, const Options& options = {});
template <Scalar T>
STARLING_API Report scale(std::type_identity_t<T> alpha, Matrix<T>& a, const Options& options = {});

/// A = diag(h)·A, where h has one column and as many rows as A.
template <Scalar T>
STARLING_API Report scale_rows(std::type_identity_t<Operand<T>> h, View<T> a,
                               const Options& options = {});
template <Scalar T>
STARLING_API Report scale_rows(std::type_identity_t<Operand<T>> h, Matrix<T>& a,
                               const Options& options = {});

enum class Norm : std::int64_t {
  one,        ///< The largest sum of moduli in a column.
  infinity,   ///< The largest sum of moduli in a row.
  frobenius,  ///< The root of the sum of squared moduli.
  max,        ///< The largest modulus.
};

namespace api {
// `Real<T>` is an expression, which compilers mangle differently, so no exported name may hold it.
template <Scalar T>
STARLING_API double norm_of(Norm which, const Operand<T>& operand, const Options& given);
}  // namespace api

/// As LAPACK's ?lange: NaN if A holds one, and 0 if A is empty. It overflows or underflows only
/// where the result itself does. Waits for the calls that write A.
template <class T>
[[nodiscard]] Real<T> norm(Norm which, View<T> a, const Options& options = {}) {
  return static_cast<Real<T>>(api::norm_of<std::remove_const_t<T>>(which, a, options));
}
template <Scalar T>
[[nodiscard]] Real<T> norm(Norm which, const Matrix<T>& a, const Options& options = {}) {
  return static_cast<Real<T>>(api::norm_of<T>(which, a, options));
}

}  // namespace starling
