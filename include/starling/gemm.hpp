// The dense matrix product.
#pragma once

#include <type_traits>

#include <starling/matrix.hpp>

namespace starling {

/// A factor of a product: a view or a `Matrix`, and the operation applied to it.
template <Scalar T>
struct Operand {
  View<const T> view;
  const Matrix<T>* matrix = nullptr;
  Operation operation = Operation::none;

  Operand(View<const T> source, Operation op = Operation::none) : view(source), operation(op) {}
  Operand(View<T> source, Operation op = Operation::none) : view(source), operation(op) {}
  Operand(const Matrix<T>& source, Operation op = Operation::none)
      : matrix(&source), operation(op) {}
};

template <class T>
Operand<std::remove_const_t<T>> transposed(View<T> a) {
  return {a, Operation::transpose};
}

template <Scalar T>
Operand<T> transposed(const Matrix<T>& a) {
  return {a, Operation::transpose};
}

/// The conjugate transpose.
template <class T>
Operand<std::remove_const_t<T>> adjoint(View<T> a) {
  return {a, Operation::adjoint};
}

template <Scalar T>
Operand<T> adjoint(const Matrix<T>& a) {
  return {a, Operation::adjoint};
}

/// C = α·A·B + β·C. With β = 0, C is not read; with α = 0, A and B are not. A and B may overlap
/// each other, but not C. Returns when the result is in `c`.
template <Scalar T>
STARLING_API Report gemm(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
                         std::type_identity_t<Operand<T>> b, std::type_identity_t<T> beta,
                         View<T> c, const GemmOptions& options = {});

/// The same into a `Matrix`. Only submits, unless `a` or `b` is a view.
template <Scalar T>
STARLING_API Report gemm(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
                         std::type_identity_t<Operand<T>> b, std::type_identity_t<T> beta,
                         Matrix<T>& c, const GemmOptions& options = {});

}  // namespace starling
