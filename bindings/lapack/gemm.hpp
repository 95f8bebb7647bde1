// ?gemm_ and cblas_?gemm.
#pragma once

#include <algorithm>
#include <vector>

#include "bindings/lapack/finite.hpp"
#include "bindings/lapack/routine.hpp"

namespace starling::lapack {

template <class T, Family F>
struct Gemm {
  using Int = IntOf<F>;
  static constexpr const char* name = "gemm";

  char op_a, op_b;
  Int m, n, k;
  T alpha;
  const T* a;
  Int lda;
  const T* b;
  Int ldb;
  T beta;
  T* c;
  Int ldc;

  static int run(const char* op_a, const char* op_b, const Int* m, const Int* n, const Int* k,
                 const T* alpha, const T* a, const Int* lda, const T* b, const Int* ldb,
                 const T* beta, T* c, const Int* ldc) {
    return Gemm{*op_a, *op_b, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc}.run();
  }

  [[nodiscard]] int bad_argument() const {
    return first_bad({{1, is_operation(op_a)},
                      {2, is_operation(op_b)},
                      {3, m >= 0},
                      {4, n >= 0},
                      {5, k >= 0},
                      {8, holds_rows(lda, is_plain(op_a) ? m : k)},
                      {10, holds_rows(ldb, is_plain(op_b) ? k : n)},
                      {13, holds_rows(ldc, m)}});
  }

  /// OpenBLAS can conjugate without transposing, and lets a matrix with no rows have an ld of 0.
  [[nodiscard]] bool is_extension() const {
    const auto conjugates = [](char op) { return op == 'R' || op == 'r'; };
    return conjugates(op_a) || conjugates(op_b) ||
           (std::min({m, n, k}) == 0 && std::min({lda, ldb, ldc}) == 0);
  }

  /// C's old values are gone, so the product alone goes to scratch, for the columns at fault.
  void repeat_for_flags(const Routine& routine) const {
    constexpr int widest = 64;
    const T zero = 0;
    std::vector<T> scratch(Index{m} * widest);
    for (Index j = 0; j < n; j += widest) {
      const auto width = static_cast<Int>(std::min<Index>(widest, n - j));
      if (all_finite<T>({c + j * ldc, m, width, ldc})) continue;
      routine.pass(&op_a, &op_b, &m, &width, &k, &alpha, a, &lda,
                   b + j * (is_plain(op_b) ? ldb : 1), &ldb, &zero, scratch.data(), &m);
    }
  }

  [[nodiscard]] int run() const {
    Routine& routine = routine_of<Gemm, T, F>();
    if (const int position = bad_argument()) {
      if (!is_extension() || !routine.has_underlying()) return position;
      routine.pass(&op_a, &op_b, &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc);
      return routine.skip();
    }
    if (m == 0 || n == 0) return routine.skip();
    const auto stored = [&](char op, const T* data, Int rows, Int columns, Int ld) {
      if (!is_plain(op)) std::swap(rows, columns);
      return matrix_of(data, rows, columns, ld);
    };
    const auto offload = [&](const Library& starling) {
      const starling_status status = starling.gemm(
          op_a, op_b, as_scalar(alpha), stored(op_a, a, m, k, lda), stored(op_b, b, k, n, ldb),
          as_scalar(beta), stored('N', c, m, n, ldc), offload_options());
      if (status < 0) return beta == T{0} ? STARLING_BAD_ARGUMENT : status;  // No input is lost.
      // An overflow or an invalid operation raises its flag on a worker, or on a GPU not at all.
      // Callers such as NumPy read their own thread's flags, so the underlying routine repeats it.
      if (!routine.has_underlying() || all_finite<T>({c, m, n, ldc})) return status;
      if (beta == T{0}) return STARLING_BAD_ARGUMENT;
      repeat_for_flags(routine);
      return status;
    };
    routine.run({STARLING_ROUTINE_GEMM, routine.type, m, n, k}, offload, &op_a, &op_b, &m, &n, &k,
                &alpha, a, &lda, b, &ldb, &beta, c, &ldc);
    return 0;
  }

  /// C by rows is Cᵀ by columns, and Cᵀ = op(B)ᵀ·op(A)ᵀ.
  /// Returns false if the underlying CBLAS routine must take the call.
  [[nodiscard]] bool run_for_cblas(const char* symbol, int layout) const {
    constexpr int by_rows = 101;
    constexpr int by_columns = 102;
    const Gemm call = layout == by_columns ? *this : Gemm{op_b, op_a, n,   m,    k, alpha, b,
                                                          ldb,  a,    lda, beta, c, ldc};
    const int bad_enum = first_bad({{1, layout == by_rows || layout == by_columns},
                                    {2, is_operation(op_a)},
                                    {3, is_operation(op_b)}});
    if (bad_enum == 0 && call.bad_argument() == 0) return call.run() == 0;
    Routine& routine = routine_of<Gemm, T, F>();
    if (F != Family::plain && routine.has_underlying()) return routine.skip(), false;
    const InCblas in_cblas(layout == by_rows);
    if (bad_enum == 0 || (bad_enum > 1 && is_extension())) {
      if (const int position = call.run()) routine.report(position);
    } else {
      routine.skip();
      report_bad_cblas_argument(symbol, bad_enum);
    }
    return true;
  }
};

inline char letter_for(int cblas_operation) {
  constexpr int first = 111;
  return cblas_operation >= first && cblas_operation < first + 4 ? "NTCR"[cblas_operation - first]
                                                                 : '?';
}

}  // namespace starling::lapack
