// ?getrf_, ?getrs_ and ?gesv_.
#pragma once

#include <algorithm>

#include "bindings/lapack/factors.hpp"

namespace starling::lapack {

inline starling_status factor_lu(Factors& factors, starling_matrix a, int* pivots, int* info,
                                 bool keep_on_gpu) {
  const starling_options options = offload_options(keep_on_gpu);
  const starling_status status = factors.starling.lu(a, &factors.handle, &options);
  if (status < 0) return status;
  *info = factors.info();
  return factors.starling.pivots(factors.handle, pivots, a.rows) < 0 ? STARLING_FAILURE : status;
}

template <class T>
struct Getrf {
  static constexpr const char* name = "getrf";

  static void run(const int* m, const int* n, T* a, const int* lda, int* pivots, int* info) {
    Routine& routine = routine_of<Getrf, T>();
    if (!routine.accepts({{1, *m >= 0}, {2, *n >= 0}, {4, *lda >= std::max(1, *m)}}, info)) return;
    if (*m == 0 || *n == 0) return Routine::skip();
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      return factor_lu(factors, starling_view(routine.type, a, *m, *n, *lda), pivots, info, false);
    };
    routine.run({STARLING_ROUTINE_LU, routine.type, *m, *n}, offload, m, n, a, lda, pivots, info);
  }
};

template <class T>
struct Getrs {
  static constexpr const char* name = "getrs";

  static void run(const char* op, const int* n, const int* columns, const T* a, const int* lda,
                  const int* pivots, T* b, const int* ldb, int* info) {
    Routine& routine = routine_of<Getrs, T>();
    if (!routine.accepts({{1, is_operation(*op)},
                          {2, *n >= 0},
                          {3, *columns >= 0},
                          {5, *lda >= std::max(1, *n)},
                          {8, *ldb >= std::max(1, *n)}},
                         info))
      return;
    if (*n == 0 || *columns == 0) return Routine::skip();
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      // LAPACK divides by a zero in U, where Starling refuses to.
      const starling_status status = starling.lu_factors(
          starling_view(routine.type, a, *n, *n, *lda), pivots, *n, &factors.handle);
      if (status != STARLING_SUCCESS) return STARLING_BAD_ARGUMENT;
      return factors.solve(*op, starling_view(routine.type, b, *n, *columns, *ldb));
    };
    routine.run({STARLING_ROUTINE_LU_SOLVE, routine.type, *n, *columns}, offload, op, n, columns, a,
                lda, pivots, b, ldb, info);
  }
};

/// With no right-hand side, the reference still factors A. OpenBLAS does not.
template <class T>
struct Gesv {
  static constexpr const char* name = "gesv";

  static void run(const int* n, const int* columns, T* a, const int* lda, int* pivots, T* b,
                  const int* ldb, int* info) {
    Routine& routine = routine_of<Gesv, T>();
    if (!routine.accepts({{1, *n >= 0},
                          {2, *columns >= 0},
                          {4, *lda >= std::max(1, *n)},
                          {7, *ldb >= std::max(1, *n)}},
                         info))
      return;
    if (*n == 0 || *columns == 0) return Getrf<T>::run(n, n, a, lda, pivots, info);
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      const starling_status status =
          factor_lu(factors, starling_view(routine.type, a, *n, *n, *lda), pivots, info, true);
      return factors.solve_after(status, starling_view(routine.type, b, *n, *columns, *ldb), [&] {
        Getrs<T>::run("N", n, columns, a, lda, pivots, b, ldb, info);
      });
    };
    routine.run({STARLING_ROUTINE_LU, routine.type, *n, *n, 0, *columns}, offload, n, columns, a,
                lda, pivots, b, ldb, info);
  }
};

}  // namespace starling::lapack
