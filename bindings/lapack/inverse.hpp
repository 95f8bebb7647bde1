// ?getri_ and ?potri_. Each makes the inverse apart from A, so any failure can pass through.
#pragma once

#include <numeric>
#include <vector>

#include "bindings/lapack/blas3.hpp"
#include "bindings/lapack/factors.hpp"
#include "bindings/lapack/workspace.hpp"

namespace starling::lapack {

template <class T, Family F>
struct Getri {
  using Int = IntOf<F>;
  static constexpr const char* name = "getri";

  static int run(const Int* n, T* a, const Int* lda, const Int* pivots, T* work, const Int* size,
                 Int* info) {
    Routine& routine = routine_of<Getri, T, F>();
    const Workspace<T, Int> workspace{work, *size, *n};
    if (const int bad =
            first_bad({{1, *n >= 0}, {3, holds_rows(*lda, *n)}, {6, workspace.is_valid()}}, info))
      return bad;
    if (workspace.is_query()) return workspace.answer(routine, n, a, lda, pivots, work, size, info);
    workspace.report_size();
    *info = first_zero_on_diagonal(a, *n, *lda);
    if (*n == 0 || *info != 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      return invert(starling, {a, *n, *n, *lda}, pivots) ? STARLING_SUCCESS : STARLING_BAD_ARGUMENT;
    };
    routine.run({STARLING_ROUTINE_LU_SOLVE, routine.type, *n, *n}, offload, n, a, lda, pivots, work,
                size, info);
    return 0;
  }

 private:
  // X·L·U = I, since LAPACK promises that X·A − I is small, and not A·X − I.
  static bool invert(const Library& starling, View<T> a, const Int* pivots) {
    const Index n = a.rows;
    const Temporary<T> x(n, n);
    if (x.data == nullptr ||
        std::any_of(pivots, pivots + n, [&](Int row) { return row < 1 || row > n; }))
      return false;
    for (Index i = 0; i < n; ++i) x(i, i) = 1;
    const starling_matrix factors = matrix_of(a.data, n, n, a.ld);
    if (starling.trsm('R', 'U', 'N', 'N', 1, factors, x.matrix(), offload_options()) < 0 ||
        starling.trsm('R', 'L', 'N', 'U', 1, factors, x.matrix(), offload_options()) < 0)
      return false;
    std::vector<Index> order(n);
    std::iota(order.begin(), order.end(), 0);
    for (Index i = 0; i < n; ++i) std::swap(order[i], order[pivots[i] - 1]);
    for (Index j = 0; j < n; ++j) x.copy_column(j, &a(0, order[j]));
    return true;
  }
};

template <class T, Family F>
struct Potri {
  using Int = IntOf<F>;
  static constexpr const char* name = "potri";

  static int run(const char* triangle, const Int* n, T* a, const Int* lda, Int* info) {
    Routine& routine = routine_of<Potri, T, F>();
    if (const int bad =
            first_bad({{1, is_triangle(*triangle)}, {2, *n >= 0}, {4, holds_rows(*lda, *n)}}, info))
      return bad;
    *info = first_zero_on_diagonal(a, *n, *lda);
    if (*n == 0 || *info != 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      const Temporary<T> inverse(*n, *n);
      Factors factors{starling};
      if (starling.cholesky_factor(*triangle, matrix_of(a, *n, *n, *lda), &factors.handle) !=
              STARLING_SUCCESS ||
          starling.invert(factors.handle, inverse.matrix(), offload_options()) < 0)
        return STARLING_BAD_ARGUMENT;
      for (Index j = 0; j < *n; ++j) {
        inverse(j, j) = std::real(inverse(j, j));
        const auto [first, end] = (*triangle | 0x20) == 'l' ? std::pair<Index, Index>(j, *n)
                                                            : std::pair<Index, Index>(0, j + 1);
        std::copy_n(&inverse(first, j), end - first, a + first + j * *lda);
      }
      return STARLING_SUCCESS;
    };
    routine.run({STARLING_ROUTINE_CHOLESKY_SOLVE, routine.type, *n, *n}, offload, triangle, n, a,
                lda, info);
    return 0;
  }
};

}  // namespace starling::lapack
