// The scalars and steps of BiCG. A tilde marks the shadow of a vector, which follows Aᴴ. Under
// Jacobi, z = M⁻¹r and z̃ = M⁻ᴴr̃ are never stored: a step is given r and r̃ for them, with d and its
// conjugate.
#pragma once

#include "codelets/krylov/step.hpp"

namespace starling::codelets {

struct BicgScalars {
  static constexpr Slot slot = Slot::method;
  enum Stage {
    none,
    start,              ///< dot = r̃ᴴz
    projection,         ///< dot = p̃ᴴq, size = Σ|p̃ᵢ||qᵢ|
    residual,           ///< The squared norms of r
    turn,               ///< dot = r̃ᴴz
    residual_and_turn,  ///< Both
  };

  static constexpr Role role_of(int stage) {
    if (stage == residual || stage == residual_and_turn) return Role::convergence;
    return stage == projection ? Role::step_length : Role::sums;
  }

  Wide rho, alpha, beta;

  STARLING_ANYWHERE void advance(Stage stage, const Sums& sums, KrylovScalars& state) {
    if (stage == projection) return find_step(sums, state);
    if (stage == start) state.start_iterating();
    if (role_of(stage) == Role::convergence) state.count_iteration(sums);
    if (stage == residual || state.phase != Phase::iterating) return;
    beta = quotient(sums.dot, rho);
    rho = sums.dot;
    if (magnitude(rho) == 0) state.break_down();
  }

 private:
  STARLING_ANYWHERE void find_step(const Sums& sums, KrylovScalars& state) {
    alpha = quotient(rho, sums.dot);
    if (!is_finite(sums.dot)) {
      state.stop(Status::not_finite);
    } else if (magnitude(sums.dot) <= 64 * state.settings.tolerances.epsilon * sums.size ||
               !is_finite(alpha)) {
      state.break_down();  // p̃ᴴq has lost its digits.
    }
    state.stepping = state.phase == Phase::iterating;
  }
};

/// r̃ = r. Where rows differ widely in size, a few large ones would then decide every step; so with
/// weights and a diagonal it is r̃ = Dᴴ·u²·r, which makes r̃ᴴD⁻¹r the scaled norm.
template <class D>
struct BicgShadow {
  STARLING_STEP(BicgScalars, "bicg_shadow", 3);
  const D* r;
  const D* u;  ///< Left out with d.
  const D* d;
  D* shadow_r;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    const double weight = weight_of(u, i);
    const Wide value = widened(r[i]);
    shadow_r[i] = u != nullptr ? rounded_to<D>(quotient(weight * (weight * value),
                                                        c.row_unit * conjugate(widened(d[i]))))
                               : r[i];
  }
};

/// Sums r̃ᴴz. With p, also sets p = z and p̃ = z̃.
template <class D>
struct BicgTurn {
  STARLING_STEP(BicgScalars, "bicg_turn", 4);
  const D* shadow_r;
  const D* z;
  const D* shadow_z;
  const D* d;
  D* p;
  D* shadow_p;

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& sums) const {
    const D value = d != nullptr ? d[i] * z[i] : z[i];
    sums.add_product(doubled(shadow_r[i]), doubled(value));
    if (p == nullptr) return;
    shadow_p[i] = d != nullptr ? conjugate(d[i]) * shadow_z[i] : shadow_z[i];
    p[i] = value;
  }
};

/// After the product A·p: keeps it as q, and sums p̃ᴴq.
template <class D>
struct BicgProjection : Projection<BicgScalars, D> {};

/// After the product q̃ = Aᴴ·p̃: r −= α·q and r̃ −= ᾱ·q̃, with r's norms and r̃ᴴ(d·r).
template <class D>
struct BicgResidual {
  STARLING_STEP(BicgScalars, "bicg_residual", 10);
  const D* q;
  const D* d;
  const D* u;
  D* r;
  D* shadow_r;

  STARLING_ANYWHERE void operator()(Index i, D product, const Known& c, Sums& sums) const {
    const D value = r[i] - rounded_to<D>(c.own.alpha) * q[i];
    const D shadow = shadow_r[i] - conjugate(rounded_to<D>(c.own.alpha)) * product;
    c.add_to_norms(value, weight_of(u, i), sums);
    sums.add_product(doubled(shadow),
                     d != nullptr ? doubled(d[i]) * doubled(value) : doubled(value));
    r[i] = value;
    shadow_r[i] = shadow;
  }
};

/// x += α·p, then p = z + β·p and p̃ = z̃ + β̄·p̃.
template <class D>
struct BicgDirection {
  STARLING_STEP(BicgScalars, "bicg_direction", 8);
  const D* z;
  const D* shadow_z;
  const D* d;
  D* p;
  D* shadow_p;
  D* x;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    const D old = p[i];
    const D next = (d != nullptr ? d[i] * z[i] : z[i]) + rounded_to<D>(c.own.beta) * old;
    const D shadow = (d != nullptr ? conjugate(d[i]) * shadow_z[i] : shadow_z[i]) +
                     conjugate(rounded_to<D>(c.own.beta)) * shadow_p[i];
    x[i] = x[i] + c.x_scale * (rounded_to<D>(c.own.alpha) * old);
    p[i] = next;
    shadow_p[i] = shadow;
  }
};

#define STARLING_BICG_STEPS(vector, product, T)                                                 \
  vector(BicgShadow, T) vector(BicgTurn, T) vector(BicgDirection, T) product(BicgProjection, T) \
      product(BicgResidual, T)

}  // namespace starling::codelets
