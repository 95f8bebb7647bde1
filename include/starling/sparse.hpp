// Sparse matrices in compressed rows: the product with a dense matrix, and conjugate gradients.
#pragma once

#include <type_traits>
#include <variant>

#include <starling/options.hpp>
#include <starling/report.hpp>
#include <starling/view.hpp>

namespace starling {

/// The number of the first row start and column: 0 as in C, or 1 as in Fortran.
enum class IndexBase : std::int64_t { zero, one };

/// A view of a matrix in compressed sparse rows; make it with `csr`. The columns of a row may come
/// in any order, and entries in the same place add up.
template <Scalar T>
struct CsrView {
  Index rows;
  Index columns;
  std::variant<VectorView<const std::int32_t>, VectorView<const std::int64_t>> row_start;
  VectorView<const std::int32_t> column_index;
  VectorView<const T> values;
  IndexBase base;
};

namespace detail {
template <Array A>
auto pointer_to(const A& array) -> decltype(std::data(array));
template <class T>
T* pointer_to(T* const& pointer);
template <class T>
T* pointer_to(const View<T>& column);

template <class A>
using ValueOf = std::remove_cvref_t<decltype(*pointer_to(std::declval<const A&>()))>;
}  // namespace detail

/// Each array is a container, a view with one column or a bare pointer. `row_start` has rows + 1
/// entries of 32 or 64 bits. The lengths of containers and views are checked against it.
template <class Starts, class Values>
CsrView<detail::ValueOf<Values>> csr(Index rows, Index columns, const Starts& row_start,
                                     VectorView<const std::int32_t> column_index,
                                     const Values& values, IndexBase base = IndexBase::zero) {
  using StartView = VectorView<const detail::ValueOf<Starts>>;
  return {rows, columns, StartView(row_start), column_index, values, base};
}

/// Y = α·A·X + β·Y. With β = 0, Y is not read; with α = 0, X and the values of A do not matter.
template <Scalar T>
STARLING_API Report spmm(std::type_identity_t<T> alpha, const CsrView<T>& a,
                         std::type_identity_t<View<const T>> x, std::type_identity_t<T> beta,
                         std::type_identity_t<View<T>> y, const Options& options = {});

struct KrylovResult {
  Status status = Status::success;
  Index iterations = 0;
  /// ‖b − Ax‖₂ / ‖b‖₂, computed anew from the x that is returned.
  double relative_residual = 0;
  Report report;
};

/// Solves A·x = b for a Hermitian positive definite A, stored whole. The status is `success` only
/// if the true residual meets the tolerance; otherwise x holds the last iterate.
template <Scalar T>
[[nodiscard]] STARLING_API KrylovResult cg(const CsrView<T>& a,
                                           std::type_identity_t<VectorView<const T>> b,
                                           std::type_identity_t<VectorView<T>> x,
                                           const KrylovOptions& options = {});

}  // namespace starling
