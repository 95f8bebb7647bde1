// A step of a Krylov solver says what happens to one entry, for the cores and the GPU alike.
//
// Its members are its vectors, of which those that may be left out are then null. `d` is the
// inverse of A's diagonal, and `u` the weights of the scaled norm, which are left out where A's
// rows are all of about one size. A step reads all that it needs before it writes, since a kernel
// cannot move a load above a store that might alias it.
#pragma once

#include "codelets/krylov/state.hpp"

/// Opens a step: whose it is, the key of its model, and its real flops for each entry.
#define STARLING_STEP(Owner, step_name, flops_per_entry) \
  using Scalars = Owner;                                 \
  using Known = Coefficients<Owner, D>;                  \
  static constexpr std::string_view name = step_name;    \
  static constexpr double flops = flops_per_entry

namespace starling::codelets {

/// The scalars as a step reads them. A kernel loads only those that it uses.
template <class Scalars, class D>
struct Coefficients {
  STARLING_ANYWHERE Coefficients(KrylovScalars& state, const StepControl& control)
      : own(state.own<Scalars>()),
        constants(control.constants),
        first_row(control.first_row),
        x_scale(rounded_to<D>({state.x_scale, 0})),
        scale(rounded_to<D>({state.scale, 0})),
        plain_unit(state.plain_unit),
        row_unit(state.row_unit),
        row_share(state.row_share),
        diagonal_share(state.diagonal_share) {}

  /// Adds an entry of a residual to both its squared norms.
  STARLING_ANYWHERE void add_to_norms(D entry, double weight, Sums& sums) const {
    sums.size += squared_modulus(plain_unit * doubled(entry));
    sums.scaled += squared_modulus(weight * doubled(entry));
  }

  Scalars own;
  std::array<double, 2> constants;
  Index first_row;
  D x_scale, scale;
  double plain_unit, row_unit, row_share, diagonal_share;
};

template <class D>
STARLING_ANYWHERE double weight_of(const D* u, Index i) {
  return u != nullptr ? real_part(u[i]) : 1;
}

/// A number from −1 to 1 that looks random, and depends only on the row.
STARLING_ANYWHERE inline double scatter(Index row) {
  auto bits = static_cast<std::uint64_t>(row + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 31U)) * 0xd6e8feb86659fd93U;
  return static_cast<double>(bits >> 11U) * 0x1p-52 - 1;
}

/// In double precision, since a factor can be out of range where the product is not.
template <class D>
STARLING_ANYWHERE D scaled_by(double factor, D entry) {
  return rounded_to<D>(factor * widened(entry));
}

/// After a product: keeps it as q, and sums wᴴq and the size of that sum's terms. A method derives
/// a step from this, for its own scalars.
template <class Owner, class D>
struct Projection {
  STARLING_STEP(Owner, "spmv", 2);
  const D* w;
  D* q;

  STARLING_ANYWHERE void operator()(Index i, D product, const Known& /*c*/, Sums& sums) const {
    const D left = w[i];
    q[i] = product;
    sums.add_product(doubled(left), doubled(product));
    sums.size += magnitude(doubled(left)) * magnitude(doubled(product));
  }
};

}  // namespace starling::codelets
