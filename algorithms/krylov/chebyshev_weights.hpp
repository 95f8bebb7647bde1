// The weights of Chebyshev's iteration: of the residual, and of the last change.
#pragma once

#include <array>
#include <utility>

namespace starling::algorithms {

class ChebyshevWeights {
 public:
  /// For the eigenvalues in that interval.
  ChebyshevWeights(double lower, double upper)
      : centre_((upper + lower) / 2), radius_((upper - lower) / 2), rho_(radius_ / centre_) {}

  [[nodiscard]] std::array<double, 2> first() const { return {1 / centre_, 0}; }
  std::array<double, 2> next() {
    const double last_rho = std::exchange(rho_, 1 / (2 * centre_ / radius_ - rho_));
    return {2 * rho_ / radius_, rho_ * last_rho};
  }

 private:
  double centre_;
  double radius_;
  double rho_;
};

}  // namespace starling::algorithms
