// The routines that the drop-in exports. To add one, give it a struct and a row in the table.
#include "bindings/lapack/cholesky.hpp"
#include "bindings/lapack/gemm.hpp"
#include "bindings/lapack/lu.hpp"

namespace starling::lapack {
namespace {

template <template <class, Family> class Call, class T, Family F, class... Arguments>
void enter(Arguments... arguments) {
  Routine& routine = routine_of<Call, T, F>();
  if (routine.has_ilp64()) return routine.pass_unread(arguments...);
  if (const int position = Call<T, F>::run(arguments...)) routine.refuse(position, arguments...);
}

using Letter = const char*;

/// CBLAS takes real scalars by value, and complex ones by address.
template <class T>
using CblasScalar = std::conditional_t<is_complex<T>, const T&, T>;

/// An integer of either width, passed by value. It has a whole register or stack slot, whose upper
/// half means nothing unless the program's integers have 64 bits.
using Either = std::int64_t;

template <class T, Family F>
void enter_cblas_gemm(const char* name, int layout, int op_a, int op_b, Either m, Either n,
                      Either k, CblasScalar<T> alpha, const T* a, Either lda, const T* b,
                      Either ldb, CblasScalar<T> beta, T* c, Either ldc) {
  const auto own = [](Either value) { return static_cast<IntOf<F>>(value); };
  const Gemm<T, F> call{letter_for(op_a),
                        letter_for(op_b),
                        own(m),
                        own(n),
                        own(k),
                        alpha,
                        a,
                        own(lda),
                        b,
                        own(ldb),
                        beta,
                        c,
                        own(ldc)};
  if (!routine_of<Gemm, T, F>().has_ilp64() && call.run_for_cblas(name, layout)) return;
  using Cblas = void(int, int, int, Either, Either, Either, CblasScalar<T>, const T*, Either,
                     const T*, Either, CblasScalar<T>, T*, Either);
  static const auto pass = reinterpret_cast<Cblas*>(find_underlying(symbol_in(F, name).c_str()));
  pass(layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

}  // namespace

#define EXPORT(symbol, Call, T, F, parameters, ...) \
  extern "C" STARLING_API void symbol parameters { enter<Call, T, Family::F>(__VA_ARGS__); }

// `p` and `s` are the family's prefix and suffix, and `x` is the precision's letter.
// clang-format off
#define ROUTINES(p, s, F, x, T) \
  EXPORT(p##x##gemm_##s, Gemm, T, F, \
         (Letter op_a, Letter op_b, In m, In n, In k, const T* alpha, const T* a, In lda, \
          const T* b, In ldb, const T* beta, T* c, In ldc), \
         op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) \
  EXPORT(p##x##getrf_##s, Getrf, T, F, \
         (In m, In n, T* a, In lda, Out pivots, Out info), \
         m, n, a, lda, pivots, info) \
  EXPORT(p##x##getrs_##s, Getrs, T, F, \
         (Letter op, In n, In columns, const T* a, In lda, In pivots, T* b, In ldb, Out info), \
         op, n, columns, a, lda, pivots, b, ldb, info) \
  EXPORT(p##x##gesv_##s, Gesv, T, F, \
         (In n, In columns, T* a, In lda, Out pivots, T* b, In ldb, Out info), \
         n, columns, a, lda, pivots, b, ldb, info) \
  EXPORT(p##x##potrf_##s, Potrf, T, F, \
         (Letter triangle, In n, T* a, In lda, Out info), \
         triangle, n, a, lda, info) \
  EXPORT(p##x##potrs_##s, Potrs, T, F, \
         (Letter triangle, In n, In columns, T* a, In lda, T* b, In ldb, Out info), \
         triangle, n, columns, a, lda, b, ldb, info) \
  EXPORT(p##x##posv_##s, Posv, T, F, \
         (Letter triangle, In n, In columns, T* a, In lda, T* b, In ldb, Out info), \
         triangle, n, columns, a, lda, b, ldb, info) \
  extern "C" STARLING_API void p##cblas_##x##gemm##s( \
      int layout, int op_a, int op_b, Either m, Either n, Either k, CblasScalar<T> alpha, \
      const T* a, Either lda, const T* b, Either ldb, CblasScalar<T> beta, T* c, Either ldc) { \
    enter_cblas_gemm<T, Family::F>("cblas_" #x "gemm", layout, op_a, op_b, m, n, k, alpha, a, \
                                   lda, b, ldb, beta, c, ldc); \
  }
// clang-format on

#define FAMILY(F, prefix, suffix)                        \
  namespace F##_names {                                  \
    using In = const IntOf<Family::F>*;                  \
    using Out = IntOf<Family::F>*;                       \
    ROUTINES(prefix, suffix, F, s, float)                \
    ROUTINES(prefix, suffix, F, d, double)               \
    ROUTINES(prefix, suffix, F, c, std::complex<float>)  \
    ROUTINES(prefix, suffix, F, z, std::complex<double>) \
  }

FAMILY(plain, , )
FAMILY(plain_64, , 64_)
FAMILY(scipy, scipy_, )
FAMILY(scipy_64, scipy_, 64_)

}  // namespace starling::lapack
