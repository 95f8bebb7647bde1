// The CBLAS forms of the level 3 routines. A matrix by rows is its transpose by columns, so each is
// a call of the Fortran form, with the side and the triangle exchanged.
#pragma once

#include "bindings/lapack/blas3.hpp"
#include "bindings/lapack/gemm.hpp"

namespace starling::lapack {

/// CBLAS takes real scalars by value, and complex ones by address.
template <class T>
using CblasScalar = std::conditional_t<is_complex<T>, const T&, T>;

/// An integer of either width, passed by value. It has a whole register or stack slot, whose upper
/// half means nothing unless the program's integers have 64 bits.
using Either = std::int64_t;

/// One call, with `Call` the struct of its Fortran form. Each function returns false if the
/// underlying CBLAS routine must take the call, as for a bad argument.
template <template <class, Family> class Call, class T, Family F>
class Cblas {
  using Int = IntOf<F>;

 public:
  Cblas(const char* symbol, int layout) : symbol_(symbol), layout_(layout) {}

  bool gemm(int op_a, int op_b, Either m, Either n, Either k, T alpha, const T* a, Either lda,
            const T* b, Either ldb, T beta, T* c, Either ldc) const {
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
    return !routine_of<Call, T, F>().has_ilp64() && call.run_for_cblas(symbol_, layout_);
  }

  bool triangular(int side, int triangle, int op, int diagonal, Either m, Either n, T alpha,
                  const T* a, Either lda, T* b, Either ldb) const {
    if (by_rows()) std::swap(m, n);
    return run(side_for(side), triangle_for(triangle), letter_for(op), letter(diagonal, 131, "NU"),
               own(m), own(n), alpha, a, own(lda), b, own(ldb));
  }

  template <class Factor>
  bool rank_update(int triangle, int op, Either n, Either k, Factor alpha, const T* a, Either lda,
                   Factor beta, T* c, Either ldc) const {
    const char turned = is_complex<T> && !is_complex<Factor> ? 'C' : 'T';
    const char given = !is_complex<T> && letter_for(op) == 'C' ? 'T' : letter_for(op);
    const char other = given == 'N' ? turned : given == turned ? 'N' : '?';
    return run(triangle_for(triangle), by_rows() ? other : given, own(n), own(k), alpha, a,
               own(lda), beta, c, own(ldc));
  }

  bool symmetric(int side, int triangle, Either m, Either n, T alpha, const T* a, Either lda,
                 const T* b, Either ldb, T beta, T* c, Either ldc) const {
    if (by_rows()) std::swap(m, n);
    return run(side_for(side), triangle_for(triangle), own(m), own(n), alpha, a, own(lda), b,
               own(ldb), beta, c, own(ldc));
  }

 private:
  static Int own(Either value) { return static_cast<Int>(value); }
  static char letter(int value, int first, const char* two) {
    return value == first || value == first + 1 ? two[value - first] : '?';
  }
  [[nodiscard]] bool by_rows() const { return layout_ == 101; }
  [[nodiscard]] char side_for(int side) const { return letter(side, 141, by_rows() ? "RL" : "LR"); }
  [[nodiscard]] char triangle_for(int triangle) const {
    return letter(triangle, 121, by_rows() ? "LU" : "UL");
  }

  /// Fortran takes every argument by address.
  template <class... Arguments>
  [[nodiscard]] bool run(const Arguments&... arguments) const {
    const auto address = [](const auto& argument) {
      if constexpr (std::is_pointer_v<std::remove_cvref_t<decltype(argument)>>) {
        return argument;
      } else {
        return &argument;
      }
    };
    Routine& routine = routine_of<Call, T, F>();
    if (routine.has_ilp64()) return false;
    if ((by_rows() || layout_ == 102) && Call<T, F>::run(address(arguments)...) == 0) return true;
    routine.skip();
    return false;
  }

  const char* symbol_;
  int layout_;
};

}  // namespace starling::lapack
