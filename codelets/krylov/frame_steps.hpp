// The steps that surround any method: scaling the system, and taking its true residual.
#pragma once

#include "codelets/krylov/step.hpp"

namespace starling::codelets {

/// They keep all that they find in the state itself.
struct FrameScalars {
  static constexpr Slot slot = Slot::method;
  enum Stage {
    none,
    largest_entry,
    right_side,
    true_residual,
    maxima,  ///< These and `totals` are kept for the host to read.
    totals,
    symmetry_probe,    ///< dot = rᴴAp, size = Σ|rᵢ||(Ap)ᵢ|
    symmetry_verdict,  ///< The same with r and p exchanged
  };

  static constexpr Role role_of(int stage) {
    return stage == largest_entry || stage == maxima ? Role::maxima : Role::sums;
  }

  STARLING_ANYWHERE static void advance(Stage stage, const Sums& sums, KrylovScalars& state) {
    if (stage == largest_entry) state.choose_scales(sums);
    if (stage == right_side) state.set_goal(sums);
    if (stage == true_residual) state.check({sums.size, sums.scaled});
    if (stage == maxima || stage == totals || stage == symmetry_probe) state.probe = sums;
    if (stage == symmetry_verdict) judge_symmetry(sums, state);
  }

 private:
  // For a Hermitian A the two products are conjugates. A few wrong digits in its entries, as from
  // a file, do no harm.
  STARLING_ANYWHERE static void judge_symmetry(const Sums& mirrored, KrylovScalars& state) {
    const double gap = magnitude(state.probe.dot - Wide{mirrored.dot.real, -mirrored.dot.imag});
    const double harmless = std::fmax(1e-6, 100 * state.settings.tolerances.epsilon);
    if (gap > harmless * (state.probe.size + mirrored.size)) {
      state.status = Status::not_symmetric;
      if (state.phase != Phase::done) state.phase = Phase::checking;
    }
  }
};

/// The largest |bᵢ|, and the largest binary exponent of |wᵢ·bᵢ| plus `exponent_offset`. NaNs are
/// passed over.
template <class D>
struct LargestEntry {
  STARLING_STEP(FrameScalars, "largest_entry", 0);
  const D* b;
  const D* w;  ///< The rows' inverse sizes. Left out with u.

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& sums) const {
    const double size = magnitude(doubled(b[i]));
    const double exponent =
        w != nullptr ? std::logb(size) + std::logb(real_part(w[i])) + exponent_offset : 0;
    sums.include(Sums{Wide{0, 0}, size, exponent}, Reduction::maximum);
  }
};

/// r = scale·b, with its plain norm and the two parts of its scaled one.
template <class D>
struct RightSide {
  STARLING_STEP(FrameScalars, "right_side", 4);
  const D* b;
  const D* w;
  const D* d;  ///< Left out if the norm has no second part.
  D* r;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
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
  STARLING_STEP(FrameScalars, "weigh", 6);
  const D* w;
  const D* d;
  D* u;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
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
  STARLING_STEP(FrameScalars, "assign", 0);
  const D* from;  ///< Left out if it is 0.
  D* to;

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& /*sums*/) const {
    to[i] = from != nullptr ? from[i] : D{};
  }
};

/// v = x, in the scaled system's units.
template <class D>
struct ScaleSolution {
  STARLING_STEP(FrameScalars, "scale_solution", 1);
  const D* x;
  D* v;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    v[i] = (1 / real_part(c.x_scale)) * x[i];
  }
};

/// r = scale·b − A·v.
template <class D>
struct Residual {
  STARLING_STEP(FrameScalars, "residual", 4);
  const D* b;
  const D* av;  ///< May be left out.
  const D* u;
  D* r;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const D value = av != nullptr ? c.scale * b[i] - av[i] : c.scale * b[i];
    c.add_to_norms(value, weight_of(u, i), sums);
    r[i] = value;
  }
};

/// After a product: keeps it as q.
template <class D>
struct KeepProduct {
  STARLING_STEP(FrameScalars, "spmv", 0);
  D* q;

  STARLING_ANYWHERE void operator()(Index i, D product, const Known& /*c*/, Sums& /*sums*/) const {
    q[i] = product;
  }
};

/// After a product: to = from + that times the first constant.
template <class D>
struct AddProduct {
  STARLING_STEP(FrameScalars, "spmv", 2);
  const D* from;  ///< Left out if it is 0. It may be `to`.
  D* to;

  STARLING_ANYWHERE void operator()(Index i, D product, const Known& c, Sums& /*sums*/) const {
    const D term = rounded_to<D>({c.constants[0], 0}) * product;
    to[i] = from != nullptr ? from[i] + term : term;
  }
};

template <class D>
struct SymmetryProbe : Projection<FrameScalars, D> {};

#define STARLING_FRAME_STEPS(vector, product, T)                                                  \
  vector(LargestEntry, T) vector(RightSide, T) vector(Weigh, T) vector(Assign, T)                 \
      vector(ScaleSolution, T) vector(Residual, T) product(KeepProduct, T) product(AddProduct, T) \
          product(SymmetryProbe, T)

}  // namespace starling::codelets
