// ?gemm_ and cblas_?gemm.
#include <algorithm>
#include <array>
#include <vector>

#include "bindings/lapack/finite.hpp"
#include "bindings/lapack/routine.hpp"

namespace starling::lapack {
namespace {

/// The last two arguments are the lengths of Fortran's strings, which a C caller may leave out.
template <class T>
using FortranGemm = void(const char*, const char*, const int*, const int*, const int*, const T*,
                         const T*, const int*, const T*, const int*, const T*, T*, const int*,
                         std::size_t, std::size_t);

template <class T>
starling_scalar as_scalar(T value) {
  return starling_scalar{std::real(value), std::imag(value)};
}

template <class T>
struct GemmCall {
  char op_a, op_b;
  int m, n, k;
  T alpha;
  const T* a;
  int lda;
  const T* b;
  int ldb;
  T beta;
  T* c;
  int ldc;

  static bool is_plain(char op) { return op == 'N' || op == 'n'; }

  [[nodiscard]] int bad_argument() const {
    return first_bad({{1, is_operation(op_a)},
                      {2, is_operation(op_b)},
                      {3, m >= 0},
                      {4, n >= 0},
                      {5, k >= 0},
                      {8, lda >= std::max(1, is_plain(op_a) ? m : k)},
                      {10, ldb >= std::max(1, is_plain(op_b) ? k : n)},
                      {13, ldc >= std::max(1, m)}});
  }

  /// OpenBLAS can conjugate without transposing, and lets a matrix with no rows have an ld of 0.
  [[nodiscard]] bool is_extension() const {
    const auto conjugates = [](char op) { return op == 'R' || op == 'r'; };
    return conjugates(op_a) || conjugates(op_b) ||
           (std::min({m, n, k}) == 0 && std::min({lda, ldb, ldc}) == 0);
  }

  /// C's old values are gone, so the product alone goes to scratch, for the columns at fault.
  void repeat_for_flags(FortranGemm<T>* gemm) const {
    constexpr int widest = 64;
    const T zero = 0;
    std::vector<T> scratch(Index{m} * widest);
    for (Index j = 0; j < n; j += widest) {
      const auto width = static_cast<int>(std::min<Index>(widest, n - j));
      if (all_finite<T>({c + j * ldc, m, width, ldc})) continue;
      gemm(&op_a, &op_b, &m, &width, &k, &alpha, a, &lda, b + j * (is_plain(op_b) ? ldb : 1), &ldb,
           &zero, scratch.data(), &m, 1, 1);
    }
  }

  void run(Routine<FortranGemm<T>>& routine) const {
    const auto pass = [&](auto* gemm) {
      gemm(&op_a, &op_b, &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc, 1, 1);
    };
    if (const int position = bad_argument()) {
      if (!is_extension() || !routine.leave_to_underlying(pass)) routine.refuse(position);
      return;
    }
    if (m == 0 || n == 0) return routine.skip();
    const auto stored = [&](char op, const T* data, int rows, int columns, int ld) {
      if (!is_plain(op)) std::swap(rows, columns);
      return starling_view(routine.type, data, rows, columns, ld);
    };
    const auto offload = [&](const Library& starling) {
      const starling_options options = offload_options();
      const starling_status status = starling.gemm(
          op_a, op_b, as_scalar(alpha), stored(op_a, a, m, k, lda), stored(op_b, b, k, n, ldb),
          as_scalar(beta), stored('N', c, m, n, ldc), &options);
      if (status < 0) return beta == T{0} ? STARLING_BAD_ARGUMENT : status;  // No input is lost.
      // An overflow or an invalid operation raises its flag on a worker, or on a GPU not at all.
      // Callers such as NumPy read their own thread's flags, so the underlying routine repeats it.
      if (routine.underlying() == nullptr || all_finite<T>({c, m, n, ldc})) return status;
      if (beta == T{0}) return STARLING_BAD_ARGUMENT;
      repeat_for_flags(routine.underlying());
      return status;
    };
    routine.run({STARLING_ROUTINE_GEMM, routine.type, m, n, k}, offload, pass);
  }

