#include "codelets/support/blas.hpp"

#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <cblas.h>
#include <lapacke.h>

#include <sstream>

namespace starling::codelets {
namespace {

CBLAS_TRANSPOSE cblas_operation(Operation operation) {
  if (operation == Operation::none) return CblasNoTrans;
  return operation == Operation::transpose ? CblasTrans : CblasConjTrans;
}

CBLAS_UPLO cblas_part(Triangle stored) {
  return stored == Triangle::lower ? CblasLower : CblasUpper;
}

CBLAS_SIDE cblas_side(Side side) { return side == Side::left ? CblasLeft : CblasRight; }

CBLAS_DIAG cblas_diagonal(Diagonal diagonal) {
  return diagonal == Diagonal::unit ? CblasUnit : CblasNonUnit;
}

template <Scalar T>
auto cblas_scalar(const T& value) {
  if constexpr (is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

/// y = α·op(A)·x + β·y
template <Scalar T>
void call_gemv(Operation operation, T alpha, View<const T> a, const T* x, T beta, T* y) {
  by_precision<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(
      CblasColMajor, cblas_operation(operation), narrow(a.rows), narrow(a.columns),
      cblas_scalar(alpha), a.data, narrow(a.ld), x, 1, cblas_scalar(beta), y, 1);
}

/// Leaves most of the work to GEMM, which OpenBLAS runs faster than its own triangular solve.
template <Scalar T>
void trsm_by_halves(TriangularForm form, T alpha, View<const T> a, View<T> b) {
  struct Half {
    View<const T> diagonal;
    View<T> b;
  };
  const bool is_left = form.side == Side::left;
  const bool is_lower = form.triangle == Triangle::lower;
  const auto half = [&](Index first, Index size) {
    return Half{a.block(first, first, size, size),
                is_left ? b.block(first, 0, size, b.columns) : b.block(0, first, b.rows, size)};
  };
  const Index top = round_up(a.rows / 2, 16);
  const Index rest = a.rows - top;
  const View<const T> coupling = is_lower ? a.block(top, 0, rest, top) : a.block(0, top, top, rest);
  Half early = half(0, top);
  Half late = half(top, rest);
  if ((is_lower == (form.operation == Operation::none)) != is_left) std::swap(early, late);

  const Operation operation = simplest<T>(form.operation);
  Blas<T>::trsm(form, alpha, early.diagonal, early.b);
  if (is_left) {
    Blas<T>::gemm(operation, Operation::none, -1, coupling, early.b, alpha, late.b);
  } else {
    Blas<T>::gemm(Operation::none, operation, -1, early.b, coupling, alpha, late.b);
  }
  Blas<T>::trsm(form, 1, late.diagonal, late.b);
}

}  // namespace

template <Scalar T>
void Blas<T>::gemm(Operation op_a, Operation op_b, T alpha, View<const T> a, View<const T> b,
                   T beta, View<T> c) {
  const Index depth = op_a == Operation::none ? a.columns : a.rows;
  constexpr double beyond_the_cache = 1 << 20;
  if (c.columns == 1 && op_b == Operation::none && bytes_of(a) > beyond_the_cache) {
    // GEMM would pack A first.
    if (beta == T{0}) std::fill_n(c.data, c.rows, T{0});
    return call_gemv(op_a, alpha, a, b.data, beta == T{0} ? T{1} : beta, c.data);
  }
  by_precision<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasColMajor, cblas_operation(op_a), cblas_operation(op_b), narrow(c.rows),
      narrow(c.columns), narrow(depth), cblas_scalar(alpha), a.data, narrow(a.ld), b.data,
      narrow(b.ld), cblas_scalar(beta), c.data, narrow(c.ld));
}

template <Scalar T>
void Blas<T>::gemv(Operation operation, View<const T> a, const T* x, T* y) {
  // So that nothing depends on how β = 0 treats a NaN.
  std::fill_n(y, operation == Operation::none ? a.rows : a.columns, T{0});
  call_gemv(operation, T{1}, a, x, T{1}, y);
}

template <Scalar T>
void Blas<T>::subtract_product(Operation operation, View<const T> a, View<const T> b, View<T> c) {
  const T minus_one{-1};
  const T one{1};
  if (c.columns == 1) {  // GEMM would pack A first.
    call_gemv(operation, minus_one, a, b.data, one, c.data);
  } else {
    gemm(operation, Operation::none, minus_one, a, b, one, c);
  }
}

template <Scalar T>
void Blas<T>::trsm(TriangularForm form, T alpha, View<const T> a, View<T> b) {
  const CBLAS_TRANSPOSE operation = cblas_operation(simplest<T>(form.operation));
  const CBLAS_DIAG diagonal = cblas_diagonal(form.diagonal);
  if (b.columns == 1 && form.side == Side::left &&
      alpha == T{1}) {  // Reads A once, and does not pack it first.
    return by_precision<T>(cblas_strsv, cblas_dtrsv, cblas_ctrsv, cblas_ztrsv)(
        CblasColMajor, cblas_part(form.triangle), operation, diagonal, narrow(b.rows), a.data,
        narrow(a.ld), b.data, 1);
  }
  constexpr Index leaf_order = 64;
  if (std::min(b.rows, b.columns) > leaf_order && alpha != T{0})
    return trsm_by_halves(form, alpha, a, b);
  by_precision<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
      CblasColMajor, cblas_side(form.side), cblas_part(form.triangle), operation, diagonal,
      narrow(b.rows), narrow(b.columns), cblas_scalar(alpha), a.data, narrow(a.ld), b.data,
      narrow(b.ld));
}

template <Scalar T>
void Blas<T>::herk(Triangle stored, Operation operation, Real<T> alpha, View<const T> a,
                   Real<T> beta, View<T> c) {
  by_precision<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk)(
      CblasColMajor, cblas_part(stored), cblas_operation(simplest<T>(operation)), narrow(c.rows),
      narrow(operation == Operation::none ? a.columns : a.rows), alpha, a.data, narrow(a.ld), beta,
      c.data, narrow(c.ld));
}

