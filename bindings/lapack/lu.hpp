// ?getrf_, ?getrs_ and ?gesv_.
#pragma once

#include <algorithm>
#include <vector>

#include "bindings/lapack/factors.hpp"

namespace starling::lapack {

template <class Int>
starling_status factor_lu(Factors& factors, starling_matrix a, Int* pivots, Int* info,
                          bool keep_on_gpu) {
  const starling_status status =
      factors.starling.lu(a, &factors.handle, offload_options(keep_on_gpu));
  if (status < 0) return status;
  *info = factors.info();
  std::vector<std::int32_t> narrow(std::min(a.rows, a.columns));
  if (factors.starling.pivots(factors.handle, narrow.data(), std::ssize(narrow)) < 0)
    return STARLING_FAILURE;
  std::ranges::copy(narrow, pivots);
  return status;
}

template <class T, Family F>
struct Getrf {
  using Int = IntOf<F>;
  static constexpr const char* name = "getrf";

  static int run(const Int* m, const Int* n, T* a, const Int* lda, Int* pivots, Int* info) {
    Routine& routine = routine_of<Getrf, T, F>();
    if (const int bad = first_bad({{1, *m >= 0}, {2, *n >= 0}, {4, holds_rows(*lda, *m)}}, info))
      return bad;
    if (*m == 0 || *n == 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      return factor_lu(factors, matrix_of(a, *m, *n, *lda), pivots, info, false);
    };
    routine.run({STARLING_ROUTINE_LU, routine.type, *m, *n}, offload, m, n, a, lda, pivots, info);
    return 0;
  }
};

template <class T, Family F>
struct Getrs {
  using Int = IntOf<F>;
  static constexpr const char* name = "getrs";

  static int run(const char* op, const Int* n, const Int* columns, const T* a, const Int* lda,
                 const Int* pivots, T* b, const Int* ldb, Int* info) {
    Routine& routine = routine_of<Getrs, T, F>();
    if (const int bad = first_bad({{1, is_operation(*op)},
                                   {2, *n >= 0},
                                   {3, *columns >= 0},
                                   {5, holds_rows(*lda, *n)},
                                   {8, holds_rows(*ldb, *n)}},
                                  info))
      return bad;
    if (*n == 0 || *columns == 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      std::vector<std::int32_t> narrow(*n);  // Starling refuses a 0.
      std::transform(pivots, pivots + *n, narrow.begin(), [&](Int row) {
        return static_cast<std::int32_t>(row >= 1 && row <= *n ? row : 0);
      });
      // LAPACK divides by a zero in U, where Starling refuses to.
      const starling_status status =
          starling.lu_factors(matrix_of(a, *n, *n, *lda), narrow.data(), *n, &factors.handle);
      if (status != STARLING_SUCCESS) return STARLING_BAD_ARGUMENT;
      return factors.solve(*op, matrix_of(b, *n, *columns, *ldb));
    };
    routine.run({STARLING_ROUTINE_LU_SOLVE, routine.type, *n, *columns}, offload, op, n, columns, a,
                lda, pivots, b, ldb, info);
    return 0;
  }
};

/// With no right-hand side, the reference still factors A. OpenBLAS does not.
template <class T, Family F>
struct Gesv {
  using Int = IntOf<F>;
  static constexpr const char* name = "gesv";

  static int run(const Int* n, const Int* columns, T* a, const Int* lda, Int* pivots, T* b,
                 const Int* ldb, Int* info) {
    Routine& routine = routine_of<Gesv, T, F>();
    if (const int bad = first_bad({{1, *n >= 0},
                                   {2, *columns >= 0},
                                   {4, holds_rows(*lda, *n)},
                                   {7, holds_rows(*ldb, *n)}},
                                  info))
      return bad;
    if (*n == 0 || *columns == 0) return Getrf<T, F>::run(n, n, a, lda, pivots, info);
    const auto offload = [&](const Library& starling) {
      Factors factors{starling};
      const starling_status status =
          factor_lu(factors, matrix_of(a, *n, *n, *lda), pivots, info, true);
      return factors.solve_after(status, matrix_of(b, *n, *columns, *ldb), [&] {
        Getrs<T, F>::run("N", n, columns, a, lda, pivots, b, ldb, info);
      });
    };
    routine.run({STARLING_ROUTINE_LU, routine.type, *n, *n, 0, *columns}, offload, n, columns, a,
                lda, pivots, b, ldb, info);
    return 0;
  }
};

}  // namespace starling::lapack
