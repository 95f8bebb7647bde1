// What each step of the Krylov solvers does to one entry, for the cores and the GPU alike.
//
// A step's members are its vectors, of which those that may be left out are then null. `d` is the
// inverse of A's diagonal, and `u` the weights of the scaled norm, which are left out where A's
// rows are all of about one size. A step reads all that it needs before it writes, since a kernel
// cannot move a load above a store that might alias it.
#pragma once

#include "codelets/krylov_state.hpp"

namespace starling::codelets {

/// What a step is told when it is submitted.
struct StepControl {
  Gate gate = Gate::always;
  Stage stage = Stage::none;
  /// Of a Chebyshev term: the weights of the last change and of the residual.
  double momentum = 0;
  double gain = 0;
  Index first_row = 0;
  /// The block is the only one, so the step itself advances the scalars by its sums.
  bool concludes = false;
};

/// The scalars in the vectors' precision.
template <class D>
struct Coefficients {
  STARLING_ANYWHERE Coefficients(const KrylovScalars& state, const StepControl& control)
      : alpha(rounded_to<D>(state.alpha)),
        beta(rounded_to<D>(state.beta)),
        omega(rounded_to<D>(state.omega)),
        x_scale(rounded_to<D>({state.x_scale, 0})),
        scale(rounded_to<D>({state.scale, 0})),
        momentum(rounded_to<D>({control.momentum, 0})),
        gain(rounded_to<D>({control.gain / state.largest_eigenvalue, 0})),
        product_scale(state.product_scale),
        plain_unit(state.plain_unit),
        row_unit(state.row_unit),
        row_share(state.row_share),
        diagonal_share(state.diagonal_share),
        first_row(control.first_row) {}

  /// Adds an entry of a residual to both its squared norms.
  STARLING_ANYWHERE void add_to_norms(D entry, double weight, Sums& sums) const {
    sums.size += squared_modulus(plain_unit * doubled(entry));
    sums.scaled += squared_modulus(weight * doubled(entry));
  }

  D alpha, beta, omega, x_scale, scale, momentum, gain;
  double product_scale, plain_unit, row_unit, row_share, diagonal_share;
  Index first_row;
};

template <class D>
STARLING_ANYWHERE double weight_of(const D* u, Index i) {
  return u != nullptr ? real_part(u[i]) : 1;
}

#define STARLING_STEP(step_name, flops_per_entry)     \
  static constexpr std::string_view name = step_name; \
  static constexpr double flops = flops_per_entry

// Steps of both solvers.

/// The largest |bᵢ|, and the largest binary exponent of |wᵢ·bᵢ| plus `exponent_offset`. NaNs are
/// passed over.
template <class D>
struct LargestEntry {
  STARLING_STEP("largest_entry", 0);
  const D* b;
  const D* w;  ///< The rows' inverse sizes. Left out with u.

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& /*c*/, Sums& sums) const {
    const double size = magnitude(doubled(b[i]));
    const double exponent =
        w != nullptr ? std::logb(size) + std::logb(real_part(w[i])) + exponent_offset : 0;
    sums.include({{}, size, exponent}, Reduction::maximum);
  }
};

/// r = scale·b, with its plain norm and the two parts of its scaled one.
template <class D>
struct RightSide {
  STARLING_STEP("right_side", 4);
  const D* b;
  const D* w;
  const D* d;  ///< Left out if the norm has no second part.
  D* r;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& sums) const {
    const D value = c.scale * b[i];
    const double size = magnitude(doubled(value));
    sums.size += squared_modulus(c.plain_unit * doubled(value));
    sums.scaled += squared_modulus(w != nullptr ? c.row_unit * (weight_of(w, i) * doubled(value))
                                                : doubled(value));
    if (d != nullptr) sums.dot.real += magnitude(doubled(d[i])) * c.row_unit * size * size;
    r[i] = value;
  }
};

/// The squared scaled norm is Σ|wᵢrᵢ|² / Σ|wᵢbᵢ|² + Σ|dᵢ||rᵢ|² / Σ|dᵢ||bᵢ|². Scaling the rows does
/// not change its first part, and scaling rows and columns alike does not change the second.
template <class D>
struct Weigh {
  STARLING_STEP("weigh", 6);
  const D* w;
  const D* d;
  D* u;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& /*sums*/) const {
    const double by_row = real_part(w[i]) * c.row_unit * std::sqrt(c.row_share);
    const double by_diagonal = d != nullptr && c.diagonal_share > 0
                                   ? magnitude(doubled(d[i])) * c.row_unit * c.diagonal_share
                                   : 0;
    constexpr double most = std::numeric_limits<decltype(real_part(D{}))>::max();
    u[i] = rounded_to<D>({std::fmin(std::hypot(by_row, std::sqrt(by_diagonal)), most), 0});
  }
};

