// ?potrf_, ?potrs_ and ?posv_.
#include <algorithm>

#include "bindings/lapack/factors.hpp"

namespace starling::lapack {
namespace {

template <class T>
using Potrf = void(const char*, const int*, T*, const int*, int*, std::size_t);
/// ?potrs and ?posv.
template <class T>
using PositiveSolver = void(const char*, const int*, const int*, T*, const int*, T*, const int*,
                            int*, std::size_t);

bool is_triangle(char letter) { return (letter | 0x20) == 'l' || (letter | 0x20) == 'u'; }

starling_status factor_cholesky(Factors& factors, char triangle, starling_matrix a, int* info,
                                bool keep_on_gpu) {
  const starling_options options = offload_options(keep_on_gpu);
  const starling_status status = factors.starling.cholesky(triangle, a, &factors.handle, &options);
  if (status >= 0) *info = factors.info();
  return status;
}

template <class T>
int potrf(Routine<Potrf<T>>& routine, char triangle, int n, T* a, int lda) {
  if (const int bad =
          first_bad({{1, is_triangle(triangle)}, {2, n >= 0}, {4, lda >= std::max(1, n)}})) {
    return routine.refuse(bad);
  }
  int info = 0;
  if (n == 0) return routine.skip(), info;
  routine.run(
      {STARLING_ROUTINE_CHOLESKY, routine.type, n, n},
      [&](const Library& starling) {
        Factors factors{starling};
        return factor_cholesky(factors, triangle, starling_view(routine.type, a, n, n, lda), &info,
                               false);
      },
      [&](auto* underlying) { underlying(&triangle, &n, a, &lda, &info, 1); });
  return info;
}

int bad_solver_argument(char triangle, int n, int columns, int lda, int ldb) {
  return first_bad({{1, is_triangle(triangle)},
                    {2, n >= 0},
                    {3, columns >= 0},
                    {5, lda >= std::max(1, n)},
                    {7, ldb >= std::max(1, n)}});
}

template <class T>
int potrs(Routine<PositiveSolver<T>>& routine, char triangle, int n, int columns, T* a, int lda,
          T* b, int ldb) {
  if (const int bad = bad_solver_argument(triangle, n, columns, lda, ldb))
    return routine.refuse(bad);
  int info = 0;
  if (n == 0 || columns == 0) return routine.skip(), info;
  routine.run(
      {STARLING_ROUTINE_CHOLESKY_SOLVE, routine.type, n, columns},
      [&](const Library& starling) {
        Factors factors{starling};
        const starling_status status = starling.cholesky_factor(
            triangle, starling_view(routine.type, a, n, n, lda), &factors.handle);
        if (status != STARLING_SUCCESS) return STARLING_BAD_ARGUMENT;
        return factors.solve('N', starling_view(routine.type, b, n, columns, ldb));
      },
      [&](auto* underlying) { underlying(&triangle, &n, &columns, a, &lda, b, &ldb, &info, 1); });
  return info;
}

template <class T>
int posv(Routine<PositiveSolver<T>>& routine, Routine<Potrf<T>>& factoring,
         Routine<PositiveSolver<T>>& solving, char triangle, int n, int columns, T* a, int lda,
         T* b, int ldb) {
  if (const int bad = bad_solver_argument(triangle, n, columns, lda, ldb))
    return routine.refuse(bad);
  if (n == 0 || columns == 0) return potrf(factoring, triangle, n, a, lda);
  int info = 0;
  routine.run(
      {STARLING_ROUTINE_CHOLESKY, routine.type, n, n, 0, columns},
      [&](const Library& starling) {
        Factors factors{starling};
        const starling_status status = factor_cholesky(
            factors, triangle, starling_view(routine.type, a, n, n, lda), &info, true);
        return factors.solve_after(status, starling_view(routine.type, b, n, columns, ldb),
                                   [&] { potrs(solving, triangle, n, columns, a, lda, b, ldb); });
      },
      [&](auto* underlying) { underlying(&triangle, &n, &columns, a, &lda, b, &ldb, &info, 1); });
  return info;
}

#define DEFINE(x, X, T, type)                                                 \
  Routine<Potrf<T>>& x##potrf() {                                             \
    static Routine<Potrf<T>> routine(#x "potrf_", #X "POTRF", type);          \
    return routine;                                                           \
  }                                                                           \
  Routine<PositiveSolver<T>>& x##potrs() {                                    \
    static Routine<PositiveSolver<T>> routine(#x "potrs_", #X "POTRS", type); \
    return routine;                                                           \
  }
STARLING_FOR_EACH_PRECISION(DEFINE)
#undef DEFINE

}  // namespace

#define DEFINE(x, X, T, type)                                                                      \
  extern "C" STARLING_API void x##potrf_(const char* triangle, const int* n, T* a, const int* lda, \
                                         int* info) {                                              \
    if (x##potrf().passes_ilp64(triangle, n, a, lda, info, 1U)) return;                            \
    *info = potrf(x##potrf(), *triangle, *n, a, *lda);                                             \
  }                                                                                                \
  extern "C" STARLING_API void x##potrs_(const char* triangle, const int* n, const int* columns,   \
                                         T* a, const int* lda, T* b, const int* ldb, int* info) {  \
    if (x##potrs().passes_ilp64(triangle, n, columns, a, lda, b, ldb, info, 1U)) return;           \
    *info = potrs<T>(x##potrs(), *triangle, *n, *columns, a, *lda, b, *ldb);                       \
  }                                                                                                \
  extern "C" STARLING_API void x##posv_(const char* triangle, const int* n, const int* columns,    \
                                        T* a, const int* lda, T* b, const int* ldb, int* info) {   \
    static Routine<PositiveSolver<T>> routine(#x "posv_", #X "POSV ", type);                       \
    if (routine.passes_ilp64(triangle, n, columns, a, lda, b, ldb, info, 1U)) return;              \
    *info = posv<T>(routine, x##potrf(), x##potrs(), *triangle, *n, *columns, a, *lda, b, *ldb);   \
  }
STARLING_FOR_EACH_PRECISION(DEFINE)
#undef DEFINE

}  // namespace starling::lapack
