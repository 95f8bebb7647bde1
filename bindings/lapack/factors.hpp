// Factors that live for one call of the drop-in.
#pragma once

#include "bindings/lapack/routine.hpp"

namespace starling::lapack {

struct Factors {
  const Library& starling;
  starling_factors* handle = nullptr;

  ~Factors() { starling.free_factors(handle); }

  [[nodiscard]] int info() const { return static_cast<int>(starling.info(handle)); }

  [[nodiscard]] starling_status solve(char op, starling_matrix b) const {
    return starling.solve(handle, op, b, offload_options());
  }

  /// For a driver, whose A has been overwritten, so that the call cannot be passed through any
  /// more. LAPACK goes on to solve whenever `info` is 0, also with factors that are not finite:
  /// those go to `solve_apart`.
  template <class Solve>
  [[nodiscard]] starling_status solve_after(starling_status factoring, starling_matrix b,
                                            Solve solve_apart) const {
    if (factoring == STARLING_SUCCESS) {
      return solve('N', b) >= 0 ? STARLING_SUCCESS : STARLING_FAILURE;
    }
    if (factoring > 0 && info() == 0) solve_apart();
    return factoring;
  }
};

}  // namespace starling::lapack
