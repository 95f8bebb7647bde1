// cuBLAS on views, and CUDA's names for our scalars. Empty in a build without CUDA.
#pragma once

#if STARLING_CUDA
#include "codelets/support/blas.hpp"
#include "codelets/support/plain_complex.hpp"
#include "runtime/cuda/cuda_worker.hpp"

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
  return plain<T, CublasScalar<T>>(value);
}

inline cublasOperation_t cublas_operation(Operation operation) {
  if (operation == Operation::none) return CUBLAS_OP_N;
  return operation == Operation::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

inline cublasFillMode_t cublas_fill(Triangle stored) {
  return stored == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

inline cublasSideMode_t cublas_side(Side side) {
  return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
}

inline cublasDiagType_t cublas_diagonal(Diagonal diagonal) {
  return diagonal == Diagonal::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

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

  static void gemv(Cuda& cuda, Operation operation, View<const T> a, const T* x, T* y) {
    const auto one = cublas_scalar(T{1});
    const auto zero = cublas_scalar(T{0});
    check(by_precision<T>(cublasSgemv, cublasDgemv, cublasCgemv, cublasZgemv)(
        cuda.blas(math), cublas_operation(simplest<T>(operation)), narrow(a.rows),
        narrow(a.columns), &one, for_cublas(a.data), narrow(a.ld), for_cublas(x), 1, &zero,
        for_cublas(y), 1));
  }

  static void subtract_product(Cuda& cuda, Operation operation, View<const T> a, View<const T> b,
                               View<T> c) {
    gemm(cuda, operation, Operation::none, T{-1}, a, b, T{1}, c);
  }

  static void trsm(Cuda& cuda, TriangularForm form, T alpha, View<const T> a, View<T> b) {
    const cublasOperation_t operation = cublas_operation(simplest<T>(form.operation));
    const cublasDiagType_t diagonal = cublas_diagonal(form.diagonal);
    if (b.columns == 1 && form.side == Side::left && alpha == T{1}) {
      return check(by_precision<T>(cublasStrsv, cublasDtrsv, cublasCtrsv, cublasZtrsv)(
          cuda.blas(math), cublas_fill(form.triangle), operation, diagonal, narrow(b.rows),
          for_cublas(a.data), narrow(a.ld), for_cublas(b.data), 1));
    }
    const auto cublas_alpha = cublas_scalar(alpha);
    check(by_precision<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
        cuda.blas(math), cublas_side(form.side), cublas_fill(form.triangle), operation, diagonal,
        narrow(b.rows), narrow(b.columns), &cublas_alpha, for_cublas(a.data), narrow(a.ld),
        for_cublas(b.data), narrow(b.ld)));
  }

  static void herk(Cuda& cuda, Triangle stored, Operation operation, Real<T> alpha, View<const T> a,
                   Real<T> beta, View<T> c) {
    check(by_precision<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
        cuda.blas(math), cublas_fill(stored), cublas_operation(simplest<T>(operation)),
        narrow(c.rows), narrow(operation == Operation::none ? a.columns : a.rows), &alpha,
        for_cublas(a.data), narrow(a.ld), &beta, for_cublas(c.data), narrow(c.ld)));
  }

  /// cuBLAS works in place when its C is its B.
  static void trmm(Cuda& cuda, TriangularForm form, T alpha, View<const T> a, View<T> b) {
    const auto cublas_alpha = cublas_scalar(alpha);
    check(by_precision<T>(cublasStrmm, cublasDtrmm, cublasCtrmm, cublasZtrmm)(
        cuda.blas(math), cublas_side(form.side), cublas_fill(form.triangle),
        cublas_operation(simplest<T>(form.operation)), cublas_diagonal(form.diagonal),
        narrow(b.rows), narrow(b.columns), &cublas_alpha, for_cublas(a.data), narrow(a.ld),
        for_cublas(b.data), narrow(b.ld), for_cublas(b.data), narrow(b.ld)));
  }

  static void syrk(Cuda& cuda, Triangle stored, Operation operation, T alpha, View<const T> a,
                   T beta, View<T> c) {
    const auto cublas_alpha = cublas_scalar(alpha);
    const auto cublas_beta = cublas_scalar(beta);
    check(by_precision<T>(cublasSsyrk, cublasDsyrk, cublasCsyrk, cublasZsyrk)(
        cuda.blas(math), cublas_fill(stored), cublas_operation(operation), narrow(c.rows),
        narrow(operation == Operation::none ? a.columns : a.rows), &cublas_alpha,
        for_cublas(a.data), narrow(a.ld), &cublas_beta, for_cublas(c.data), narrow(c.ld)));
  }

  static void hemm(Cuda& cuda, SymmetricForm form, T alpha, View<const T> a, View<const T> b,
                   T beta, View<T> c) {
    const auto cublas_alpha = cublas_scalar(alpha);
    const auto cublas_beta = cublas_scalar(beta);
    const auto routine = form.mirror == Operation::adjoint
                             ? by_precision<T>(cublasSsymm, cublasDsymm, cublasChemm, cublasZhemm)
                             : by_precision<T>(cublasSsymm, cublasDsymm, cublasCsymm, cublasZsymm);
    check(routine(cuda.blas(math), cublas_side(form.side), cublas_fill(form.triangle),
                  narrow(c.rows), narrow(c.columns), &cublas_alpha, for_cublas(a.data),
                  narrow(a.ld), for_cublas(b.data), narrow(b.ld), &cublas_beta, for_cublas(c.data),
                  narrow(c.ld)));
  }

  /// B = op(A).
  static void transpose(Cuda& cuda, Operation operation, View<const T> a, View<T> b) {
    const auto one = cublas_scalar(T{1});
    const auto zero = cublas_scalar(T{0});
    check(by_precision<T>(cublasSgeam, cublasDgeam, cublasCgeam, cublasZgeam)(
        cuda.blas(math), cublas_operation(simplest<T>(operation)), CUBLAS_OP_N, narrow(b.rows),
        narrow(b.columns), &one, for_cublas(a.data), narrow(a.ld), &zero, for_cublas(b.data),
        narrow(b.ld), for_cublas(b.data), narrow(b.ld)));
  }
};

}  // namespace starling::codelets
#endif
