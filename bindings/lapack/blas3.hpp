// ?trsm_, ?trmm_, ?syrk_, ?herk_, ?symm_ and ?hemm_, and ?trtrs_.
#pragma once

#include "bindings/lapack/finite.hpp"
#include "bindings/lapack/routine.hpp"

namespace starling::lapack {

/// `Function` is a member of `Library`, and `Call` the struct that derives from this.
template <template <class, Family> class Call, auto Function, class T, Family F>
struct Triangular {
  using Int = IntOf<F>;

  static int run(const char* side, const char* triangle, const char* op, const char* diagonal,
                 const Int* m, const Int* n, const T* alpha, const T* a, const Int* lda, T* b,
                 const Int* ldb) {
    Routine& routine = routine_of<Call, T, F>();
    const auto [order, others] = is_left(*side) ? std::pair(*m, *n) : std::pair(*n, *m);
    if (const int bad = first_bad({{1, is_side(*side)},
                                   {2, is_triangle(*triangle)},
                                   {3, is_operation(*op)},
                                   {4, is_diagonal(*diagonal)},
                                   {5, *m >= 0},
                                   {6, *n >= 0},
                                   {9, holds_rows(*lda, order)},
                                   {11, holds_rows(*ldb, *m)}}))
      return bad;
    if (*m == 0 || *n == 0) return routine.skip();
    const auto offload = [&, order = order](const Library& starling) {
      return (starling.*Function)(*side, *triangle, *op, *diagonal, as_scalar(*alpha),
                                  matrix_of(a, order, order, *lda), matrix_of(b, *m, *n, *ldb),
                                  offload_options());
    };
    routine.run({STARLING_ROUTINE_TRSM, routine.type, order, others}, offload, side, triangle, op,
                diagonal, m, n, alpha, a, lda, b, ldb);
    return 0;
  }
};

template <class T, Family F>
struct Trsm : Triangular<Trsm, &Library::trsm, T, F> {
  static constexpr const char* name = "trsm";
};

template <class T, Family F>
struct Trmm : Triangular<Trmm, &Library::trmm, T, F> {
  static constexpr const char* name = "trmm";
};

/// `Factor` is the type of α and β, and `Turned` the letter that a complex A takes beside 'N'.
template <template <class, Family> class Call, auto Function, class Factor, char Turned, class T,
          Family F>
struct RankUpdate {
  using Int = IntOf<F>;

  static int run(const char* triangle, const char* op, const Int* n, const Int* k,
                 const Factor* alpha, const T* a, const Int* lda, const Factor* beta, T* c,
                 const Int* ldc) {
    Routine& routine = routine_of<Call, T, F>();
    const Int rows = is_plain(*op) ? *n : *k;
    if (const int bad =
            first_bad({{1, is_triangle(*triangle)},
                       {2, is_complex<T> ? is_either(*op, 'n', Turned) : is_operation(*op)},
                       {3, *n >= 0},
                       {4, *k >= 0},
                       {7, holds_rows(*lda, rows)},
                       {10, holds_rows(*ldc, *n)}}))
      return bad;
    if (*n == 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      const starling_status status = (starling.*Function)(
          *triangle, *op, as_scalar(*alpha), matrix_of(a, rows, is_plain(*op) ? *k : *n, *lda),
          as_scalar(*beta), matrix_of(c, *n, *n, *ldc), offload_options());
      if (*beta != Factor{0}) return status;
      // The underlying routine repeats it for the floating-point flags, as for GEMM. An infinity or
      // a NaN anywhere in C shows on its diagonal too.
      const bool is_done =
          status >= 0 && (!routine.has_underlying() || all_finite<T>({c, 1, *n, Index{*ldc} + 1}));
      return is_done ? status : STARLING_BAD_ARGUMENT;
    };
    routine.run({STARLING_ROUTINE_HERK, routine.type, *n, *k}, offload, triangle, op, n, k, alpha,
                a, lda, beta, c, ldc);
    return 0;
  }
};

template <class T, Family F>
struct Syrk : RankUpdate<Syrk, &Library::syrk, T, 't', T, F> {
  static constexpr const char* name = "syrk";
};

template <class T, Family F>
struct Herk : RankUpdate<Herk, &Library::herk, Real<T>, 'c', T, F> {
  static constexpr const char* name = "herk";
};

template <template <class, Family> class Call, auto Function, class T, Family F>
struct Symmetric {
  using Int = IntOf<F>;

