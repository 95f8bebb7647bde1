// Products of a sparse matrix with a vector, and with a dense matrix.
#pragma once

#include <starling/prepared.hpp>
#include <starling/report.hpp>

namespace starling {

/// A dense matrix whose entry (i, j) is `data[i * ld + j]`; make it with `row_major`.
template <class T>
struct RowMajorView {
  explicit constexpr RowMajorView(View<T> stored) : transpose(stored) {}

  template <std::same_as<const T> Const>
  constexpr operator RowMajorView<Const>() const {
    return RowMajorView<Const>(transpose);
  }

  View<T> transpose;  ///< The same memory, as a column-major matrix.
};

template <class T>
constexpr RowMajorView<T> row_major(T* data, Index rows, Index columns, Index ld) {
  return RowMajorView(view(data, columns, rows, ld));
}

template <class T>
constexpr RowMajorView<T> row_major(T* data, Index rows, Index columns) {
  return row_major(data, rows, columns, columns);
}

/// Of a container, as for `view`.
template <ArrayOf<const void> A>
auto row_major(A&& array, Index rows, Index columns, Index ld) {
  return RowMajorView(detail::checked_view<true>(array, rows, columns, ld));
}

template <ArrayOf<const void> A>
auto row_major(A&& array, Index rows, Index columns) {
  return RowMajorView(detail::checked_view<true>(array, rows, columns, std::nullopt));
}

/// Y = α·A·X + β·Y. With β = 0, Y is not read; with α = 0, X and the values of A do not matter.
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
