// The scalars and steps of conjugate gradients. Under Jacobi, z = M⁻¹r = d·r is never stored:
// making it again costs less.
#pragma once

#include "codelets/krylov/step.hpp"

namespace starling::codelets {

struct CgScalars {
  static constexpr Slot slot = Slot::method;
  enum Stage {
    none,
    start,              ///< dot = rᴴz
    curvature,          ///< dot = pᴴAp
    residual,           ///< The squared norms of r
    turn,               ///< dot = rᴴz
    residual_and_turn,  ///< Both
  };

  static constexpr Role role_of(int stage) {
    if (stage == residual || stage == residual_and_turn) return Role::convergence;
    return stage == curvature ? Role::step_length : Role::sums;
  }

  double rho;
  Wide alpha, beta;

  STARLING_ANYWHERE void advance(Stage stage, const Sums& sums, KrylovScalars& state) {
    if (stage == start) state.start_iterating();
    if (stage == curvature) find_step(sums.dot.real, state);
    if (role_of(stage) == Role::convergence) state.count_iteration(sums);
    if (stage == start || stage == turn || stage == residual_and_turn)
      find_direction(sums.dot.real, state);
  }

 private:
  STARLING_ANYWHERE void find_step(double pap, KrylovScalars& state) {
    alpha = {rho / pap, 0};
    if (pap <= 0) {
      state.stop(Status::not_positive_definite);
    } else if (!std::isfinite(pap) || !is_finite(alpha)) {
      state.stop(Status::not_finite);
    }
    state.stepping = state.phase == Phase::iterating;
  }

  STARLING_ANYWHERE void find_direction(double rz, KrylovScalars& state) {
    if (state.phase != Phase::iterating) return;
    if (!std::isfinite(rz)) return state.stop(Status::not_finite);
    if (rz <= 0) return state.stop(Status::not_positive_definite);
    beta = {rz / rho, 0};
    rho = rz;
  }
};

/// After a product: keeps it as q, and sums wᴴq.
template <class D>
struct CgProjection : Projection<CgScalars, D> {};

/// Sums rᴴz. With p, also sets p = z.
template <class D>
struct CgTurn {
  STARLING_STEP(CgScalars, "cg_turn", 2);
  const D* r;
  const D* z;  ///< Multiplied by d, if that is given.
  const D* d;
  D* p;

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& sums) const {
    const D value = d != nullptr ? d[i] * z[i] : z[i];
    sums.add_product(doubled(r[i]), doubled(value));
    if (p != nullptr) p[i] = value;
  }
};

/// r −= α·q, with rᴴr and rᴴ(d·r).
template <class D>
struct CgResidual {
  STARLING_STEP(CgScalars, "cg_residual", 4);
  const D* q;
  const D* d;
  const D* u;
  D* r;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const D value = r[i] - rounded_to<D>(c.own.alpha) * q[i];
    c.add_to_norms(value, weight_of(u, i), sums);
    if (d != nullptr) {
      sums.add_product(doubled(value), doubled(d[i]) * doubled(value));
    } else {
      sums.dot.real += squared_modulus(doubled(value));
    }
    r[i] = value;
  }
};

/// x += α·p, then p = z + β·p. Together they read p once.
template <class D>
struct CgDirection {
  STARLING_STEP(CgScalars, "cg_direction", 4);
  const D* z;  ///< Multiplied by d, if that is given.
  const D* d;
  D* p;
  D* x;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    const D old = p[i];
    const D next = (d != nullptr ? d[i] * z[i] : z[i]) + rounded_to<D>(c.own.beta) * old;
    x[i] = x[i] + c.x_scale * (rounded_to<D>(c.own.alpha) * old);
    p[i] = next;
  }
};

#define STARLING_CG_STEPS(vector, product, T) \
  vector(CgTurn, T) vector(CgResidual, T) vector(CgDirection, T) product(CgProjection, T)

}  // namespace starling::codelets
