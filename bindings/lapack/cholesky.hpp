// ?potrf_, ?potrs_ and ?posv_.
#pragma once

#include <algorithm>

#include "bindings/lapack/factors.hpp"

namespace starling::lapack {

inline bool is_triangle(char letter) { return (letter | 0x20) == 'l' || (letter | 0x20) == 'u'; }

inline starling_status factor_cholesky(Factors& factors, char triangle, starling_matrix a,
                                       int* info, bool keep_on_gpu) {
  const starling_options options = offload_options(keep_on_gpu);
  const starling_status status = factors.starling.cholesky(triangle, a, &factors.handle, &options);
  if (status >= 0) *info = factors.info();
  return status;
}

inline bool accepts_solve(const Routine& routine, char triangle, int n, int columns, int lda,
                          int ldb, int* info) {
  return routine.accepts({{1, is_triangle(triangle)},
                          {2, n >= 0},
                          {3, columns >= 0},
                          {5, lda >= std::max(1, n)},
                          {7, ldb >= std::max(1, n)}},
                         info);
}

template <class T>
struct Potrf {
  static constexpr const char* name = "potrf";

  static void run(const char* triangle, const int* n, T* a, const int* lda, int* info) {
    Routine& routine = routine_of<Potrf, T>();
    if (!routine.accepts({{1, is_triangle(*triangle)}, {2, *n >= 0}, {4, *lda >= std::max(1, *n)}},
                         info))
      return;
    if (*n == 0) return Routine::skip();
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      return factor_cholesky(factors, *triangle, starling_view(routine.type, a, *n, *n, *lda), info,
                             false);
    };
    routine.run({STARLING_ROUTINE_CHOLESKY, routine.type, *n, *n}, offload, triangle, n, a, lda,
                info);
  }
};

template <class T>
struct Potrs {
  static constexpr const char* name = "potrs";

  static void run(const char* triangle, const int* n, const int* columns, T* a, const int* lda,
                  T* b, const int* ldb, int* info) {
    Routine& routine = routine_of<Potrs, T>();
    if (!accepts_solve(routine, *triangle, *n, *columns, *lda, *ldb, info)) return;
    if (*n == 0 || *columns == 0) return Routine::skip();
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      const starling_status status = starling.cholesky_factor(
          *triangle, starling_view(routine.type, a, *n, *n, *lda), &factors.handle);
      if (status != STARLING_SUCCESS) return STARLING_BAD_ARGUMENT;
      return factors.solve('N', starling_view(routine.type, b, *n, *columns, *ldb));
    };
    routine.run({STARLING_ROUTINE_CHOLESKY_SOLVE, routine.type, *n, *columns}, offload, triangle, n,
                columns, a, lda, b, ldb, info);
  }
};

template <class T>
struct Posv {
  static constexpr const char* name = "posv";

  static void run(const char* triangle, const int* n, const int* columns, T* a, const int* lda,
                  T* b, const int* ldb, int* info) {
    Routine& routine = routine_of<Posv, T>();
    if (!accepts_solve(routine, *triangle, *n, *columns, *lda, *ldb, info)) return;
    if (*n == 0 || *columns == 0) return Potrf<T>::run(triangle, n, a, lda, info);
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      const starling_status status = factor_cholesky(
          factors, *triangle, starling_view(routine.type, a, *n, *n, *lda), info, true);
      return factors.solve_after(status, starling_view(routine.type, b, *n, *columns, *ldb), [&] {
        Potrs<T>::run(triangle, n, columns, a, lda, b, ldb, info);
      });
    };
    routine.run({STARLING_ROUTINE_CHOLESKY, routine.type, *n, *n, 0, *columns}, offload, triangle,
                n, columns, a, lda, b, ldb, info);
  }
};

}  // namespace starling::lapack
