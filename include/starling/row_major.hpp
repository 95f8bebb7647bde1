// The dense products on row-major matrices, which are not copied. A matrix by rows is its transpose
// by columns, so each call here is the column-major one for the transposed equation.
#pragma once

#include <starling/blas3.hpp>

namespace starling {

/// A row-major factor of a product, and the operation applied to it.
template <Scalar T>
struct RowMajorOperand {
  Operand<T> transpose;

  template <class U>
  requires std::is_convertible_v<U*, const T*> RowMajorOperand(RowMajorView<U> source,
                                                               Operation op = Operation::none)
      : transpose(source.transpose, op) {}
};

template <class T>
RowMajorOperand<std::remove_const_t<T>> transposed(RowMajorView<T> a) {
  return {a, Operation::transpose};
}

template <class T>
RowMajorOperand<std::remove_const_t<T>> adjoint(RowMajorView<T> a) {
  return {a, Operation::adjoint};
}

namespace detail {

constexpr Side other(Side side) { return static_cast<Side>(static_cast<Index>(side) ^ 1); }
constexpr Triangle other(Triangle stored) {
  return static_cast<Triangle>(static_cast<Index>(stored) ^ 1);
}

/// Aᵀ for A, and A for Aᵀ or Aᴴ. With `Operation::adjoint`, Aᴴ for A.
template <Scalar T>
Operand<T> turned(Operand<T> a, Operation by = Operation::transpose) {
  if (is_complex<T> && a.operation != Operation::none && a.operation != by) {
    throw ArgumentError(
        by == Operation::adjoint
            ? "a complex factor takes adjoint here, and not transposed"
            : "the adjoint of a complex factor needs a product of the same layout, and not syrk");
  }
  a.operation = a.operation == Operation::none ? by : Operation::none;
  return a;
}

template <class A, class T>
concept ByRows = std::is_convertible_v<const A&, RowMajorOperand<T>>;

/// The factor itself, or with `Transposed` its transpose, as a column-major operand.
template <Scalar T, bool Transposed, class A>
Operand<T> by_columns(const A& a) {
  const Operand<T> stored = [&] {
    if constexpr (ByRows<A, T>) {
      return RowMajorOperand<T>(a).transpose;
    } else {
      return Operand<T>(a);
    }
  }();
  return ByRows<A, T> == Transposed ? stored : turned(stored);
}

}  // namespace detail

/// `gemm` takes any mixture of the two layouts, except that the adjoint of a complex factor must
/// have C's layout.
template <Scalar T, class A, class B>
Report gemm(Like<T> alpha, const A& a, const B& b, Like<T> beta, RowMajorView<T> c,
            const GemmOptions& options = {}) {
  return gemm<T>(alpha, detail::by_columns<T, true>(b), detail::by_columns<T, true>(a), beta,
                 c.transpose, options);
}

template <Scalar T, class A, class B>
requires detail::ByRows<A, T> || detail::ByRows<B, T> Report gemm(Like<T> alpha, const A& a,
                                                                  const B& b, Like<T> beta,
                                                                  View<T> c,
                                                                  const GemmOptions& options = {}) {
  return gemm<T>(alpha, detail::by_columns<T, false>(a), detail::by_columns<T, false>(b), beta, c,
                 options);
}

// The others take matrices that are all row-major.

template <Scalar T>
Report trsm(Side side, Triangle stored, Diagonal diagonal, Like<T> alpha,
            Like<RowMajorOperand<T>> a, RowMajorView<T> b, const Options& options = {}) {
  return trsm<T>(detail::other(side), detail::other(stored), diagonal, alpha, a.transpose,
                 b.transpose, options);
}

template <Scalar T>
Report trmm(Side side, Triangle stored, Diagonal diagonal, Like<T> alpha,
            Like<RowMajorOperand<T>> a, RowMajorView<T> b, const Options& options = {}) {
  return trmm<T>(detail::other(side), detail::other(stored), diagonal, alpha, a.transpose,
                 b.transpose, options);
}

template <Scalar T>
Report herk(Triangle stored, double alpha, Like<RowMajorOperand<T>> a, double beta,
            RowMajorView<T> c, const Options& options = {}) {
  return herk<T>(detail::other(stored), alpha, detail::turned(a.transpose, Operation::adjoint),
                 beta, c.transpose, options);
}

template <Scalar T>
Report syrk(Triangle stored, Like<T> alpha, Like<RowMajorOperand<T>> a, Like<T> beta,
            RowMajorView<T> c, const Options& options = {}) {
  return syrk<T>(detail::other(stored), alpha, detail::turned(a.transpose), beta, c.transpose,
                 options);
}

template <Scalar T>
Report hemm(Side side, Triangle stored, Like<T> alpha, Like<RowMajorView<const T>> a,
            Like<RowMajorView<const T>> b, Like<T> beta, RowMajorView<T> c,
            const Options& options = {}) {
  return hemm<T>(detail::other(side), detail::other(stored), alpha, a.transpose, b.transpose, beta,
                 c.transpose, options);
}

template <Scalar T>
Report symm(Side side, Triangle stored, Like<T> alpha, Like<RowMajorView<const T>> a,
            Like<RowMajorView<const T>> b, Like<T> beta, RowMajorView<T> c,
            const Options& options = {}) {
  return symm<T>(detail::other(side), detail::other(stored), alpha, a.transpose, b.transpose, beta,
                 c.transpose, options);
}

}  // namespace starling
