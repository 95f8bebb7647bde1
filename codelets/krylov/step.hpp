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
  using Known = Owner::Coefficients<D>;                  \
  static constexpr std::string_view name = step_name;    \
  static constexpr double flops = flops_per_entry

namespace starling::codelets {

/// The scalars that any step may read, in the vectors' precision. A kernel loads those that it
/// uses.
template <class D>
struct Units {
  STARLING_ANYWHERE explicit Units(const KrylovScalars& state)
      : x_scale(rounded_to<D>({state.x_scale, 0})), plain_unit(state.plain_unit) {}

  /// Adds an entry of a residual to both its squared norms.
  STARLING_ANYWHERE void add_to_norms(D entry, double weight, Sums& sums) const {
    sums.size += squared_modulus(plain_unit * doubled(entry));
    sums.scaled += squared_modulus(weight * doubled(entry));
  }

  D x_scale;
  double plain_unit;
};

template <class D>
STARLING_ANYWHERE double weight_of(const D* u, Index i) {
  return u != nullptr ? real_part(u[i]) : 1;
}

/// Keeps a product as q, and sums wᴴq and the size of that sum's terms.
template <class D>
STARLING_ANYWHERE void project(D w, D product, D& q, Sums& sums) {
  q = product;
  sums.add_product(doubled(w), doubled(product));
  sums.size += magnitude(doubled(w)) * magnitude(doubled(product));
}

}  // namespace starling::codelets
