// The routines that the drop-in exports. To add one, give it a struct and a row in the table.
#include "bindings/lapack/cblas.hpp"
#include "bindings/lapack/cholesky.hpp"
#include "bindings/lapack/inverse.hpp"
#include "bindings/lapack/lu.hpp"
#include "bindings/lapack/qr.hpp"

namespace starling::lapack {
namespace {

template <template <class, Family> class Call, class T, Family F, class... Arguments>
void enter(Arguments... arguments) {
  Routine& routine = routine_of<Call, T, F>();
  if (routine.has_ilp64()) return routine.pass_unread(arguments...);
  if (const int position = Call<T, F>::run(arguments...)) routine.refuse(position, arguments...);
}

using Letter = const char*;

}  // namespace

#define EXPORT(symbol, Call, T, F, parameters, ...) \
  extern "C" STARLING_API void symbol parameters { enter<Call, T, Family::F>(__VA_ARGS__); }

#define EXPORT_CBLAS(p, name, s, Call, T, F, form, parameters, ...)           \
  extern "C" STARLING_API void p##name##s parameters {                        \
    if (Cblas<Call, T, Family::F>(#name, layout).form(__VA_ARGS__)) return;   \
    static void* const underlying = find_underlying(#p #name #s);             \
    if (underlying == nullptr) return report_bad_cblas_argument(#name, 0);    \
    reinterpret_cast<decltype(&p##name##s)>(underlying)(layout, __VA_ARGS__); \
  }

// `p` and `s` are the family's prefix and suffix, and `x` is the precision's letter.
// clang-format off
#define TRIANGULAR(p, s, F, name, Call, T) \
  EXPORT(p##name##_##s, Call, T, F, \
         (Letter side, Letter triangle, Letter op, Letter diagonal, In m, In n, const T* alpha, \
          const T* a, In lda, T* b, In ldb), \
         side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb) \
  EXPORT_CBLAS(p, cblas_##name, s, Call, T, F, triangular, \
         (int layout, int side, int triangle, int op, int diagonal, Either m, Either n, \
          CblasScalar<T> alpha, const T* a, Either lda, T* b, Either ldb), \
         side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb)

#define RANK_UPDATE(p, s, F, name, Call, T, Factor) \
  EXPORT(p##name##_##s, Call, T, F, \
         (Letter triangle, Letter op, In n, In k, const Factor* alpha, const T* a, In lda, \
          const Factor* beta, T* c, In ldc), \
         triangle, op, n, k, alpha, a, lda, beta, c, ldc) \
  EXPORT_CBLAS(p, cblas_##name, s, Call, T, F, rank_update, \
         (int layout, int triangle, int op, Either n, Either k, CblasScalar<Factor> alpha, \
          const T* a, Either lda, CblasScalar<Factor> beta, T* c, Either ldc), \
         triangle, op, n, k, alpha, a, lda, beta, c, ldc)

#define SYMMETRIC(p, s, F, name, Call, T) \
  EXPORT(p##name##_##s, Call, T, F, \
         (Letter side, Letter triangle, In m, In n, const T* alpha, const T* a, In lda, \
          const T* b, In ldb, const T* beta, T* c, In ldc), \
         side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc) \
  EXPORT_CBLAS(p, cblas_##name, s, Call, T, F, symmetric, \
         (int layout, int side, int triangle, Either m, Either n, CblasScalar<T> alpha, \
          const T* a, Either lda, const T* b, Either ldb, CblasScalar<T> beta, T* c, Either ldc), \
         side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc)

// Forming Q and multiplying by it have other names for real matrices than for complex ones.
#define ROUTINES(p, s, F, x, form_q, apply_q, T) \
  EXPORT(p##x##gemm_##s, Gemm, T, F, \
         (Letter op_a, Letter op_b, In m, In n, In k, const T* alpha, const T* a, In lda, \
          const T* b, In ldb, const T* beta, T* c, In ldc), \
         op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) \
  EXPORT_CBLAS(p, cblas_##x##gemm, s, Gemm, T, F, gemm, \
         (int layout, int op_a, int op_b, Either m, Either n, Either k, CblasScalar<T> alpha, \
          const T* a, Either lda, const T* b, Either ldb, CblasScalar<T> beta, T* c, Either ldc), \
         op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) \
  TRIANGULAR(p, s, F, x##trsm, Trsm, T) \
  TRIANGULAR(p, s, F, x##trmm, Trmm, T) \
  RANK_UPDATE(p, s, F, x##syrk, Syrk, T, T) \
  SYMMETRIC(p, s, F, x##symm, Symm, T) \
  EXPORT(p##x##trtrs_##s, Trtrs, T, F, \
         (Letter triangle, Letter op, Letter diagonal, In n, In columns, const T* a, In lda, T* b, \
          In ldb, Out info), \
         triangle, op, diagonal, n, columns, a, lda, b, ldb, info) \
  EXPORT(p##x##getrf_##s, Getrf, T, F, \
         (In m, In n, T* a, In lda, Out pivots, Out info), \
         m, n, a, lda, pivots, info) \
  EXPORT(p##x##getrs_##s, Getrs, T, F, \
         (Letter op, In n, In columns, const T* a, In lda, In pivots, T* b, In ldb, Out info), \
         op, n, columns, a, lda, pivots, b, ldb, info) \
  EXPORT(p##x##gesv_##s, Gesv, T, F, \
         (In n, In columns, T* a, In lda, Out pivots, T* b, In ldb, Out info), \
         n, columns, a, lda, pivots, b, ldb, info) \
  EXPORT(p##x##getri_##s, Getri, T, F, \
         (In n, T* a, In lda, In pivots, T* work, In size, Out info), \
         n, a, lda, pivots, work, size, info) \
  EXPORT(p##x##potrf_##s, Potrf, T, F, \
         (Letter triangle, In n, T* a, In lda, Out info), \
         triangle, n, a, lda, info) \
  EXPORT(p##x##potrs_##s, Potrs, T, F, \
         (Letter triangle, In n, In columns, T* a, In lda, T* b, In ldb, Out info), \
         triangle, n, columns, a, lda, b, ldb, info) \
  EXPORT(p##x##posv_##s, Posv, T, F, \
         (Letter triangle, In n, In columns, T* a, In lda, T* b, In ldb, Out info), \
         triangle, n, columns, a, lda, b, ldb, info) \
  EXPORT(p##x##potri_##s, Potri, T, F, \
         (Letter triangle, In n, T* a, In lda, Out info), \
         triangle, n, a, lda, info) \
  EXPORT(p##x##geqrf_##s, Geqrf, T, F, \
         (In m, In n, T* a, In lda, T* tau, T* work, In size, Out info), \
         m, n, a, lda, tau, work, size, info) \
  EXPORT(p##x##form_q##_##s, Ungqr, T, F, \
         (In m, In n, In k, T* a, In lda, const T* tau, T* work, In size, Out info), \
         m, n, k, a, lda, tau, work, size, info) \
  EXPORT(p##x##apply_q##_##s, Unmqr, T, F, \
         (Letter side, Letter op, In m, In n, In k, T* a, In lda, const T* tau, T* c, In ldc, \
          T* work, In size, Out info), \
         side, op, m, n, k, a, lda, tau, c, ldc, work, size, info) \
  EXPORT(p##x##gels_##s, Gels, T, F, \
         (Letter op, In m, In n, In columns, T* a, In lda, T* b, In ldb, T* work, In size, \
          Out info), \
         op, m, n, columns, a, lda, b, ldb, work, size, info)

#define COMPLEX_ROUTINES(p, s, F, x, R) \
  ROUTINES(p, s, F, x, ungqr, unmqr, std::complex<R>) \
  RANK_UPDATE(p, s, F, x##herk, Herk, std::complex<R>, R) \
  SYMMETRIC(p, s, F, x##hemm, Hemm, std::complex<R>)
// clang-format on

#define FAMILY(F, prefix, suffix)                        \
  namespace F##_names {                                  \
    using In = const IntOf<Family::F>*;                  \
    using Out = IntOf<Family::F>*;                       \
    ROUTINES(prefix, suffix, F, s, orgqr, ormqr, float)  \
    ROUTINES(prefix, suffix, F, d, orgqr, ormqr, double) \
    COMPLEX_ROUTINES(prefix, suffix, F, c, float)        \
    COMPLEX_ROUTINES(prefix, suffix, F, z, double)       \
  }

FAMILY(plain, , )
FAMILY(plain_64, , 64_)
FAMILY(scipy, scipy_, )
FAMILY(scipy_64, scipy_, 64_)

}  // namespace starling::lapack