template <class D>
struct Assign {
  STARLING_STEP("assign", 0);
  const D* from;  ///< Left out if it is 0.
  D* to;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& /*c*/, Sums& /*sums*/) const {
    to[i] = from != nullptr ? from[i] : D{};
  }
};

/// The largest |xᵢ − earlierᵢ|, and the largest |earlierᵢ|.
template <class D>
struct Change {
  STARLING_STEP("change", 1);
  const D* x;
  const D* earlier;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& /*c*/, Sums& sums) const {
    sums.include({{}, magnitude(doubled(x[i] - earlier[i])), magnitude(doubled(earlier[i]))},
                 Reduction::maximum);
  }
};

/// v = x, in the scaled system's units.
template <class D>
struct ScaleSolution {
  STARLING_STEP("scale_solution", 1);
  const D* x;
  D* v;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& /*sums*/) const {
    v[i] = (1 / real_part(c.x_scale)) * x[i];
  }
};

/// r = scale·b − A·v.
template <class D>
struct Residual {
  STARLING_STEP("residual", 4);
  const D* b;
  const D* av;  ///< May be left out.
  const D* u;
  D* r;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& sums) const {
    const D value = av != nullptr ? c.scale * b[i] - av[i] : c.scale * b[i];
    c.add_to_norms(value, weight_of(u, i), sums);
    r[i] = value;
  }
};

/// After a product: keeps it as q, and sums wᴴq and the size of that sum's terms.
template <class D>
struct Project {
  STARLING_STEP("spmv", 2);
  const D* w;
  D* q;

  STARLING_ANYWHERE void operator()(Index i, D product, const Coefficients<D>& /*c*/,
                                    Sums& sums) const {
    const auto weight = doubled(w[i]);
    q[i] = product;
    sums.add_product(weight, doubled(product));
    sums.size += magnitude(weight) * magnitude(doubled(product));
  }
};

// Conjugate gradients. Under Jacobi, z = d·r is never stored: making it again costs less.

/// Sums rᴴz. With p, also sets p = z.
template <class D>
struct CgTurn {
  STARLING_STEP("cg_turn", 2);
  const D* r;
  const D* z;  ///< Multiplied by d, if that is given.
  const D* d;
  D* p;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& /*c*/, Sums& sums) const {
    const D value = d != nullptr ? d[i] * z[i] : z[i];
    sums.add_product(doubled(r[i]), doubled(value));
    if (p != nullptr) p[i] = value;
  }
};

/// r −= α·q, with rᴴr and rᴴ(d·r).
template <class D>
struct CgResidual {
  STARLING_STEP("cg_residual", 4);
  const D* q;
  const D* d;
  const D* u;
  D* r;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& sums) const {
    const D value = r[i] - c.alpha * q[i];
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
  STARLING_STEP("cg_direction", 4);
  const D* z;  ///< Multiplied by d, if that is given.
  const D* d;
  D* p;
  D* x;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& /*sums*/) const {
    const D old = p[i];
    const D next = (d != nullptr ? d[i] * z[i] : z[i]) + c.beta * old;
    x[i] = x[i] + c.x_scale * (c.alpha * old);
    p[i] = next;
  }
};

// BiCGSTAB. y = M⁻¹p and z = M⁻¹s; under Jacobi, the steps that make p and s make those too. Its
// inner product is that of the scaled norm, or a few large rows would decide every step.

/// p = r and r̂ = u²·r, with rᴴr.
template <class D>
struct BicgstabStart {
  STARLING_STEP("bicgstab_start", 2);
  const D* r;
  const D* d;
  const D* u;
  D* shadow;
  D* p;
  D* y;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& sums) const {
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
  STARLING_STEP("bicgstab_half_step", 2);
  const D* v;
  const D* d;
  D* r;
  D* z;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& /*sums*/) const {
    const D s = r[i] - c.alpha * v[i];
    if (d != nullptr) z[i] = d[i] * s;
    r[i] = s;
  }
};

