// ?getrf_, ?getrs_ and ?gesv_.
#include <algorithm>
#include <memory>

#include "bindings/lapack/factors.hpp"

namespace starling::lapack {
namespace {

template <class T>
using Getrf = void(const int*, const int*, T*, const int*, int*, int*);
template <class T>
using Getrs = void(const char*, const int*, const int*, const T*, const int*, const int*, T*,
                   const int*, int*, std::size_t);
template <class T>
using Gesv = void(const int*, const int*, T*, const int*, int*, T*, const int*, int*);

starling_status factor_lu(Factors& factors, starling_matrix a, int* pivots, int* info,
                          bool keep_on_gpu) {
  const starling_options options = offload_options(keep_on_gpu);
  const starling_status status = factors.starling.lu(a, &factors.handle, &options);
  if (status < 0) return status;
  *info = factors.info();
  return factors.starling.pivots(factors.handle, pivots, a.rows) < 0 ? STARLING_FAILURE : status;
}

template <class T>
int getrf(Routine<Getrf<T>>& routine, int m, int n, T* a, int lda, int* pivots) {
  if (const int bad = first_bad({{1, m >= 0}, {2, n >= 0}, {4, lda >= std::max(1, m)}})) {
    return routine.refuse(bad);
  }
  int info = 0;
  if (m == 0 || n == 0) return routine.skip(), info;
  routine.run(
      {STARLING_ROUTINE_LU, routine.type, m, n},
      [&](const Library& starling) {
        Factors factors{starling};
        return factor_lu(factors, starling_view(routine.type, a, m, n, lda), pivots, &info, false);
      },
      [&](auto* underlying) { underlying(&m, &n, a, &lda, pivots, &info); });
  return info;
}

template <class T>
int getrs(Routine<Getrs<T>>& routine, char op, int n, int columns, const T* a, int lda,
          const int* pivots, T* b, int ldb) {
  if (const int bad = first_bad({{1, is_operation(op)},
                                 {2, n >= 0},
                                 {3, columns >= 0},
                                 {5, lda >= std::max(1, n)},
                                 {8, ldb >= std::max(1, n)}})) {
    return routine.refuse(bad);
  }
  int info = 0;
  if (n == 0 || columns == 0) return routine.skip(), info;
  routine.run(
      {STARLING_ROUTINE_LU_SOLVE, routine.type, n, columns},
      [&](const Library& starling) {
        Factors factors{starling};
        // LAPACK divides by a zero in U, where Starling refuses to.
        const starling_status status = starling.lu_factors(
            starling_view(routine.type, a, n, n, lda), pivots, n, &factors.handle);
        if (status != STARLING_SUCCESS) return STARLING_BAD_ARGUMENT;
        return factors.solve(op, starling_view(routine.type, b, n, columns, ldb));
      },
      [&](auto* underlying) { underlying(&op, &n, &columns, a, &lda, pivots, b, &ldb, &info, 1); });
  return info;
}

/// With no right-hand side, the reference still factors A. OpenBLAS does not.
template <class T>
int gesv(Routine<Gesv<T>>& routine, Routine<Getrf<T>>& factoring, Routine<Getrs<T>>& solving, int n,
         int columns, T* a, int lda, int* pivots, T* b, int ldb) {
  if (const int bad = first_bad({{1, n >= 0},
                                 {2, columns >= 0},
                                 {4, lda >= std::max(1, n)},
                                 {7, ldb >= std::max(1, n)}})) {
    return routine.refuse(bad);
  }
  if (n == 0 || columns == 0) return getrf(factoring, n, n, a, lda, pivots);
  int info = 0;
  routine.run(
      {STARLING_ROUTINE_LU, routine.type, n, n, 0, columns},
      [&](const Library& starling) {
        Factors factors{starling};
        const starling_status status =
            factor_lu(factors, starling_view(routine.type, a, n, n, lda), pivots, &info, true);
        return factors.solve_after(status, starling_view(routine.type, b, n, columns, ldb), [&] {
          getrs(solving, 'N', n, columns, a, lda, pivots, b, ldb);
        });
      },
      [&](auto* underlying) { underlying(&n, &columns, a, &lda, pivots, b, &ldb, &info); });
  return info;
}

#define DEFINE(x, X, T, type)                                        \
  Routine<Getrf<T>>& x##getrf() {                                    \
    static Routine<Getrf<T>> routine(#x "getrf_", #X "GETRF", type); \
    return routine;                                                  \
  }                                                                  \
  Routine<Getrs<T>>& x##getrs() {                                    \
    static Routine<Getrs<T>> routine(#x "getrs_", #X "GETRS", type); \
    return routine;                                                  \
  }
STARLING_FOR_EACH_PRECISION(DEFINE)
#undef DEFINE

}  // namespace

#define DEFINE(x, X, T, type)                                                                   \
  extern "C" STARLING_API void x##getrf_(const int* m, const int* n, T* a, const int* lda,      \
                                         int* pivots, int* info) {                              \
    if (x##getrf().passes_ilp64(m, n, a, lda, pivots, info)) return;                            \
    *info = getrf(x##getrf(), *m, *n, a, *lda, pivots);                                         \
  }                                                                                             \
  extern "C" STARLING_API void x##getrs_(const char* op, const int* n, const int* columns,      \
                                         const T* a, const int* lda, const int* pivots, T* b,   \
                                         const int* ldb, int* info) {                           \
    if (x##getrs().passes_ilp64(op, n, columns, a, lda, pivots, b, ldb, info, 1U)) return;      \
    *info = getrs(x##getrs(), *op, *n, *columns, a, *lda, pivots, b, *ldb);                     \
  }                                                                                             \
  extern "C" STARLING_API void x##gesv_(const int* n, const int* columns, T* a, const int* lda, \
                                        int* pivots, T* b, const int* ldb, int* info) {         \
    static Routine<Gesv<T>> routine(#x "gesv_", #X "GESV ", type);                              \
    if (routine.passes_ilp64(n, columns, a, lda, pivots, b, ldb, info)) return;                 \
    *info = gesv(routine, x##getrf(), x##getrs(), *n, *columns, a, *lda, pivots, b, *ldb);      \
  }
STARLING_FOR_EACH_PRECISION(DEFINE)
#undef DEFINE

}  // namespace starling::lapack
