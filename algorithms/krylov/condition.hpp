// What one solve has found out about A's condition, for the solves that follow.
#pragma once

#include <cmath>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <tuple>

#include <starling/options.hpp>

namespace starling::algorithms {

struct Condition {
  /// No entry of an error exceeds its residual's scaled norm times about this. Infinite if A is
  /// singular to working precision.
  double inverse_norm = 0;
  /// How many times less than that a residual with random signs counts, as rounding errors have.
  double cancellation = 1;
  /// A maps constants to zero, and `inverse_norm` is for the vectors apart from those.
  bool ignores_mean = false;
  // Of the two parts of the residual's scaled norm, when the probe ran; see `codelets::Weigh`.
  double row_share = 0;
  double diagonal_share = 0;

  [[nodiscard]] bool is_singular() const { return std::isinf(inverse_norm); }
};

/// Kept for each solver, since a probe that is too hard for one may not be for another. Solves on
/// several threads may share it.
class KnownCondition {
 public:
  /// The method, the preconditioner and the restart.
  using Solver = std::tuple<std::string_view, starling::Preconditioner, Index>;

  [[nodiscard]] std::optional<Condition> get(const Solver& solver) const {
    const std::lock_guard lock(mutex_);
    const auto found = conditions_.find(solver);
    return found != conditions_.end() ? std::optional(found->second) : std::nullopt;
  }
  void set(const Solver& solver, const Condition& condition) {
    const std::lock_guard lock(mutex_);
    conditions_[solver] = condition;
  }

 private:
  mutable std::mutex mutex_;
  std::map<Solver, Condition> conditions_;
};

}  // namespace starling::algorithms