/// After a product: keeps it as t, and sums tᴴs and tᴴt.
template <class D>
struct BicgstabStabilizer {
  STARLING_STEP("spmv_stabilizer", 4);
  const D* s;
  const D* u;
  D* t;

  STARLING_ANYWHERE void operator()(Index i, D product, const Coefficients<D>& c,
                                    Sums& sums) const {
    const double weight = weight_of(u, i);
    const auto scaled = weight * (c.product_scale * doubled(product));
    sums.add_product(scaled, weight * doubled(s[i]));
    sums.size += squared_modulus(scaled);
    t[i] = product;
  }
};

/// x += α·y + ω·z and r = s − ω·t, with r̂ᴴr and rᴴr.
template <class D>
struct BicgstabFullStep {
  STARLING_STEP("bicgstab_full_step", 10);
  const D* y;
  const D* z;  ///< Left out if it is s.
  const D* t;
  const D* shadow;
  const D* u;
  D* r;
  D* x;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& sums) const {
    const D s = r[i];
    const D value = s - c.omega * t[i];
    sums.add_product(doubled(shadow[i]), doubled(value));
    c.add_to_norms(value, weight_of(u, i), sums);
    x[i] = x[i] + c.x_scale * (c.alpha * y[i] + c.omega * (z != nullptr ? z[i] : s));
    r[i] = value;
  }
};

/// p = r + β·(p − ω·v).
template <class D>
struct BicgstabDirection {
  STARLING_STEP("bicgstab_direction", 4);
  const D* r;
  const D* v;
  const D* d;
  D* p;
  D* y;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& /*sums*/) const {
    const D next = r[i] + c.beta * (p[i] - c.omega * v[i]);
    if (d != nullptr) y[i] = d[i] * next;
    p[i] = next;
  }
};

// The Chebyshev preconditioner. `gain` comes divided by the largest eigenvalue of d·A.

/// z = gain·d·r, with zᴴ|D|z. Without r, z is a fixed scatter of numbers from −1 to 1.
template <class D>
struct ScaleByDiagonal {
  STARLING_STEP("scale_by_diagonal", 4);
  const D* r;
  const D* d;
  D* z;

  STARLING_ANYWHERE void operator()(Index i, const Coefficients<D>& c, Sums& sums) const {
    const double inverse = magnitude(doubled(d[i]));
    const D value = r != nullptr
                        ? c.gain * (d[i] * r[i])
                        : rounded_to<D>({scatter(c.first_row + i) * std::sqrt(inverse), 0});
    z[i] = value;
    sums.size += squared_modulus(doubled(value)) / inverse;
  }

  STARLING_ANYWHERE static double scatter(Index row) {
    auto bits = static_cast<std::uint64_t>(row + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 31U)) * 0xd6e8feb86659fd93U;
    return static_cast<double>(bits >> 11U) * 0x1p-52 - 1;
  }
};

/// After the product A·z: next = z + momentum·(z − previous) + gain·d·(r − A·z).
template <class D>
struct ChebyshevTerm {
  STARLING_STEP("spmv_chebyshev", 7);
  const D* r;
  const D* d;
  const D* z;
  const D* previous;  ///< Left out if it is 0. It may be `next`.
  D* next;

  STARLING_ANYWHERE void operator()(Index i, D product, const Coefficients<D>& c,
                                    Sums& /*sums*/) const {
    const D change = previous != nullptr ? z[i] - previous[i] : z[i];
    next[i] = z[i] + c.momentum * change + c.gain * (d[i] * (r[i] - product));
  }
};

#undef STARLING_STEP

/// For explicit instantiations.
#define STARLING_FOR_EACH_VECTOR_STEP(apply, T)                                                \
  apply(LargestEntry, T) apply(RightSide, T) apply(Weigh, T) apply(Assign, T) apply(Change, T) \
      apply(ScaleSolution, T) apply(Residual, T) apply(CgTurn, T) apply(CgResidual, T)         \
          apply(CgDirection, T) apply(BicgstabStart, T) apply(BicgstabHalfStep, T)             \
              apply(BicgstabFullStep, T) apply(BicgstabDirection, T) apply(ScaleByDiagonal, T)
#define STARLING_FOR_EACH_PRODUCT_STEP(apply, T) \
  apply(Project, T) apply(BicgstabStabilizer, T) apply(ChebyshevTerm, T)

}  // namespace starling::codelets