  static int run(const char* side, const char* triangle, const Int* m, const Int* n, const T* alpha,
                 const T* a, const Int* lda, const T* b, const Int* ldb, const T* beta, T* c,
                 const Int* ldc) {
    Routine& routine = routine_of<Call, T, F>();
    const auto [order, others] = is_left(*side) ? std::pair(*m, *n) : std::pair(*n, *m);
    if (const int bad = first_bad({{1, is_side(*side)},
                                   {2, is_triangle(*triangle)},
                                   {3, *m >= 0},
                                   {4, *n >= 0},
                                   {7, holds_rows(*lda, order)},
                                   {9, holds_rows(*ldb, *m)},
                                   {12, holds_rows(*ldc, *m)}}))
      return bad;
    if (*m == 0 || *n == 0) return routine.skip();
    const auto offload = [&, order = order](const Library& starling) {
      return (starling.*Function)(*side, *triangle, as_scalar(*alpha),
                                  matrix_of(a, order, order, *lda), matrix_of(b, *m, *n, *ldb),
                                  as_scalar(*beta), matrix_of(c, *m, *n, *ldc), offload_options());
    };
    routine.run({STARLING_ROUTINE_HEMM, routine.type, order, others}, offload, side, triangle, m, n,
                alpha, a, lda, b, ldb, beta, c, ldc);
    return 0;
  }
};

template <class T, Family F>
struct Symm : Symmetric<Symm, &Library::symm, T, F> {
  static constexpr const char* name = "symm";
};

template <class T, Family F>
struct Hemm : Symmetric<Hemm, &Library::hemm, T, F> {
  static constexpr const char* name = "hemm";
};

/// LAPACK's `info` for a triangle: its first zero on the diagonal, counting from 1.
template <class T, class Int>
Int first_zero_on_diagonal(const T* a, Int n, Int ld) {
  for (Int i = 0; i < n; ++i) {
    if (a[i * (Index{ld} + 1)] == T{0}) return i + 1;
  }
  return 0;
}

template <class T, Family F>
struct Trtrs {
  using Int = IntOf<F>;
  static constexpr const char* name = "trtrs";

  static int run(const char* triangle, const char* op, const char* diagonal, const Int* n,
                 const Int* columns, const T* a, const Int* lda, T* b, const Int* ldb, Int* info) {
    Routine& routine = routine_of<Trtrs, T, F>();
    if (const int bad = first_bad({{1, is_triangle(*triangle)},
                                   {2, is_operation(*op)},
                                   {3, is_diagonal(*diagonal)},
                                   {4, *n >= 0},
                                   {5, *columns >= 0},
                                   {7, holds_rows(*lda, *n)},
                                   {9, holds_rows(*ldb, *n)}},
                                  info))
      return bad;
    if (is_plain(*diagonal)) *info = first_zero_on_diagonal(a, *n, *lda);
    if (*n == 0 || *columns == 0 || *info != 0) return routine.skip();
    const auto offload = [&](const Library& starling) {
      return starling.trsm('L', *triangle, *op, *diagonal, 1, matrix_of(a, *n, *n, *lda),
                           matrix_of(b, *n, *columns, *ldb), offload_options());
    };
    routine.run({STARLING_ROUTINE_TRSM, routine.type, *n, *columns}, offload, triangle, op,
                diagonal, n, columns, a, lda, b, ldb, info);
    return 0;
  }
};

}  // namespace starling::lapack