template <Scalar T>
void Blas<T>::trmm(TriangularForm form, T alpha, View<const T> a, View<T> b) {
  by_precision<T>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm)(
      CblasColMajor, cblas_side(form.side), cblas_part(form.triangle),
      cblas_operation(simplest<T>(form.operation)), cblas_diagonal(form.diagonal), narrow(b.rows),
      narrow(b.columns), cblas_scalar(alpha), a.data, narrow(a.ld), b.data, narrow(b.ld));
}

template <Scalar T>
void Blas<T>::syrk(Triangle stored, Operation operation, T alpha, View<const T> a, T beta,
                   View<T> c) {
  by_precision<T>(cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk)(
      CblasColMajor, cblas_part(stored), cblas_operation(operation), narrow(c.rows),
      narrow(operation == Operation::none ? a.columns : a.rows), cblas_scalar(alpha), a.data,
      narrow(a.ld), cblas_scalar(beta), c.data, narrow(c.ld));
}

template <Scalar T>
void Blas<T>::hemm(SymmetricForm form, T alpha, View<const T> a, View<const T> b, T beta,
                   View<T> c) {
  const auto routine = form.mirror == Operation::adjoint
                           ? by_precision<T>(cblas_ssymm, cblas_dsymm, cblas_chemm, cblas_zhemm)
                           : by_precision<T>(cblas_ssymm, cblas_dsymm, cblas_csymm, cblas_zsymm);
  routine(CblasColMajor, cblas_side(form.side), cblas_part(form.triangle), narrow(c.rows),
          narrow(c.columns), cblas_scalar(alpha), a.data, narrow(a.ld), b.data, narrow(b.ld),
          cblas_scalar(beta), c.data, narrow(c.ld));
}

template <Scalar T>
void Blas<T>::geqrt(View<T> a, View<T> t) {
  by_precision<T>(LAPACKE_sgeqrt3_work, LAPACKE_dgeqrt3_work, LAPACKE_cgeqrt3_work,
                  LAPACKE_zgeqrt3_work)(LAPACK_COL_MAJOR, narrow(a.rows), narrow(a.columns), a.data,
                                        narrow(a.ld), t.data, narrow(t.ld));
}

template <Scalar T>
std::vector<int> Blas<T>::geqp3(View<T> a, T* tau) {
  const int n = narrow(a.rows);
  std::vector<int> order(n);
  std::vector<T> work(64 * (a.rows + 1));
  const auto factor = [&](auto... real_work) {
    by_precision<T>(LAPACKE_sgeqp3_work, LAPACKE_dgeqp3_work, LAPACKE_cgeqp3_work,
                    LAPACKE_zgeqp3_work)(LAPACK_COL_MAJOR, n, n, a.data, narrow(a.ld), order.data(),
                                         tau, work.data(), narrow(std::ssize(work)), real_work...);
  };
  if constexpr (is_complex<T>) {
    factor(std::vector<Real<T>>(2 * a.rows).data());
  } else {
    factor();
  }
  for (int& column : order) --column;
  return order;
}

template <Scalar T>
int Blas<T>::potrf(Triangle stored, View<T> a) {
  return by_precision<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work,
                         LAPACKE_zpotrf_work)(LAPACK_COL_MAJOR,
                                              stored == Triangle::lower ? 'L' : 'U', narrow(a.rows),
                                              a.data, narrow(a.ld));
}

STARLING_INSTANTIATE(struct Blas)

LibraryInfo blas_library() {
  std::string name;
  std::string version;
  std::istringstream(openblas_get_config()) >> name >> version;
  return {"OpenBLAS", version + ", " + openblas_get_corename() + " kernels"};
}

}  // namespace starling::codelets
