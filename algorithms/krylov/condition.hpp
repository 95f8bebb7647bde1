// What one solve has found out about A's condition, for the solves that follow.
#pragma once

#include <cmath>
#include <mutex>
#include <optional>

namespace starling::algorithms {

struct Condition {
  /// No entry of an error exceeds its residual's scaled norm times about this. Infinite if A is
  /// singular to working precision.
  double inverse_norm = 0;
  /// A maps constants to zero, and `inverse_norm` is for the vectors apart from those.
  bool ignores_mean = false;
  // Of that norm's two parts; see `codelets::Weigh`.
  double row_share = 0;
  double diagonal_share = 0;

  [[nodiscard]] bool is_singular() const { return std::isinf(inverse_norm); }
};

/// Solves on several threads may share it.
class KnownCondition {
 public:
  [[nodiscard]] std::optional<Condition> get() const {
    const std::lock_guard lock(mutex_);
    return condition_;
  }
  void set(const Condition& condition) {
    const std::lock_guard lock(mutex_);
    condition_ = condition;
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Condition> condition_;
};

}  // namespace starling::algorithms
