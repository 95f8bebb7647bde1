// The scalars and steps of MINRES, in Paige and Saunders's form. Lanczos's process gives vectors v
// of length β in M⁻¹'s norm, and p = M⁻¹v / β. Rotations reduce its tridiagonal matrix, one column
// in each iteration, to a triangle whose column is (ε, δ, γ).
#pragma once

#include "codelets/krylov/step.hpp"

namespace starling::codelets {

struct MinresScalars {
  static constexpr Slot slot = Slot::method;
  enum Stage {
    none,
    first_length,  ///< dot = rᴴM⁻¹r
    start,
    projection,  ///< dot = pᴴAp
    length,      ///< dot = vᴴM⁻¹v
    residual,    ///< The squared norms of r
  };

  static constexpr Role role_of(int stage) {
    if (stage == residual) return Role::convergence;
    return stage == length ? Role::step_length : Role::sums;
  }

  double alpha, beta, growth;  ///< The last is β over the one before.
  double cosine, sine;
  /// Each direction w is stored times its γ, which keeps it at p's size. So each of these three is
  /// divided by the γ of the direction that it multiplies.
  double epsilon, delta, phi;
  double gamma;
  double next_epsilon, next_delta, next_phi;  ///< Before the next rotation.

  STARLING_ANYWHERE void advance(Stage stage, const Sums& sums, KrylovScalars& state) {
    if (stage == first_length) begin(sums.dot.real, state);
    if (stage == start) state.start_iterating();
    if (stage == projection) alpha = sums.dot.real;
    if (stage == length) rotate(sums.dot.real, state);
    if (stage == residual) state.count_iteration(sums);
  }

  /// After the last possible iteration β is 0, and so is v.
  [[nodiscard]] STARLING_ANYWHERE double inverse_beta() const { return beta > 0 ? 1 / beta : 0; }

 private:
  STARLING_ANYWHERE void begin(double rz, KrylovScalars& state) {
    *this = {};
    cosine = -1;
    gamma = 1;
    beta = next_phi = std::sqrt(rz);
    if (!std::isfinite(rz)) return state.stop(Status::not_finite);
    if (rz <= 0) state.stop(Status::not_positive_definite);
  }

  STARLING_ANYWHERE void rotate(double vz, KrylovScalars& state) {
    const double length_before = beta;
    beta = std::sqrt(std::fabs(vz));
    growth = beta / length_before;
    const double diagonal = sine * next_delta - cosine * alpha;
    epsilon = next_epsilon;
    delta = (cosine * next_delta + sine * alpha) / gamma;
    next_epsilon = sine * beta / gamma;
    gamma = std::hypot(diagonal, beta);
    next_delta = -cosine * beta;
    cosine = diagonal / gamma;
    sine = beta / gamma;
    phi = cosine * next_phi / gamma;
    next_phi *= sine;
    if (!std::isfinite(gamma)) {
      state.stop(Status::not_finite);
    } else if (vz < 0) {
      state.stop(Status::not_positive_definite);
    } else if (squared_modulus(std::hypot(diagonal, next_delta) / std::hypot(alpha, beta)) <=
                   state.settings.tolerances.epsilon ||
               gamma == 0) {
      // That ratio is ‖Ar‖ / (‖A‖‖r‖). Here x solves the least-squares problem, and can only drift.
      state.stop(Status::not_converged);
    }
    state.stepping = state.phase == Phase::iterating;
  }
};

/// With Jacobi |d|·z, since M must be positive definite whatever the signs on A's diagonal.
/// Otherwise z times the step's first constant.
template <class D>
STARLING_ANYWHERE D times_size_of(const D* d, Index i, D z,
                                  const Coefficients<MinresScalars, D>& c) {
  return rounded_to<D>({d != nullptr ? magnitude(doubled(d[i])) : c.constants[0], 0}) * z;
}

/// Sums vᴴz.
template <class D>
struct MinresLength {
  STARLING_STEP(MinresScalars, "cg_turn", 2);
  const D* v;
  const D* z;
  const D* d;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    sums.add_product(doubled(v[i]), doubled(times_size_of(d, i, z[i], c)));
  }
};

/// v = r, p = z / β, and zeros for the earlier vectors.
template <class D>
struct MinresStart {
  STARLING_STEP(MinresScalars, "assign", 1);
  const D* r;
  const D* z;
  const D* d;
  D* v;
  D* last_v;
  D* p;
  D* w;
  D* last_w;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    const D residual = r[i];
    p[i] = scaled_by(c.own.inverse_beta(), times_size_of(d, i, z[i], c));
    v[i] = residual;
    last_v[i] = w[i] = last_w[i] = D{};
  }
};

/// After the product A·p: q is that without its part along the v before. Sums pᴴq.
template <class D>
struct MinresProjection {
  STARLING_STEP(MinresScalars, "spmv", 4);
  const D* p;
  const D* last_v;
  D* q;

  STARLING_ANYWHERE void operator()(Index i, D product, const Known& c, Sums& sums) const {
    const D value = product - scaled_by(c.own.growth, last_v[i]);
    sums.add_product(doubled(p[i]), doubled(value));
    q[i] = value;
  }
};

/// The next v = q − (α / β)·v, with vᴴ(|d|·v).
template <class D>
struct MinresLanczos {
  STARLING_STEP(MinresScalars, "minres_lanczos", 4);
  const D* q;
  const D* d;
  D* v;
  D* last_v;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const D old = v[i];
    const D value = q[i] - scaled_by(c.own.alpha * c.own.inverse_beta(), old);
    sums.add_product(doubled(value), doubled(times_size_of(d, i, value, c)));
    last_v[i] = old;
    v[i] = value;
  }
};

/// The next w = p − ε·w₋₁ − δ·w, x += φ·w, and the next p. The recurrence itself knows only r's
/// length in M⁻¹'s norm, so r follows it as sine²·r − φ·v, for the stopping test.
template <class D>
struct MinresUpdate {
  STARLING_STEP(MinresScalars, "minres_update", 14);
  const D* v;
  const D* z;
  const D* d;
  const D* u;
  D* p;
  D* w;
  D* last_w;
  D* r;
  D* x;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const MinresScalars& s = c.own;
    const D old = w[i];
    const D direction = p[i] - scaled_by(s.epsilon, last_w[i]) - scaled_by(s.delta, old);
    const D residual = scaled_by(s.sine * s.sine, r[i]) - scaled_by(s.phi, v[i]);
    const D next = scaled_by(s.inverse_beta(), times_size_of(d, i, z[i], c));
    const D solution = x[i] + c.x_scale * scaled_by(s.phi, direction);
    c.add_to_norms(residual, weight_of(u, i), sums);
    last_w[i] = old;
    w[i] = direction;
    r[i] = residual;
    p[i] = next;
    x[i] = solution;
  }
};

#define STARLING_MINRES_STEPS(vector, product, T)                                                 \
  vector(MinresLength, T) vector(MinresStart, T) vector(MinresLanczos, T) vector(MinresUpdate, T) \
      product(MinresProjection, T)

}  // namespace starling::codelets
