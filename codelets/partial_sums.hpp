// A row block's share of a dot product. Each block has a tile of its own for it, since tasks that
// added to one scalar would run one at a time, and in an order that changes from run to run.
#pragma once

#include <array>

#include "codelets/codelet.hpp"

namespace starling::codelets {

enum class Reduction { sum, maximum };

/// Two sums that one pass over the data makes.
struct Sums {
  double first = 0;
  double second = 0;

  STARLING_ANYWHERE void include(const Sums& other, Reduction reduction) {
    if (reduction == Reduction::sum) {
      first += other.first;
      second += other.second;
    } else if (other.first > first) {
      first = other.first;
    }
  }
};

/// A CPU body leaves one term, and a kernel one for each of its thread blocks.
struct PartialSums {
  static constexpr int capacity = 2048;

  int count = 0;
  std::array<Sums, capacity> terms;

  void set(const Sums& sums) {
    count = 1;
    terms[0] = sums;
  }
};

/// So that the addresses of all blocks' sums fit in a kernel's arguments.
inline constexpr Index most_row_blocks = 128;

}  // namespace starling::codelets
