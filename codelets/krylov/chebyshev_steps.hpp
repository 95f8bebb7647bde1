// The scalars and steps of the Chebyshev preconditioner. Their two constants are the weights of the
// residual and of the last change.
#pragma once

#include "codelets/krylov/step.hpp"

namespace starling::codelets {

/// The power method, for the largest eigenvalue of d·A. Both stages have size = vᴴ|D|v.
struct ChebyshevScalars {
  static constexpr Slot slot = Slot::preconditioner;
  enum Stage { none, power_start, power };

  static constexpr Role role_of(int /*stage*/) { return Role::sums; }

  double largest_eigenvalue;
  double size;

  STARLING_ANYWHERE void advance(Stage stage, const Sums& sums, KrylovScalars& /*state*/) {
    if (stage == power_start) {
      largest_eigenvalue = 1;
    } else if (const double growth = std::sqrt(sums.size / size);
               growth > 0 && std::isfinite(growth)) {
      largest_eigenvalue *= growth;
    }
    size = sums.size;
  }
};

template <class D>
STARLING_ANYWHERE D gain_of(const Coefficients<ChebyshevScalars, D>& c) {
  return rounded_to<D>({c.constants[0] / c.own.largest_eigenvalue, 0});
}

/// z = gain·d·r, with zᴴ|D|z. Without r, z is a fixed scatter of numbers from −1 to 1.
template <class D>
struct ScaleByDiagonal {
  STARLING_STEP(ChebyshevScalars, "scale_by_diagonal", 4);
  const D* r;
  const D* d;
  D* z;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const double inverse = magnitude(doubled(d[i]));
    const D value = r != nullptr
                        ? gain_of(c) * (d[i] * r[i])
                        : rounded_to<D>({scatter(c.first_row + i) * std::sqrt(inverse), 0});
    z[i] = value;
    sums.size += squared_modulus(doubled(value)) / inverse;
  }
};

/// For the adjoint's diagonal.
template <class D>
struct Conjugate {
  STARLING_STEP(ChebyshevScalars, "assign", 0);
  const D* from;
  D* to;

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& /*sums*/) const {
    to[i] = conjugate(from[i]);
  }
};

/// After the product A·z: next = z + momentum·(z − previous) + gain·d·(r − A·z).
template <class D>
struct ChebyshevTerm {
  STARLING_STEP(ChebyshevScalars, "spmv_chebyshev", 7);
  const D* r;
  const D* d;
  const D* z;
  const D* previous;  ///< Left out if it is 0. It may be `next`.
  D* next;

  STARLING_ANYWHERE void operator()(Index i, D product, const Known& c, Sums& /*sums*/) const {
    const D change = previous != nullptr ? z[i] - previous[i] : z[i];
    next[i] =
        z[i] + rounded_to<D>({c.constants[1], 0}) * change + gain_of(c) * (d[i] * (r[i] - product));
  }
};

#define STARLING_CHEBYSHEV_STEPS(vector, product, T) \
  vector(ScaleByDiagonal, T) vector(Conjugate, T) product(ChebyshevTerm, T)

}  // namespace starling::codelets
