// What norms accumulate, in double precision, on either processor. A tally starts as `{}`, takes in
// an entry with `include` and another tally with `merge`, and keeps a NaN. An entry of zero changes
// nothing. Members have no initializers, which a kernel's shared memory would not allow.
#pragma once

#include <cmath>

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <std::floating_point R>
STARLING_ANYWHERE double modulus(R value) {
  return std::fabs(static_cast<double>(value));
}

/// `hypot` is several times slower than a root, and drops a NaN beside an infinity.
template <std::floating_point R>
STARLING_ANYWHERE double modulus(R real, R imag) {
  const double x = real;
  const double y = imag;
  const double square = x * x + y * y;
  if constexpr (std::same_as<R, double>) {
    if (square > 0x1p1000 || (square < 0x1p-960 && (x != 0 || y != 0))) return std::hypot(x, y);
  }
  return std::sqrt(square);
}

struct SumOfModuli {
  double value;

  template <class... Parts>
  STARLING_ANYWHERE void include(Parts... entry) {
    value += modulus(entry...);
  }
  STARLING_ANYWHERE void merge(const SumOfModuli& other) { value += other.value; }
};

struct LargestModulus {
  static constexpr const char* name = "largest_modulus";

  double value;

  template <class... Parts>
  STARLING_ANYWHERE void include(Parts... entry) {
    merge({modulus(entry...)});
  }
  STARLING_ANYWHERE void merge(const LargestModulus& other) {
    if (other.value > value || std::isnan(other.value)) value = other.value;
  }
};

/// Blue's three sums, as in LAPACK's ?lassq: parts whose squares would leave the range are scaled
/// by a fixed power of two. That takes one pass and no division.
struct SumOfSquares {
  static constexpr const char* name = "sum_of_squares";
  static constexpr double up = 0x1p537;
  static constexpr double down = 0x1p-538;

  double tiny;
  double ordinary;  ///< A NaN goes here.
  double huge;

  STARLING_ANYWHERE void include(float part) { ordinary += modulus(part) * modulus(part); }
  STARLING_ANYWHERE void include(double part) {
    const double size = modulus(part);
    if (size > 0x1p486) {
      huge += (size * down) * (size * down);
    } else if (size < 0x1p-511) {
      tiny += (size * up) * (size * up);
    } else {
      ordinary += size * size;
    }
  }
  template <class R>
  STARLING_ANYWHERE void include(R real, R imag) {
    include(real);
    include(imag);
  }
  STARLING_ANYWHERE void merge(const SumOfSquares& other) {
    tiny += other.tiny;
    ordinary += other.ordinary;
    huge += other.huge;
  }

  [[nodiscard]] double root() const {
    if (huge > 0) return std::sqrt(huge + ordinary * down * down) / down;
    return modulus(std::sqrt(ordinary), std::sqrt(tiny) / up);
  }
};

}  // namespace starling::codelets
