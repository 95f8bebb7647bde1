// How much longer an iteration is likely to take.
#pragma once

#include <algorithm>
#include <cmath>

namespace starling::api {

/// Extrapolates from the digits that the residuals have gained so far.
class TimeLeft {
 public:
  /// Each of the columns must gain so many digits.
  TimeLeft(double columns, double digits) : columns_(columns), digits_(digits) {}

  void note(double column, double relative_residual) {
    const double gained = std::fmin(-std::log10(relative_residual) / digits_, 1);
    if (!std::isnan(relative_residual)) done_ = std::max(done_, (column + gained) / columns_);
  }

  /// A residual may rest and then drop, or the reverse. So the answer stays near the time that has
  /// passed, which bounds what a wrong one can cost.
  [[nodiscard]] double after(double seconds) const {
    return seconds * std::clamp((1 - done_) / done_, 0.5, 4.0);
  }

 private:
  double columns_;
  double digits_;
  double done_ = 0;
};

}  // namespace starling::api