  /// C by rows is Cᵀ by columns, and Cᵀ = op(B)ᵀ·op(A)ᵀ.
  void run_for_cblas(Routine<FortranGemm<T>>& routine, const char* name, int layout) const {
    constexpr int by_rows = 101;
    constexpr int by_columns = 102;
    const GemmCall call = layout == by_columns
                              ? *this
                              : GemmCall{op_b, op_a, n, m, k, alpha, b, ldb, a, lda, beta, c, ldc};
    const int bad_enum = first_bad({{1, layout == by_rows || layout == by_columns},
                                    {2, is_operation(op_a)},
                                    {3, is_operation(op_b)}});
    if (bad_enum == 0 && call.bad_argument() == 0) return call.run(routine);
    const InCblas in_cblas(layout == by_rows);
    if (bad_enum == 0 || (bad_enum > 1 && is_extension())) return call.run(routine);
    routine.skip();
    report_bad_cblas_argument(name, bad_enum);
  }
};

char letter_for(int cblas_operation) {
  constexpr int first = 111;
  return cblas_operation >= first && cblas_operation < first + 4 ? "NTCR"[cblas_operation - first]
                                                                 : '?';
}

/// CBLAS takes real scalars by value, and complex ones by address.
template <class T>
using CblasScalar = std::conditional_t<is_complex<T>, const T&, T>;

/// An integer of either width, passed by value. It has a whole register or stack slot, whose upper
/// half means nothing unless the program's integers have 64 bits.
using CblasInteger = std::int64_t;

int narrow(CblasInteger value) { return static_cast<int>(value); }

#define DEFINE(x, X, T, type)                                             \
  Routine<FortranGemm<T>>& x##gemm() {                                    \
    static Routine<FortranGemm<T>> routine(#x "gemm_", #X "GEMM ", type); \
    return routine;                                                       \
  }
STARLING_FOR_EACH_PRECISION(DEFINE)
#undef DEFINE

}  // namespace

#define DEFINE(x, X, T, type)                                                                      \
  extern "C" STARLING_API void x##gemm_(const char* op_a, const char* op_b, const int* m,          \
                                        const int* n, const int* k, const T* alpha, const T* a,    \
                                        const int* lda, const T* b, const int* ldb, const T* beta, \
                                        T* c, const int* ldc) {                                    \
    if (x##gemm().passes_ilp64(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, 1U, 1U))  \
      return;                                                                                      \
    GemmCall<T>{*op_a, *op_b, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc}.run(           \
        x##gemm());                                                                                \
  }                                                                                                \
  extern "C" STARLING_API void cblas_##x##gemm(                                                    \
      int layout, int op_a, int op_b, CblasInteger m, CblasInteger n, CblasInteger k,              \
      CblasScalar<T> alpha, const T* a, CblasInteger lda, const T* b, CblasInteger ldb,            \
      CblasScalar<T> beta, T* c, CblasInteger ldc) {                                               \
    if (x##gemm().has_ilp64) {                                                                     \
      static const auto pass =                                                                     \
          reinterpret_cast<decltype(&cblas_##x##gemm)>(find_underlying("cblas_" #x "gemm"));       \
      return pass(layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);               \
    }                                                                                              \
    GemmCall<T>{letter_for(op_a),                                                                  \
                letter_for(op_b),                                                                  \
                narrow(m),                                                                         \
                narrow(n),                                                                         \
                narrow(k),                                                                         \
                alpha,                                                                             \
                a,                                                                                 \
                narrow(lda),                                                                       \
                b,                                                                                 \
                narrow(ldb),                                                                       \
                beta,                                                                              \
                c,                                                                                 \
                narrow(ldc)}                                                                       \
        .run_for_cblas(x##gemm(), "cblas_" #x "gemm", layout);                                     \
  }
STARLING_FOR_EACH_PRECISION(DEFINE)
#undef DEFINE

}  // namespace starling::lapack
