// The steps that estimate the error in a solver's x. Their sums belong to `FrameScalars`.
#pragma once

#include "codelets/krylov/frame_steps.hpp"

namespace starling::codelets {

template <class D>
struct Ones {
  STARLING_STEP(FrameScalars, "assign", 0);
  D* to;

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& /*sums*/) const {
    to[i] = rounded_to<D>({1, 0});
  }
};

/// Entries from −1 to 2 that look random, each over its row's weight. Their mean is positive, even
/// over the first few, since what A nearly annihilates often has one sign.
template <class D>
struct RandomRightSide {
  STARLING_STEP(FrameScalars, "assign", 0);
  const D* u;
  D* to;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    to[i] = rounded_to<D>({(0.5 - 1.5 * scatter(c.first_row + i)) / weight_of(u, i), 0});
  }
};

/// Each entry of x times the first constant and a random number. Little cancels in a product with
/// that, which therefore has the size of the terms that A·x rounds.
template <class D>
struct RandomMultiples {
  STARLING_STEP(FrameScalars, "scale_solution", 1);
  const D* x;
  D* to;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    to[i] = scaled_by(c.constants[0] * scatter(c.first_row + i), x[i]);
  }
};

/// dot = Σrᵢ, size = Σ1/uᵢ
template <class D>
struct SumOfEntries {
  STARLING_STEP(FrameScalars, "residual", 2);
  const D* r;
  const D* u;

  STARLING_ANYWHERE void operator()(Index i, const Known& /*c*/, Sums& sums) const {
    sums.add_product(Wide{1, 0}, widened(r[i]));
    sums.size += 1 / weight_of(u, i);
  }
};

/// toᵢ = rᵢ − m/uᵢ, with its squared norms. The two constants are the parts of m.
template <class D>
struct SubtractMean {
  STARLING_STEP(FrameScalars, "residual", 4);
  const D* r;
  const D* u;
  D* to;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const double weight = weight_of(u, i);
    const D value = r[i] - rounded_to<D>({c.constants[0] / weight, c.constants[1] / weight});
    c.add_to_norms(value, weight, sums);
    to[i] = value;
  }
};

/// The sizes of wᵢrᵢ and of xᵢ, each times one of the constants: the largest, or the sums of their
/// squares.
template <class D, Reduction reduction>
struct Sizes {
  STARLING_STEP(FrameScalars, "residual", 4);
  const D* r;
  const D* w;
  const D* x;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& sums) const {
    const double of_r = c.constants[0] * (weight_of(w, i) * magnitude(doubled(r[i])));
    const double of_x = c.constants[1] * magnitude(doubled(x[i]));
    sums.include(reduction == Reduction::sum ? Sums{Wide{0, 0}, of_r * of_r, of_x * of_x}
                                             : Sums{Wide{0, 0}, of_r, of_x},
                 reduction);
  }
};

template <class D>
struct LargestSizes : Sizes<D, Reduction::maximum> {};
template <class D>
struct SquaredSizes : Sizes<D, Reduction::sum> {};

/// x += e times the first constant.
template <class D>
struct AddCorrection {
  STARLING_STEP(FrameScalars, "scale_solution", 2);
  const D* e;
  D* x;

  STARLING_ANYWHERE void operator()(Index i, const Known& c, Sums& /*sums*/) const {
    x[i] = x[i] + scaled_by(c.constants[0], e[i]);
  }
};

#define STARLING_CONFIRMATION_STEPS(vector, product, T)                                      \
  vector(Ones, T) vector(RandomRightSide, T) vector(SumOfEntries, T) vector(SubtractMean, T) \
      vector(LargestSizes, T) vector(SquaredSizes, T) vector(AddCorrection, T)               \
          vector(RandomMultiples, T)

}  // namespace starling::codelets
