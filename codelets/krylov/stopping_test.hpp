// When a Krylov solver has converged, has reached the rounding floor, or has diverged.
//
// ‖b − Ax‖ / ‖b‖ alone sees only the largest rows: where a huge diagonal holds boundary values, it
// passes after one iteration. So the residual must be small in a scaled norm too, which weighs the
// rows alike; see `Weigh`.
#pragma once

#include <limits>

#include "codelets/support/plain_complex.hpp"

namespace starling::codelets {

/// The bound on both relative residuals, unless the caller sets one.
template <Scalar T>
inline constexpr double default_tolerance = std::is_same_v<Real<T>, float> ? 1e-5 : 1e-8;

struct SquaredNorms {
  double plain = 0;
  double scaled = 0;

  [[nodiscard]] STARLING_ANYWHERE bool within(SquaredNorms bound) const {
    return plain <= bound.plain && scaled <= bound.scaled;
  }
  [[nodiscard]] STARLING_ANYWHERE bool are_finite() const { return std::isfinite(plain + scaled); }

  STARLING_ANYWHERE friend SquaredNorms operator*(double factor, SquaredNorms a) {
    return {factor * a.plain, factor * a.scaled};
  }
  STARLING_ANYWHERE friend SquaredNorms larger(SquaredNorms a, SquaredNorms b) {
    return {std::fmax(a.plain, b.plain), std::fmax(a.scaled, b.scaled)};
  }
};

struct Tolerances {
  double relative = 0;  ///< The caller's, as is the next. 0 if it is not set.
  double absolute = 0;
  double by_default = 0;
  double epsilon = 0;       ///< Of the vectors' precision.
  double scaled_share = 1;  ///< Of the tolerance, for the scaled norm.

  /// A caller who sets one asks about the residual alone.
  [[nodiscard]] STARLING_ANYWHERE bool are_set() const { return relative > 0 || absolute > 0; }
};

struct StoppingTest {
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  SquaredNorms goal;        ///< For the true residual.
  SquaredNorms acceptable;  ///< For a true residual that rounding keeps above the goal.
  SquaredNorms aim;         ///< For the recurrence's residual.
  SquaredNorms least_aim;   ///< Below it, the recurrence would go on with no gain in x.
  SquaredNorms ceiling;
  SquaredNorms best_miss{infinity, infinity};

  /// `unit` turns the caller's residuals into those of the plain norm.
  STARLING_ANYWHERE void start(const Tolerances& given, SquaredNorms b, double unit) {
    const double relative = given.relative > 0 ? given.relative : given.by_default;
    const double absolute = squared_modulus(given.absolute * unit);
    goal = squared_modulus(relative) * b;
    if (given.absolute > 0 && b.plain > 0) {
      if (given.relative == 0) goal.plain = 0;
      goal = larger(goal, {absolute, absolute / b.plain * b.scaled});
    }
    goal.scaled *= squared_modulus(given.scaled_share);
    // Half the digits of the default. The error in x is then smaller still, as a rule, since a
    // residual that is made of rounding errors has little part in A's weakest directions.
    acceptable = larger(goal, given.by_default * b);
    if (given.are_set()) acceptable.plain = goal.plain;
    least_aim = squared_modulus(given.epsilon / 4) * b;
    aim = larger(goal, least_aim);
  }

  /// `first` is the larger of b and the first residual. After this much growth, too few digits of
  /// it are left for the iteration to come back.
  STARLING_ANYWHERE void limit_growth(const Tolerances& given, SquaredNorms first) {
    ceiling = squared_modulus(std::fmin(1 / given.epsilon, 1e8)) * first;
  }

  [[nodiscard]] STARLING_ANYWHERE bool has_diverged(SquaredNorms r) const {
    return r.plain > ceiling.plain && r.scaled > ceiling.scaled;
  }

  /// For a true residual that misses the goal although the recurrence has met its aim. What parts
  /// the two is rounding, so the restart aims only a digit lower, which takes few iterations. If
  /// the one before it did not halve the true residual, that is at the floor, and this is false.
  STARLING_ANYWHERE bool aims_again(SquaredNorms r) {
    const bool has_gained = (r.plain > goal.plain && r.plain <= best_miss.plain / 4) ||
                            (r.scaled > goal.scaled && r.scaled <= best_miss.scaled / 4);
    best_miss = {std::fmin(best_miss.plain, r.plain), std::fmin(best_miss.scaled, r.scaled)};
    aim = larger(larger(0.25 * goal, (1.0 / 64) * r), least_aim);
    return has_gained;
  }
};

}  // namespace starling::codelets
