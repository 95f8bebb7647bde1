// The routines that the drop-in exports. To add one, give it a struct and a row in the table.
#include "bindings/lapack/cholesky.hpp"
#include "bindings/lapack/gemm.hpp"
#include "bindings/lapack/lu.hpp"

namespace starling::lapack {
namespace {

template <template <class> class Call, class T, class... Arguments>
void enter(Arguments... arguments) {
  const Routine& routine = routine_of<Call, T>();
  if (!routine.has_ilp64()) return Call<T>::run(arguments...);
  count(Fate::passed_through);
  routine.pass(arguments...);
}

using In = const int*;
using Letter = const char*;

/// CBLAS takes real scalars by value, and complex ones by address.
template <class T>
using CblasScalar = std::conditional_t<is_complex<T>, const T&, T>;

/// An integer of either width, passed by value. It has a whole register or stack slot, whose upper
/// half means nothing unless the program's integers have 64 bits.
using Either = std::int64_t;

int narrow(Either value) { return static_cast<int>(value); }

}  // namespace

#define EXPORT(symbol, Call, T, parameters, ...) \
  extern "C" STARLING_API void symbol parameters { enter<Call, T>(__VA_ARGS__); }

#define ROUTINES(x, T)                                                                           \
  EXPORT(x##gemm_, Gemm, T,                                                                      \
         (Letter op_a, Letter op_b, In m, In n, In k, const T* alpha, const T* a, In lda,        \
          const T* b, In ldb, const T* beta, T* c, In ldc),                                      \
         op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)                               \
  EXPORT(x##getrf_, Getrf, T, (In m, In n, T * a, In lda, int* pivots, int* info), m, n, a, lda, \
         pivots, info)                                                                           \
  EXPORT(x##getrs_, Getrs, T,                                                                    \
         (Letter op, In n, In columns, const T* a, In lda, In pivots, T* b, In ldb, int* info),  \
         op, n, columns, a, lda, pivots, b, ldb, info)                                           \
  EXPORT(x##gesv_, Gesv, T,                                                                      \
         (In n, In columns, T * a, In lda, int* pivots, T* b, In ldb, int* info), n, columns, a, \
         lda, pivots, b, ldb, info)                                                              \
  EXPORT(x##potrf_, Potrf, T, (Letter triangle, In n, T * a, In lda, int* info), triangle, n, a, \
         lda, info)                                                                              \
  EXPORT(x##potrs_, Potrs, T,                                                                    \
         (Letter triangle, In n, In columns, T * a, In lda, T * b, In ldb, int* info), triangle, \
         n, columns, a, lda, b, ldb, info)                                                       \
  EXPORT(x##posv_, Posv, T,                                                                      \
         (Letter triangle, In n, In columns, T * a, In lda, T * b, In ldb, int* info), triangle, \
         n, columns, a, lda, b, ldb, info)                                                       \
  extern "C" STARLING_API void cblas_##x##gemm(                                                  \
      int layout, int op_a, int op_b, Either m, Either n, Either k, CblasScalar<T> alpha,        \
      const T* a, Either lda, const T* b, Either ldb, CblasScalar<T> beta, T* c, Either ldc) {   \
    if (routine_of<Gemm, T>().has_ilp64()) {                                                     \
      static const auto pass =                                                                   \
          reinterpret_cast<decltype(&cblas_##x##gemm)>(find_underlying("cblas_" #x "gemm"));     \
      return pass(layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);             \
    }                                                                                            \
    Gemm<T>{letter_for(op_a),                                                                    \
            letter_for(op_b),                                                                    \
            narrow(m),                                                                           \
            narrow(n),                                                                           \
            narrow(k),                                                                           \
            alpha,                                                                               \
            a,                                                                                   \
            narrow(lda),                                                                         \
            b,                                                                                   \
            narrow(ldb),                                                                         \
            beta,                                                                                \
            c,                                                                                   \
            narrow(ldc)}                                                                         \
        .run_for_cblas("cblas_" #x "gemm", layout);                                              \
  }

ROUTINES(s, float)
ROUTINES(d, double)
ROUTINES(c, std::complex<float>)
ROUTINES(z, std::complex<double>)

}  // namespace starling::lapack
