// The scalars and steps of GMRES, in the adaptive "simpler" form of Jiránek and Rozložník. Its
// directions Z satisfy A·Z = Q·U, for an orthonormal Q and a triangular U. So it needs no
// rotations, and has the residual itself in every iteration, which the stopping test needs.
//
// It minimizes ‖S·r‖ for a diagonal S that evens out A's rows, and so Q comes from S·A·Z.
//
// A new column w is made orthogonal to Q in two passes over Q. The first finds Qᴴw. The second
// subtracts, and finds on its way what is left of w along Q. These overlaps are E = QᴴQ − I, and
// later columns allow for them, so they do not build up as in classical Gram-Schmidt. Only a column
// that has nearly cancelled needs a third pass.
#pragma once

#include "codelets/krylov/step.hpp"

namespace starling::codelets {

struct GmresScalars {
  static constexpr Slot slot = Slot::method;
  enum Stage {
    none,
    survey,         ///< The most that a row's size exceeds its diagonal entry
    start,          ///< dot = ‖S·r‖²
    product,        ///< size = wᴴw, for w = S·Az
    length,         ///< The same after w has been made orthogonal to Q, and dot = wᴴ(S·r)
    residual,       ///< The squared norms of r, and dot = ‖S·r‖²
    last_residual,  ///< The same, at the end of a cycle
  };

  static constexpr Role role_of(int stage) {
    if (stage == residual || stage == last_residual) return Role::convergence;
    if (stage == survey) return Role::maxima;
    return stage == length ? Role::step_length : Role::sums;
  }

  Wide alpha;       ///< r's part along the new column of Q.
  double diagonal;  ///< Of U's new column.
  double ww_before;
  // ‖S·r‖². The last is 0 unless the cycle has taken a step and fallen short of its
  // aim.
  double rr_at_start, rr_now, rr_at_end;
  /// The next direction comes from r. That would be nearly the last one again after a step that has
  /// gained little, and it then comes from Q's last column.
  bool follows_residual;
  bool has_scaled_columns;

  STARLING_ANYWHERE void advance(Stage stage, const Sums& sums, KrylovScalars& state) {
    if (stage == start) return begin(sums.dot.real, state);
    if (stage == length) return find_step(sums, state);
    if (stage == survey) {
      has_scaled_columns = sums.size > 16;
      return;
    }
    if (stage == product) {
      ww_before = sums.size;
      return;
    }
    state.count_iteration(sums);
    follows_residual = sums.dot.real <= 0.81 * rr_now;
    rr_now = sums.dot.real;
    rr_at_end = state.claimed ? 0 : rr_now;
    if (stage == last_residual && state.phase == Phase::iterating) state.phase = Phase::checking;
  }

 private:
  STARLING_ANYWHERE void begin(double true_rr, KrylovScalars& state) {
    const double expected = state.iterations > 0 ? rr_at_end : 0;
    rr_at_end = 0;
    if (expected > 0 && true_rr > 4 * expected) {
      // Only rounding parts the two. The stopping test knows what to do at that floor.
      state.claimed = true;
      state.phase = Phase::checking;
    } else if (expected > 0 && expected > (1 - 1e-6) * rr_at_start) {
      state.stop(Status::not_converged);  // The next cycle would repeat the last.
    } else {
      rr_at_start = rr_now = true_rr;
      follows_residual = true;
      state.start_iterating();
    }
  }

  STARLING_ANYWHERE void find_step(const Sums& sums, KrylovScalars& state) {
    if (!std::isfinite(ww_before + sums.size)) {
      state.stop(Status::not_finite);
    } else if (sums.size <= squared_modulus(4 * state.settings.tolerances.epsilon) * ww_before) {
      state.break_down();
    } else {
      diagonal = std::sqrt(sums.size);
      alpha = (1 / diagonal) * sums.dot;
    }
    state.stepping = state.phase == Phase::iterating;
  }
};

template <class D>
struct GmresSurvey {
  STARLING_STEP(GmresScalars, "largest_entry", 1);
  const D* inverse_sizes;
  const D* d;  ///< Left out if it says nothing of the columns' scales.

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& sums) const {
    const double ratio = d != nullptr ? magnitude(doubled(d[i])) / weight_of(inverse_sizes, i) : 0;
    sums.include(Sums{Wide{0, 0}, ratio, 0}, Reduction::maximum);
  }
};

/// Makes S, which is never 0, so that it can be divided out again. With the stopping test's
/// weights, a restarted iteration stalls where only the rows are scaled. With the rows' sizes it
/// does so where the columns are too.
template <class D>
struct GmresWeigh {
  STARLING_STEP(GmresScalars, "weigh", 1);
  const D* inverse_sizes;
  const D* u;
  D* weights;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    using Limits = std::numeric_limits<decltype(real_part(D{}))>;
    const double weight =
        c.own.has_scaled_columns ? weight_of(u, i) : weight_of(inverse_sizes, i) * c.row_unit;
    weights[i] = rounded_to<D>({std::fmin(std::fmax(weight, Limits::min()), Limits::max()), 0});
  }
};

