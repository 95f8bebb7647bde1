// Products of a sparse matrix with a vector, and with a dense matrix.
#pragma once

#include <starling/prepared.hpp>
#include <starling/report.hpp>

namespace starling {

/// Y = α·A·X + β·Y. With β = 0, Y's values do not matter; with α = 0, nor do those of X and A.
template <Scalar T>
STARLING_API Report spmm(std::type_identity_t<T> alpha, const CsrView<T>& a,
                         std::type_identity_t<View<const T>> x, std::type_identity_t<T> beta,
                         std::type_identity_t<View<T>> y, const Options& options = {});
template <Scalar T>
STARLING_API Report spmm(std::type_identity_t<T> alpha, const PreparedMatrix<T>& a,
                         std::type_identity_t<View<const T>> x, std::type_identity_t<T> beta,
                         std::type_identity_t<View<T>> y, const Options& options = {});

template <Scalar T>
STARLING_API Report spmm(std::type_identity_t<T> alpha, const CsrView<T>& a,
                         std::type_identity_t<RowMajorView<const T>> x,
                         std::type_identity_t<T> beta, std::type_identity_t<RowMajorView<T>> y,
                         const Options& options = {});
template <Scalar T>
STARLING_API Report spmm(std::type_identity_t<T> alpha, const PreparedMatrix<T>& a,
                         std::type_identity_t<RowMajorView<const T>> x,
                         std::type_identity_t<T> beta, std::type_identity_t<RowMajorView<T>> y,
                         const Options& options = {});

/// y = α·A·x + β·y, by the same rules.
template <Scalar T>
STARLING_API Report spmv(std::type_identity_t<T> alpha, const CsrView<T>& a,
                         std::type_identity_t<VectorView<const T>> x, std::type_identity_t<T> beta,
                         std::type_identity_t<VectorView<T>> y, const Options& options = {});
template <Scalar T>
STARLING_API Report spmv(std::type_identity_t<T> alpha, const PreparedMatrix<T>& a,
                         std::type_identity_t<VectorView<const T>> x, std::type_identity_t<T> beta,
                         std::type_identity_t<VectorView<T>> y, const Options& options = {});

}  // namespace starling
