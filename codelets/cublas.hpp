// cuBLAS on views, and CUDA's names for our scalars.
#pragma once

#include "codelets/blas.hpp"
#include "runtime/cuda_worker.hpp"

namespace starling::codelets {

using runtime::check;

template <Scalar T>
inline constexpr cudaDataType cuda_type = by_precision<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                                          CUDA_C_64F);

template <Scalar T>
using CublasScalar = decltype(by_precision<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <Scalar T>
CublasScalar<T>* for_cublas(T* data) {
  return reinterpret_cast<CublasScalar<T>*>(data);
}

template <Scalar T>
const CublasScalar<T>* for_cublas(const T* data) {
  return reinterpret_cast<const CublasScalar<T>*>(data);
}

/// CUDA's complex types are aligned more strictly than the standard ones.
template <Scalar T>
CublasScalar<T> cublas_scalar(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

inline cublasOperation_t cublas_operation(Operation operation) {
  if (operation == Operation::none) return CUBLAS_OP_N;
  return operation == Operation::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

inline cublasFillMode_t cublas_fill(Triangle stored) {
  return stored == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

/// For real scalars, not every routine takes the conjugate transpose for the transpose.
template <Scalar T>
inline constexpr cublasOperation_t cublas_adjoint = is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;

/// As `Blas`, on the worker's stream.
template <Scalar T>
struct Cublas {
  /// By default, NVIDIA_TF32_OVERRIDE=1 makes cuBLAS round single precision to TF32. The pedantic
  /// mode is as fast, except in double precision, where it would give up the tensor cores.
  static constexpr cublasMath_t math =
      std::is_same_v<Real<T>, float> ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH;

  static void gemm(Cuda& cuda, Operation op_a, Operation op_b, T alpha, View<const T> a,
                   View<const T> b, T beta, View<T> c) {
    const Index depth = op_a == Operation::none ? a.columns : a.rows;
    const auto cublas_alpha = cublas_scalar(alpha);
    const auto cublas_beta = cublas_scalar(beta);
    check(by_precision<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm)(
        cuda.blas(math), cublas_operation(op_a), cublas_operation(op_b), narrow(c.rows),
        narrow(c.columns), narrow(depth), &cublas_alpha, for_cublas(a.data), narrow(a.ld),
        for_cublas(b.data), narrow(b.ld), &cublas_beta, for_cublas(c.data), narrow(c.ld)));
  }

  static void gemv(Cuda& cuda, View<const T> a, const T* x, T* y) {
    const auto one = cublas_scalar(T{1});
    const auto zero = cublas_scalar(T{0});
    check(by_precision<T>(cublasSgemv, cublasDgemv, cublasCgemv, cublasZgemv)(
        cuda.blas(math), CUBLAS_OP_N, narrow(a.rows), narrow(a.columns), &one, for_cublas(a.data),
        narrow(a.ld), for_cublas(x), 1, &zero, for_cublas(y), 1));
  }

  static void trsm(Cuda& cuda, Triangular triangle, View<const T> a, View<T> b,
                   Operation operation = Operation::none) {
    const bool upper = triangle == Triangular::upper;
    const cublasFillMode_t part = upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    const cublasDiagType_t diagonal =
        triangle == Triangular::unit_lower ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    if (b.columns == 1) {
      check(by_precision<T>(cublasStrsv, cublasDtrsv, cublasCtrsv, cublasZtrsv)(
          cuda.blas(math), part, cublas_operation(operation), diagonal, narrow(b.rows),
          for_cublas(a.data), narrow(a.ld), for_cublas(b.data), 1));
      return;
    }
    const auto one = cublas_scalar(T{1});
    check(by_precision<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
        cuda.blas(math), CUBLAS_SIDE_LEFT, part, cublas_operation(operation), diagonal,
        narrow(b.rows), narrow(b.columns), &one, for_cublas(a.data), narrow(a.ld),
        for_cublas(b.data), narrow(b.ld)));
  }

  static void trsm_from_right(Cuda& cuda, View<const T> l, View<T> b) {
    const auto one = cublas_scalar(T{1});
    check(by_precision<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
        cuda.blas(math), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, cublas_adjoint<T>,
        CUBLAS_DIAG_NON_UNIT, narrow(b.rows), narrow(b.columns), &one, for_cublas(l.data),
        narrow(l.ld), for_cublas(b.data), narrow(b.ld)));
  }

  static void subtract_gram(Cuda& cuda, Triangle stored, View<const T> a, View<T> c) {
    const bool lower = stored == Triangle::lower;
    const Real<T> minus_one = -1;
    const Real<T> one = 1;
    check(by_precision<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
        cuda.blas(math), cublas_fill(stored), lower ? CUBLAS_OP_N : cublas_adjoint<T>,
        narrow(c.rows), narrow(lower ? a.columns : a.rows), &minus_one, for_cublas(a.data),
        narrow(a.ld), &one, for_cublas(c.data), narrow(c.ld)));
  }
};

}  // namespace starling::codelets