template <class D>
struct GmresStart {
  STARLING_STEP(GmresScalars, "residual", 4);
  const D* r;
  const D* weights;

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& sums) const {
    sums.dot.real += squared_modulus(weight_of(weights, i) * doubled(r[i]));
  }
};

/// z = d·s times the first constant, where s is r or S⁻¹ times Q's last column. If the second
/// constant is set, z is S times that.
template <class D>
struct GmresDirection {
  STARLING_STEP(GmresScalars, "scale_solution", 2);
  const D* r;
  const D* last_q;  ///< Left out in a cycle's first iteration.
  const D* weights;
  const D* d;
  D* z;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    const double weight = weight_of(weights, i);
    const bool is_weighted = c.constants[1] != 0;
    const D s = c.own.follows_residual
                    ? scaled_by(c.constants[0], scaled_by(is_weighted ? weight : 1, r[i]))
                    : scaled_by(c.constants[0] / (is_weighted ? 1 : weight), last_q[i]);
    z[i] = d != nullptr ? d[i] * s : s;
  }
};

/// After the product A·z: w = S·Az, and z joins Z.
template <class D>
struct GmresProduct {
  STARLING_STEP(GmresScalars, "spmv", 3);
  const D* z;
  const D* weights;
  D* kept_z;
  D* w;

  STARLING_ANYWHERE void operator()(Index i, D product, const Known& /*c*/, Sums& sums) const {
    const D value = scaled_by(weight_of(weights, i), product);
    sums.size += squared_modulus(doubled(value));
    kept_z[i] = z[i];
    w[i] = value;
  }
};

template <class D>
struct GmresLength {
  STARLING_STEP(GmresScalars, "cg_turn", 5);
  const D* w;
  const D* r;
  const D* weights;

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& sums) const {
    sums.add_product(doubled(w[i]), weight_of(weights, i) * doubled(r[i]));
    sums.size += squared_modulus(doubled(w[i]));
  }
};

/// w joins Q at unit length, and r loses its part along it.
template <class D>
struct GmresResidual {
  STARLING_STEP(GmresScalars, "cg_residual", 8);
  const D* w;
  const D* weights;
  const D* u;
  D* q;
  D* r;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const D unit = scaled_by(1 / c.own.diagonal, w[i]);
    const double weight = weight_of(weights, i);
    const D value = r[i] - rounded_to<D>((1 / weight) * (c.own.alpha * widened(unit)));
    sums.dot.real += squared_modulus(weight * doubled(value));
    c.add_to_norms(value, weight_of(u, i), sums);
    q[i] = unit;
    r[i] = value;
  }
};

// The next three steps are for iteration j, their first constant. They have short vectors, and E's
// entries above its diagonal, column after column.

/// h = (I − E)·Qᴴw, which stands for (QᴴQ)⁻¹·Qᴴw.
template <class D>
struct GmresCoefficients {
  STARLING_STEP(GmresScalars, "assign", 1);
  const D* parts;
  const D* overlaps;
  D* h;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    const auto j = static_cast<Index>(c.constants[0]);
    if (i >= j) return;
    D correction{};
    for (Index k = 0; k < i; ++k)
      correction = correction + conjugate(overlaps[i * (i - 1) / 2 + k]) * parts[k];
    for (Index k = i + 1; k < j; ++k)
      correction = correction + overlaps[k * (k - 1) / 2 + i] * parts[k];
    h[i] = parts[i] - correction;
  }
};

/// The coefficients of the third pass: zeros, unless w has shrunk more than tenfold.
template <class D>
struct GmresRemainder {
  STARLING_STEP(GmresScalars, "assign", 1);
  const D* h;
  const D* left;
  D* again;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    double removed = 0;
    for (Index k = 0; k < static_cast<Index>(c.constants[0]); ++k)
      removed += squared_modulus(doubled(h[k]));
    again[i] = removed <= 0.99 * c.own.ww_before ? D{} : left[i];
  }
};

/// Writes column j of U and of E, and entry j of Qᴴr.
template <class D>
struct GmresColumn {
  STARLING_STEP(GmresScalars, "assign", 1);
  const D* h;
  const D* left;
  const D* again;
  D* column;
  D* overlaps;
  D* y;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    if (i < static_cast<Index>(c.constants[0])) {
      overlaps[i] = scaled_by(1 / c.own.diagonal, left[i] - again[i]);
      column[i] = h[i] + again[i];
    } else {
      column[i] = rounded_to<D>({c.own.diagonal, 0});
      y[i] = rounded_to<D>(c.own.alpha);
    }
  }
};

/// x −= v, in x's units.
template <class D>
struct GmresSolution {
  STARLING_STEP(GmresScalars, "scale_solution", 2);
  const D* v;
  D* x;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    x[i] = x[i] - c.x_scale * v[i];
  }
};

#define STARLING_GMRES_STEPS(vector, product, T)                                               \
  vector(GmresSurvey, T) vector(GmresWeigh, T) vector(GmresStart, T) vector(GmresDirection, T) \
      vector(GmresLength, T) vector(GmresResidual, T) vector(GmresColumn, T)                   \
          vector(GmresCoefficients, T) vector(GmresRemainder, T) vector(GmresSolution, T)      \
              product(GmresProduct, T)

}  // namespace starling::codelets
