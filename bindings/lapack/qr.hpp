// ?geqrf_, ?orgqr_ and ?ungqr_, ?ormqr_ and ?unmqr_, and ?gels_.
#pragma once

#include <limits>

#include "bindings/lapack/blas3.hpp"
#include "bindings/lapack/workspace.hpp"

namespace starling::lapack {

/// 'N', or the letter for Qᴴ.
template <class T>
bool is_unitary_operation(char op) {
  return is_either(op, 'n', is_complex<T> ? 'c' : 't');
}

template <class T, Family F>
struct Geqrf {
  using Int = IntOf<F>;
  static constexpr const char* name = "geqrf";

  static int run(const Int* m, const Int* n, T* a, const Int* lda, T* tau, T* work, const Int* size,
                 Int* info) {
    Routine& routine = routine_of<Geqrf, T, F>();
    const Workspace<T, Int> workspace{work, *size, *m > 0 ? *n : 1};
    if (const int bad = first_bad(
            {{1, *m >= 0}, {2, *n >= 0}, {4, holds_rows(*lda, *m)}, {7, workspace.is_valid()}},
            info))
      return bad;
    if (workspace.is_query()) return workspace.answer(routine, m, n, a, lda, tau, work, size, info);
    workspace.report_size();
    const Int count = std::min(*m, *n);
    if (count == 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      return starling.qr(matrix_of(a, *m, *n, *lda), matrix_of(tau, count, 1, count),
                         offload_options());
    };
    routine.run({STARLING_ROUTINE_QR, routine.type, *m, *n}, offload, m, n, a, lda, tau, work, size,
                info);
    return 0;
  }
};

template <class T, Family F>
struct Ungqr {
  using Int = IntOf<F>;
  static constexpr const char* name = is_complex<T> ? "ungqr" : "orgqr";

  static int run(const Int* m, const Int* n, const Int* k, T* a, const Int* lda, const T* tau,
                 T* work, const Int* size, Int* info) {
    Routine& routine = routine_of<Ungqr, T, F>();
    const Workspace<T, Int> workspace{work, *size, *n};
    if (const int bad = first_bad({{1, *m >= 0},
                                   {2, *n >= 0 && *n <= *m},
                                   {3, *k >= 0 && *k <= *n},
                                   {5, holds_rows(*lda, *m)},
                                   {8, workspace.is_valid()}},
                                  info))
      return bad;
    if (workspace.is_query())
      return workspace.answer(routine, m, n, k, a, lda, tau, work, size, info);
    workspace.report_size();
    if (*n == 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      const Temporary<T> q(*m, *n);
      // A is as it was, so any failure can pass through.
      if (starling.form_q(matrix_of(a, *m, *k, *lda), matrix_of(tau, *k, 1, *m), q.matrix(),
                          offload_options()) < 0)
        return STARLING_BAD_ARGUMENT;
      for (Index j = 0; j < *n; ++j) q.copy_column(j, a + j * *lda);
      return STARLING_SUCCESS;
    };
    routine.run({STARLING_ROUTINE_APPLY_Q, routine.type, *m, *n, *k}, offload, m, n, k, a, lda, tau,
                work, size, info);
    return 0;
  }
};

template <class T, Family F>
struct Unmqr {
  using Int = IntOf<F>;
  static constexpr const char* name = is_complex<T> ? "unmqr" : "ormqr";

  static int run(const char* side, const char* op, const Int* m, const Int* n, const Int* k, T* a,
                 const Int* lda, const T* tau, T* c, const Int* ldc, T* work, const Int* size,
                 Int* info) {
    Routine& routine = routine_of<Unmqr, T, F>();
    const auto [order, others] = is_left(*side) ? std::pair(*m, *n) : std::pair(*n, *m);
    const Workspace<T, Int> workspace{work, *size, others};
    if (const int bad = first_bad({{1, is_side(*side)},
                                   {2, is_unitary_operation<T>(*op)},
                                   {3, *m >= 0},
                                   {4, *n >= 0},
                                   {5, *k >= 0 && *k <= order},
                                   {7, holds_rows(*lda, order)},
                                   {10, holds_rows(*ldc, *m)},
                                   {12, workspace.is_valid()}},
                                  info))
      return bad;
    if (workspace.is_query())
      return workspace.answer(routine, side, op, m, n, k, a, lda, tau, c, ldc, work, size, info);
    workspace.report_size();
    if (*m == 0 || *n == 0 || *k == 0) return routine.skip();
    const auto offload = [&, order = order](const Library& starling) {
      return starling.apply_q(*side, *op, matrix_of(a, order, *k, *lda), matrix_of(tau, *k, 1, *k),
                              matrix_of(c, *m, *n, *ldc), offload_options());
    };
    routine.run({STARLING_ROUTINE_APPLY_Q, routine.type, order, others, *k}, offload, side, op, m,
                n, k, a, lda, tau, c, ldc, work, size, info);
    return 0;
  }
};

/// A wide A needs LQ, and data near the ends of the range needs scaling. Those calls pass through.
template <class T, Family F>
struct Gels {
  using Int = IntOf<F>;
  static constexpr const char* name = "gels";

