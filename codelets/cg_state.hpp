// The scalars of conjugate gradients. They live in a tile, so a GPU never waits for the host.
#pragma once

#include <cmath>

#include "codelets/partial_sums.hpp"

namespace starling::codelets {

/// What the partial sums are that the scalars advance by.
enum class CgStage {
  largest_entry,  ///< max |bᵢ|
  right_side,     ///< bᴴb, bᴴM⁻¹b
  restart,        ///< rᴴr, rᴴM⁻¹r for the true residual
  curvature,      ///< pᴴAp
  residual,       ///< rᴴr, rᴴM⁻¹r after a step
};

/// Once `running` is false, every later step changes nothing, so the host need look only now and
/// then. All vectors but x are multiplied by `scale`, a power of two that brings b near 1, so that
/// the sums of squares stay in range.
struct CgState {
  double tolerance = 0;
  Index iteration_limit = 0;
  int largest_exponent = 0;  ///< That `scale` may have in the vectors' precision.

  double scale = 1;
  double bb = 0;
  double rr = 0;
  double rz = 0;
  double alpha = 0;
  double beta = 0;
  Index iterations = 0;
  Status status = Status::success;
  bool running = false;
  bool stepping = false;  ///< This iteration has a step length.

  STARLING_ANYWHERE void advance(CgStage stage, const Sums& sums) {
    switch (stage) {
      case CgStage::largest_entry:
        return choose_scale(sums.first);
      case CgStage::right_side:
        bb = sums.first;
        return judge(sums);
      case CgStage::restart:
        return judge(sums);
      case CgStage::curvature:
        return choose_step(sums.first);
      case CgStage::residual:
        if (!stepping) return;
        ++iterations;
        beta = sums.second / rz;
        return judge(sums);
    }
  }

 private:
  STARLING_ANYWHERE void stop(Status reason) {
    status = reason;
    running = false;
  }

  STARLING_ANYWHERE void choose_scale(double largest) {
    if (largest == 0 || !std::isfinite(largest)) return;
    scale = std::exp2(
        std::fmax(std::fmin(-std::logb(largest), 1.0 * largest_exponent), -1.0 * largest_exponent));
  }

  STARLING_ANYWHERE void choose_step(double curvature) {
    if (running) {
      alpha = rz / curvature;
      if (curvature <= 0) {
        stop(Status::not_positive_definite);
      } else if (!std::isfinite(curvature) || !std::isfinite(alpha)) {
        stop(Status::not_finite);
      }
    }
    stepping = running;
  }

  STARLING_ANYWHERE void judge(const Sums& sums) {
    rr = sums.first;
    rz = sums.second;
    running = true;
    if (!std::isfinite(rr) || !std::isfinite(rz)) return stop(Status::not_finite);
    if (rr <= tolerance * tolerance * bb) return stop(Status::success);
    if (rz <= 0) return stop(Status::not_positive_definite);
    if (iterations >= iteration_limit) return stop(Status::not_converged);
  }
};

}  // namespace starling::codelets
