// The system's LAPACK and BLAS, as references that share no code with the library's.
#pragma once

#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <cblas.h>
#include <lapacke.h>

#include <tuple>

#include "tests/dense.hpp"

namespace starling::tests::lapack {

template <class T, class... Routines>
auto routine(Routines... in_order_sdcz) {
  constexpr std::size_t which = (is_complex<T> ? 2 : 0) + (std::is_same_v<Real<T>, double> ? 1 : 0);
  return std::get<which>(std::tuple(in_order_sdcz...));
}

inline int size(Index count) { return static_cast<int>(count); }
inline char letter(Norm which) { return which == Norm::one ? '1' : 'I'; }

template <class T>
std::vector<int> getrf(Dense<T>& a) {
  std::vector<int> pivots(std::min(a.rows, a.columns));
  routine<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work)(
      LAPACK_COL_MAJOR, size(a.rows), size(a.columns), a.values.data(), size(a.ld), pivots.data());
  return pivots;
}

template <class T>
void getrs(Operation operation, const Dense<T>& factors, std::span<const int> pivots, Dense<T>& b) {
  routine<T>(LAPACKE_sgetrs_work, LAPACKE_dgetrs_work, LAPACKE_cgetrs_work, LAPACKE_zgetrs_work)(
      LAPACK_COL_MAJOR, "NTC"[static_cast<int>(operation)], size(b.rows), size(b.columns),
      factors.values.data(), size(factors.ld), pivots.data(), b.values.data(), size(b.ld));
}

template <class T>
int potrf(Triangle stored, Dense<T>& a) {
  return routine<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work,
                    LAPACKE_zpotrf_work)(LAPACK_COL_MAJOR, stored == Triangle::lower ? 'L' : 'U',
                                         size(a.rows), a.values.data(), size(a.ld));
}

/// Returns τ.
template <class T>
std::vector<T> geqrf(Dense<T>& a) {
  std::vector<T> tau(std::min(a.rows, a.columns));
  routine<T>(LAPACKE_sgeqrf, LAPACKE_dgeqrf, LAPACKE_cgeqrf, LAPACKE_zgeqrf)(
      LAPACK_COL_MAJOR, size(a.rows), size(a.columns), a.values.data(), size(a.ld), tau.data());
  return tau;
}

/// The first columns of Q.
template <class T>
Dense<T> ungqr(const Dense<T>& factors, std::span<const T> tau, Index columns) {
  Dense<T> q(factors.rows, columns);
  const Index count = std::min(std::ssize(tau), columns);
  for (Index j = 0; j < count; ++j) std::copy_n(&factors.values[j * factors.ld], q.rows, &q(0, j));
  routine<T>(LAPACKE_sorgqr, LAPACKE_dorgqr, LAPACKE_cungqr, LAPACKE_zungqr)(
      LAPACK_COL_MAJOR, size(q.rows), size(columns), size(count), q.values.data(), size(q.ld),
      tau.data());
  return q;
}

/// X, by ?gels or, for a matrix of lower rank, from the singular values.
template <class T>
Dense<T> least_squares(Dense<T> a, const Dense<T>& b, bool has_full_rank = true) {
  Dense<T> x(std::max(a.rows, a.columns), b.columns);
  for (Index j = 0; j < b.columns; ++j) std::copy_n(&b.values[j * b.ld], b.rows, &x(0, j));
  std::vector<Real<T>> values(x.rows);
  int rank = 0;
  has_full_rank ? routine<T>(LAPACKE_sgels, LAPACKE_dgels, LAPACKE_cgels, LAPACKE_zgels)(
                      LAPACK_COL_MAJOR, 'N', size(a.rows), size(a.columns), size(b.columns),
                      a.values.data(), size(a.ld), x.values.data(), size(x.ld))
                : routine<T>(LAPACKE_sgelss, LAPACKE_dgelss, LAPACKE_cgelss, LAPACKE_zgelss)(
                      LAPACK_COL_MAJOR, size(a.rows), size(a.columns), size(b.columns),
                      a.values.data(), size(a.ld), x.values.data(), size(x.ld), values.data(),
                      static_cast<Real<T>>(100 * epsilon<T>), &rank);
  x.rows = a.columns;
  return x;
}

template <class T>
Real<T> lange(Norm which, const Dense<T>& a) {
  return routine<T>(LAPACKE_slange, LAPACKE_dlange, LAPACKE_clange, LAPACKE_zlange)(
      LAPACK_COL_MAJOR, letter(which), size(a.rows), size(a.columns), a.values.data(), size(a.ld));
}

template <class T>
double gecon(Norm which, const Dense<T>& factors, Real<T> norm_of_a) {
  Real<T> result = -1;
  routine<T>(LAPACKE_sgecon, LAPACKE_dgecon, LAPACKE_cgecon, LAPACKE_zgecon)(
      LAPACK_COL_MAJOR, letter(which), size(factors.rows), factors.values.data(), size(factors.ld),
      norm_of_a, &result);
  return result;
}

/// op(A)·B for square matrices.
template <class T>
Dense<T> gemm(CBLAS_TRANSPOSE operation, const Dense<T>& a, const Dense<T>& b) {
  Dense<T> c(operation == CblasNoTrans ? a.rows : a.columns, b.columns);
  const auto multiply = [&](auto routine, auto one, auto zero) {
    routine(CblasColMajor, operation, CblasNoTrans, size(c.rows), size(c.columns), size(b.rows),
            one, a.values.data(), size(a.ld), b.values.data(), size(b.ld), zero, c.values.data(),
            size(c.ld));
  };
  const T one = 1;
  const T zero = 0;
  if constexpr (std::same_as<T, float>) multiply(cblas_sgemm, one, zero);
  if constexpr (std::same_as<T, double>) multiply(cblas_dgemm, one, zero);
  if constexpr (is_complex<T>) multiply(DoubleScalar<T> ? cblas_zgemm : cblas_cgemm, &one, &zero);
  return c;
}

}  // namespace starling::tests::lapack
