// What factoring a panel records for each of its columns.
#pragma once

#include <cstdint>

#include "codelets/support/plain_complex.hpp"

namespace starling::codelets {

/// Rows count from the top of the panel, from 0. Exchanges must be made in order; the two sources
/// give their combined effect, as moves that a GPU can make all at once.
struct Pivot {
  std::int32_t row;           ///< Row i was exchanged with this one.
  std::int32_t upper_source;  ///< The row that ends up as row i.
  std::int32_t lower_source;  ///< The row that ends up as row `row`.
  std::int32_t flaws;         ///< Of U(i, i), as the bits below.
  float size;                 ///< Of U(i, i).

  static constexpr std::int32_t zero = 1;
  static constexpr std::int32_t not_finite = 2;

  /// Of row i, as if it had not been exchanged.
  template <class D>
  STARLING_ANYWHERE static Pivot in_place(std::int32_t i, D entry) {
    return {i, i, i, flaws_of(entry), static_cast<float>(size_of_entry(entry))};
  }

  template <class D>
  STARLING_ANYWHERE static std::int32_t flaws_of(D entry) {
    const double size = size_of_entry(entry);
    return size == 0 ? zero : std::isfinite(size) ? 0 : not_finite;
  }
};

/// A column's moved rows must fit in a thread block's shared memory.
inline constexpr Index widest_panel = 2048;

}  // namespace starling::codelets
