// A row block's share of a dot product. Each block has a tile of its own for it, since tasks that
// added to one scalar would run one at a time, and in an order that changes from run to run.
#pragma once

#include <array>

#include "codelets/support/plain_complex.hpp"

namespace starling::codelets {

enum class Reduction { sum, maximum };

/// What one pass over the data adds up, in double precision.
struct Sums {
  Wide dot{};
  // Never negative. A maximum is taken of these alone.
  double size = 0;
  double scaled = 0;

  /// Adds conj(a)·b to the dot product.
  STARLING_ANYWHERE void add_product(double a, double b) { dot.real += a * b; }
  STARLING_ANYWHERE void add_product(Wide a, Wide b) { dot = dot + Wide{a.real, -a.imag} * b; }

  STARLING_ANYWHERE void include(const Sums& other, Reduction reduction = Reduction::sum) {
    if (reduction == Reduction::sum) {
      dot = dot + other.dot;
      size += other.size;
      scaled += other.scaled;
    } else {
      if (other.size > size) size = other.size;
      if (other.scaled > scaled) scaled = other.scaled;
    }
  }
};

/// A CPU body leaves one term, and a kernel one for each of its thread blocks.
struct PartialSums {
  static constexpr int capacity = 2048;

  int count = 0;
  std::array<Sums, capacity> terms;
};

/// So that the addresses of all blocks' sums fit in a kernel's arguments.
inline constexpr Index most_row_blocks = 128;

}  // namespace starling::codelets