  static int run(const char* op, const Int* m, const Int* n, const Int* columns, T* a,
                 const Int* lda, T* b, const Int* ldb, T* work, const Int* size, Int* info) {
    Routine& routine = routine_of<Gels, T, F>();
    const Index count = std::min(*m, *n);
    const Workspace<T, Int> workspace{work, *size, count + std::max<Index>(count, *columns)};
    if (const int bad = first_bad({{1, is_unitary_operation<T>(*op)},
                                   {2, *m >= 0},
                                   {3, *n >= 0},
                                   {4, *columns >= 0},
                                   {6, holds_rows(*lda, *m)},
                                   {8, holds_rows(*ldb, std::max(*m, *n))},
                                   {10, workspace.is_valid()}},
                                  info))
      return bad;
    if (workspace.is_query())
      return workspace.answer(routine, op, m, n, columns, a, lda, b, ldb, work, size, info);
    workspace.report_size();
    const auto offload = [&](const Library& starling) {
      if (*m < *n || count == 0 || *columns == 0) return STARLING_BAD_ARGUMENT;
      return solve(starling, is_plain(*op), {a, *m, *n, *lda}, {b, *m, *columns, *ldb}, info);
    };
    routine.run({STARLING_ROUTINE_QR, routine.type, *m, *n, 0, *columns}, offload, op, m, n,
                columns, a, lda, b, ldb, work, size, info);
    return 0;
  }

 private:
  static bool is_in_range(const Library& starling, starling_matrix a) {
    constexpr double least =
        std::numeric_limits<Real<T>>::min() / std::numeric_limits<Real<T>>::epsilon();
    double largest = 0;
    return starling.norm('M', a, &largest, nullptr) == STARLING_SUCCESS && largest >= least &&
           largest <= 1 / least;
  }

  /// A·X = B in least squares if `is_tall`, and otherwise Aᴴ·X = B with the least norm.
  static starling_status solve(const Library& starling, bool is_tall, View<T> a, View<T> b,
                               Int* info) {
    const Index n = a.columns;
    const starling_matrix whole_a = matrix_of(a.data, a.rows, n, a.ld);
    const starling_matrix whole_b = matrix_of(b.data, b.rows, b.columns, b.ld);
    const starling_matrix top = matrix_of(b.data, n, b.columns, b.ld);
    if (!is_in_range(starling, whole_a) || !is_in_range(starling, is_tall ? whole_b : top))
      return STARLING_BAD_ARGUMENT;
    const Temporary<T> tau(n, 1);
    if (const starling_status status = starling.qr(whole_a, tau.matrix(), offload_options());
        status < 0)
      return status;

    *info = static_cast<Int>(first_zero_on_diagonal(a.data, n, a.ld));
    if (*info != 0) return STARLING_SUCCESS;
    const auto multiply = [&](char op) {
      return starling.apply_q('L', op, whole_a, tau.matrix(), whole_b, offload_options()) >= 0;
    };
    const auto substitute = [&](char op) {
      return starling.trsm('L', 'U', op, 'N', 1, matrix_of(a.data, n, n, a.ld), top,
                           offload_options()) >= 0;
    };
    for (Index j = 0; j < b.columns && !is_tall; ++j) std::fill_n(&b(n, j), b.rows - n, T{0});
    const bool is_done =
        is_tall ? multiply('C') && substitute('N') : substitute('C') && multiply('N');
    return is_done ? STARLING_SUCCESS : STARLING_FAILURE;
  }
};

}  // namespace starling::lapack
