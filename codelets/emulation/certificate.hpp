// Scales the rows of A and the columns of B to integers, and proves that rounding them is harmless.
//
// Call those rows and columns vectors. Each is multiplied by a power of two, s for a and t for b,
// and rounded. All that follows is exact, so an entry of the product is off by at most
//
//     (‖b‖₁ / s + ‖a‖₁ / t) / 2 + k / (4·s·t),
//
// and that must not exceed √k·u·|a|·|b|. For complex vectors, 2 becomes √2 and 4 becomes 2.
//
// A vector's magnitudes are its |entries| times a gain g that makes their mean 56. In those units
// the condition reads: the dot product of two vectors' magnitudes is at least the sum of their
// demands, 28·√k·g / (s·u) for each. One percent more covers the last term and the rounding of the
// norms. The least of all those dot products is bounded from below in two ways: by the spreads of
// the magnitudes, which costs nothing, and by an 8-bit product of the magnitudes rounded down.
#pragma once

#include <algorithm>
#include <limits>
#include <numbers>

#include "codelets/emulation/residues.hpp"
#include "codelets/support/plain_complex.hpp"

namespace starling::codelets::emulation {

/// A product takes the fewest moduli, or one or two more. Each gives its factors four more bits.
inline constexpr int choices = 3;
inline constexpr int no_choice = -1;
template <Scalar T>
inline constexpr int fewest_moduli = sizeof(Real<T>) == sizeof(float) ? 7 : 14;
template <Scalar T>
inline constexpr int parts_of = is_complex<T> ? complex_parts : 1;

inline constexpr double mean_magnitude = 56;
inline constexpr unsigned largest_magnitude = 255;

STARLING_ANYWHERE inline double absolute(double entry) { return std::fabs(entry); }
/// Not zero where the square underflows.
STARLING_ANYWHERE inline double absolute(Wide entry) {
  return std::fmax(std::sqrt(squared_modulus(entry)), magnitude(entry));
}

struct Norms {
  double sum = 0;
  double squares = 0;

  template <class Entry>
  STARLING_ANYWHERE void add(Entry entry) {
    sum += absolute(entry);
    squares += squared_modulus(entry);
  }
};

/// How one vector becomes integers. The default suits a vector of zeros.
struct Scale {
  double gain = 0;
  std::array<double, choices> power{1, 1, 1};

  /// Products with a vector of zeros are exact, so its magnitudes must not lower the bound.
  [[nodiscard]] STARLING_ANYWHERE unsigned magnitude_of(double size) const {
    const double scaled = size * gain;
    return gain > 0 && scaled < largest_magnitude ? static_cast<unsigned>(scaled)
                                                  : largest_magnitude;
  }
};

STARLING_ANYWHERE inline std::int64_t integer_part(double entry, double power, int /*part*/) {
  return std::llrint(entry * power);
}
/// The parts are those of `rebuilt_complex`.
STARLING_ANYWHERE inline std::int64_t integer_part(Wide entry, double power, int part) {
  return (part != 1 ? std::llrint(entry.real * power) : 0) +
         (part != 0 ? std::llrint(entry.imag * power) : 0);
}

/// What a vector asks of the certificate, or the most that any vector of a factor asks.
struct Demands {
  std::array<double, choices> by_choice{};
  double spread = 0;  ///< The magnitudes' standard deviation over their mean.
};

/// For vectors of one length and precision.
struct Scaler {
  double depth;
  std::array<double, choices> longest;  ///< The 2-norm that keeps a dot product within ±P/2.
  double demand_per_gain;
  double range;  ///< A 2-norm beyond it, or under its reciprocal, could overflow or underflow.

  template <Scalar T>
  static Scaler of(Index depth) {
    constexpr double roundoff = std::numeric_limits<Real<T>>::epsilon() / 2;
    const double rounding = is_complex<T> ? std::numbers::sqrt2 / 2 : 0.5;
    Scaler scaler{
        .depth = real_of(depth),
        .demand_per_gain = 1.01 * rounding * mean_magnitude * std::sqrt(real_of(depth)) / roundoff,
        .range = sizeof(Real<T>) == sizeof(float) ? 0x1p60 : 0x1p400};
    for (int choice = 0; choice < choices; ++choice) {
      const auto all = static_cast<double>(product_of_moduli(0, fewest_moduli<T> + choice));
      scaler.longest[choice] = 0.995 * std::sqrt(all / 2);
    }
    return scaler;
  }

  /// A vector with a NaN or an infinity, or out of range, demands more than any product can give.
  STARLING_ANYWHERE Scale scale(const Norms& norms, Demands& demands) const {
    Scale result;
    demands = {};
    if (norms.sum == 0 && norms.squares == 0) return result;
    const double length = std::sqrt(norms.squares);
    if (!(length < range && length > 1 / range)) {
      for (double& demand : demands.by_choice) demand = HUGE_VAL;
      return result;
    }
    result.gain = mean_magnitude * depth / norms.sum;
    for (int choice = 0; choice < choices; ++choice) {
      result.power[choice] = std::ldexp(1.0, std::ilogb(longest[choice] / length));
      demands.by_choice[choice] = demand_per_gain * result.gain / result.power[choice];
    }
    demands.spread = std::sqrt(depth * norms.squares / (norms.sum * norms.sum) - 1 + 1e-6);
    return result;
  }
};

/// All zero bits at the start of a product.
struct Certificate {
  std::array<Demands, 2> demands;  ///< By factor.
  /// The complement of the least entry in the product of the magnitudes, so that zero bits stand
  /// for none seen.
  unsigned not_least = 0;

  /// Their product costs as much as one more modulus, so it is the last resort.
  [[nodiscard]] STARLING_ANYWHERE bool needs_magnitudes(Index depth) const {
    return choice_for(bound_by_spreads(depth)) == no_choice &&
           choice_for(real_of(depth) * mean_magnitude * largest_magnitude) != no_choice;
  }

  /// How many moduli beyond the fewest keep the bound, or `no_choice`.
  [[nodiscard]] STARLING_ANYWHERE int choice(Index depth) const {
    // Where a few entries dominate, their roundings do not average out, and the error would come
    // nearer to the bound than cuBLAS's does.
    constexpr double margin = 4;
    return choice_for(needs_magnitudes(depth) ? ~not_least / margin : bound_by_spreads(depth));
  }

 private:
  /// Two vectors' covariance is at least minus the product of their standard deviations.
  [[nodiscard]] STARLING_ANYWHERE double bound_by_spreads(Index depth) const {
    return real_of(depth) * mean_magnitude * mean_magnitude *
           (1 - demands[left].spread * demands[right].spread);
  }
  [[nodiscard]] STARLING_ANYWHERE int choice_for(double least) const {
    for (int each = 0; each < choices; ++each) {
      if (demands[left].by_choice[each] + demands[right].by_choice[each] <= least) return each;
    }
    return no_choice;
  }
};

}  // namespace starling::codelets::emulation
