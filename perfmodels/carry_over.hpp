// What a calibration is still good for once the BLAS, or its choice of kernels, has changed.
#pragma once

#include "perfmodels/calibration.hpp"

namespace starling::perfmodels {

inline bool same_but_for_blas(Identity a, const Identity& b) {
  a.blas = b.blas;
  return a == b;
}

/// `other` if it has the BLAS of `own`. Otherwise `own`, with the curves of `other` that no BLAS
/// has a part in: the GPU's and the bus's.
inline Calibration carried_over(Calibration other, Calibration own) {
  if (other.identity.blas == own.identity.blas) return other;
  for (const auto& [name, curve] : other.curves) {
    if (name.starts_with("cuda/") || name.starts_with("bus/")) own.curves[name] = curve;
  }
  return own;
}

}  // namespace starling::perfmodels
