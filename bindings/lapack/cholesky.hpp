// ?potrf_, ?potrs_ and ?posv_.
#pragma once

#include "bindings/lapack/factors.hpp"

namespace starling::lapack {

template <class Int>
starling_status factor_cholesky(Factors& factors, char triangle, starling_matrix a, Int* info,
                                bool keep_on_gpu) {
  const starling_status status =
      factors.starling.cholesky(triangle, a, &factors.handle, offload_options(keep_on_gpu));
  if (status >= 0) *info = factors.info();
  return status;
}

template <class Int>
int first_bad_in_solve(char triangle, Int n, Int columns, Int lda, Int ldb, Int* info) {
  return first_bad({{1, is_triangle(triangle)},
                    {2, n >= 0},
                    {3, columns >= 0},
                    {5, holds_rows(lda, n)},
                    {7, holds_rows(ldb, n)}},
                   info);
}

template <class T, Family F>
struct Potrf {
  using Int = IntOf<F>;
  static constexpr const char* name = "potrf";

  static int run(const char* triangle, const Int* n, T* a, const Int* lda, Int* info) {
    Routine& routine = routine_of<Potrf, T, F>();
    if (const int bad =
            first_bad({{1, is_triangle(*triangle)}, {2, *n >= 0}, {4, holds_rows(*lda, *n)}}, info))
      return bad;
    if (*n == 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      return factor_cholesky(factors, *triangle, matrix_of(a, *n, *n, *lda), info, false);
    };
    routine.run({STARLING_ROUTINE_CHOLESKY, routine.type, *n, *n}, offload, triangle, n, a, lda,
                info);
    return 0;
  }
};

template <class T, Family F>
struct Potrs {
  using Int = IntOf<F>;
  static constexpr const char* name = "potrs";

  static int run(const char* triangle, const Int* n, const Int* columns, T* a, const Int* lda, T* b,
                 const Int* ldb, Int* info) {
    Routine& routine = routine_of<Potrs, T, F>();
    if (const int bad = first_bad_in_solve(*triangle, *n, *columns, *lda, *ldb, info)) return bad;
    if (*n == 0 || *columns == 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      const starling_status status =
          starling.cholesky_factor(*triangle, matrix_of(a, *n, *n, *lda), &factors.handle);
      if (status != STARLING_SUCCESS) return STARLING_BAD_ARGUMENT;
      return factors.solve('N', matrix_of(b, *n, *columns, *ldb));
    };
    routine.run({STARLING_ROUTINE_CHOLESKY_SOLVE, routine.type, *n, *columns}, offload, triangle, n,
                columns, a, lda, b, ldb, info);
    return 0;
  }
};

template <class T, Family F>
struct Posv {
  using Int = IntOf<F>;
  static constexpr const char* name = "posv";

  static int run(const char* triangle, const Int* n, const Int* columns, T* a, const Int* lda, T* b,
                 const Int* ldb, Int* info) {
    Routine& routine = routine_of<Posv, T, F>();
    if (const int bad = first_bad_in_solve(*triangle, *n, *columns, *lda, *ldb, info)) return bad;
    if (*n == 0 || *columns == 0) return Potrf<T, F>::run(triangle, n, a, lda, info);
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      const starling_status status =
          factor_cholesky(factors, *triangle, matrix_of(a, *n, *n, *lda), info, true);
      return factors.solve_after(status, matrix_of(b, *n, *columns, *ldb), [&] {
        Potrs<T, F>::run(triangle, n, columns, a, lda, b, ldb, info);
      });
    };
    routine.run({STARLING_ROUTINE_CHOLESKY, routine.type, *n, *n, 0, *columns}, offload, triangle,
                n, columns, a, lda, b, ldb, info);
    return 0;
  }
};

}  // namespace starling::lapack
