// The scalars and steps of BiCGSTAB. r̂ is the shadow residual, y = M⁻¹p and z = M⁻¹s; under Jacobi,
// the steps that make p and s make those too. The inner product is that of the scaled norm, or a
// few large rows would decide every step.
#pragma once

#include "codelets/krylov/step.hpp"

namespace starling::codelets {

struct BicgstabScalars {
  static constexpr Slot slot = Slot::method;
  enum Stage {
    none,
    start,       ///< The squared norms of r
    projection,  ///< dot = r̂ᴴv, size = Σ|r̂ᵢ||vᵢ|
    stabilizer,  ///< dot = tᴴs, size = tᴴt, with t times `product_scale`
    residual,    ///< dot = r̂ᴴr, and the squared norms of r
  };

  static constexpr Role role_of(int stage) {
    if (stage == residual) return Role::convergence;
    return stage == projection ? Role::step_length : Role::sums;
  }

  Wide rho, alpha, beta, omega;
  double rr_at_start;    ///< In the scaled norm.
  double product_scale;  ///< About 1 / ‖AM⁻¹‖.

  STARLING_ANYWHERE void advance(Stage stage, const Sums& sums, KrylovScalars& state) {
    if (stage == projection) return find_step(sums, state);
    if (stage == stabilizer) return stabilize(sums, state);
    if (stage == residual) return find_direction(sums, state);
    state.start_iterating();
    rho = {rr_at_start = sums.scaled, 0};
  }

 private:
  // α·v must not dwarf r so much that nothing of r is left in their difference.
  STARLING_ANYWHERE void find_step(const Sums& sums, KrylovScalars& state) {
    alpha = quotient(rho, sums.dot);
    const double cosine = magnitude(rho) / std::sqrt(rr_at_start * state.rr.scaled);
    if (!is_finite(sums.dot)) {
      state.stop(Status::not_finite);
    } else if (magnitude(sums.dot) <= 4 * state.settings.tolerances.epsilon * cosine * sums.size ||
               !is_finite(alpha)) {
      state.break_down();
    }
    state.stepping = state.phase == Phase::iterating;
    product_scale = 1 / state.inverse_power_of_two(magnitude(alpha));
  }

  // Where the half step has solved the system, t is 0.
  STARLING_ANYWHERE void stabilize(const Sums& sums, KrylovScalars& state) {
    omega = sums.size == 0 ? Wide{} : product_scale * quotient(sums.dot, Wide{sums.size, 0});
    if (is_finite(omega)) return;
    state.stop(Status::not_finite);
    state.stepping = false;
  }

  STARLING_ANYWHERE void find_direction(const Sums& sums, KrylovScalars& state) {
    state.count_iteration(sums);
    if (state.phase != Phase::iterating) return;
    const double tiny = squared_modulus(state.settings.tolerances.epsilon);
    beta = quotient(sums.dot, rho) * quotient(alpha, omega);
    rho = sums.dot;
    if (!is_finite(beta) || magnitude(rho) <= tiny * std::sqrt(rr_at_start * state.rr.scaled))
      state.break_down();
  }
};

/// After a product: keeps it as q, and sums r̂ᴴq.
template <class D>
struct BicgstabProjection : Projection<BicgstabScalars, D> {};

/// p = r and r̂ = u²·r, with rᴴr.
template <class D>
struct BicgstabStart {
  STARLING_STEP(BicgstabScalars, "bicgstab_start", 2);
  const D* r;
  const D* d;
  const D* u;
  D* shadow;
  D* p;
  D* y;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const D value = r[i];
    const D weighed = u != nullptr ? real_part(u[i]) * (real_part(u[i]) * value) : value;
    c.add_to_norms(value, weight_of(u, i), sums);
    if (d != nullptr) y[i] = d[i] * value;
    shadow[i] = weighed;
    p[i] = value;
  }
};

/// s = r − α·v, in r's place.
template <class D>
struct BicgstabHalfStep {
  STARLING_STEP(BicgstabScalars, "bicgstab_half_step", 2);
  const D* v;
  const D* d;
  D* r;
  D* z;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    const D s = r[i] - rounded_to<D>(c.own.alpha) * v[i];
    if (d != nullptr) z[i] = d[i] * s;
    r[i] = s;
  }
};

/// After a product: keeps it as t, and sums tᴴs and tᴴt.
template <class D>
struct BicgstabStabilizer {
  STARLING_STEP(BicgstabScalars, "spmv_stabilizer", 4);
  const D* s;
  const D* u;
  D* t;

  STARLING_ANYWHERE void operator()(Index i, D product, const Known& c, Sums& sums) const {
    const double weight = weight_of(u, i);
    const auto scaled = weight * (c.own.product_scale * doubled(product));
    sums.add_product(scaled, weight * doubled(s[i]));
    sums.size += squared_modulus(scaled);
    t[i] = product;
  }
};

/// x += α·y + ω·z and r = s − ω·t, with r̂ᴴr and rᴴr.
template <class D>
struct BicgstabFullStep {
  STARLING_STEP(BicgstabScalars, "bicgstab_full_step", 10);
  const D* y;
  const D* z;  ///< Left out if it is s.
  const D* t;
  const D* shadow;
  const D* u;
  D* r;
  D* x;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const D s = r[i];
    const D value = s - rounded_to<D>(c.own.omega) * t[i];
    sums.add_product(doubled(shadow[i]), doubled(value));
    c.add_to_norms(value, weight_of(u, i), sums);
    x[i] = x[i] + c.x_scale * (rounded_to<D>(c.own.alpha) * y[i] +
                               rounded_to<D>(c.own.omega) * (z != nullptr ? z[i] : s));
    r[i] = value;
  }
};

/// p = r + β·(p − ω·v).
template <class D>
struct BicgstabDirection {
  STARLING_STEP(BicgstabScalars, "bicgstab_direction", 4);
  const D* r;
  const D* v;
  const D* d;
  D* p;
  D* y;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    const D next = r[i] + rounded_to<D>(c.own.beta) * (p[i] - rounded_to<D>(c.own.omega) * v[i]);
    if (d != nullptr) y[i] = d[i] * next;
    p[i] = next;
  }
};

#define STARLING_BICGSTAB_STEPS(vector, product, T)                                \
  vector(BicgstabStart, T) vector(BicgstabHalfStep, T) vector(BicgstabFullStep, T) \
      vector(BicgstabDirection, T) product(BicgstabProjection, T) product(BicgstabStabilizer, T)

}  // namespace starling::codelets
