// Cuts an emulated product into pieces whose workspace fits in a budget.
#pragma once

#include <optional>

#include "codelets/emulation/certificate.hpp"

namespace starling::codelets::emulation {

/// The 8-bit kernels take vectors in multiples of the first, and depths in multiples of the second.
inline constexpr Index vector_granule = 256;
inline constexpr Index depth_granule = 128;
/// Thread blocks that share the norms of one vector.
inline constexpr int norm_slices = 8;

/// A block of A is split once, and multiplied by B in strips. Each block of A has a certificate of
/// its own, and B is split again for each.
struct Blocking {
  Index rows;
  Index depth;
  Index strip;

  /// Where the parts of the workspace start, in bytes. The certificate leads.
  struct Layout {
    Index a_planes;
    Index b_planes;
    Index c_planes;
    Index scales;
    Index norms;
    Index end;
  };

  /// For B of so many `columns` in all, and one byte of an entry in each of so many `planes`.
  [[nodiscard]] Layout layout(Index columns, Index planes) const {
    Layout at{.a_planes = 1024};
    at.b_planes = at.a_planes + planes * rows * depth;
    at.c_planes = at.b_planes + planes * strip * depth;
    at.scales = at.c_planes + planes * rows * strip;
    at.norms = at.scales + (rows + columns) * Index{sizeof(Scale)};
    at.end = at.norms + (rows + columns) * norm_slices * Index{sizeof(Norms)};
    return at;
  }

  /// Nothing if the pieces would be too small to gain from. `widest` of the `n` columns of B lie
  /// side by side.
  static std::optional<Blocking> within(Index budget, Index m, Index n, Index k, Index widest,
                                        Index planes, bool keeps_rows = false) {
    const auto even = [](Index extent, Index most, Index granule) {
      return round_up(divide_up(extent, divide_up(extent, most)), granule);
    };
    constexpr Index shortest = 1024;
    for (Blocking most{m, std::min(k, deepest_sum), 4 * shortest};;) {
      const Blocking pieces{even(m, most.rows, vector_granule), even(k, most.depth, depth_granule),
                            even(widest, most.strip, vector_granule)};
      if (pieces.layout(n, planes).end <= budget) return pieces;
      const Index longer = keeps_rows ? most.depth : std::max(most.rows, most.depth);
      if (most.strip > shortest && (8 * most.strip > longer || longer < 2 * shortest)) {
        most.strip /= 2;
      } else if (longer >= 2 * shortest) {
        (keeps_rows || most.depth > most.rows ? most.depth : most.rows) = divide_up(longer, 2);
      } else {
        return {};
      }
    }
  }
};

}  // namespace starling::codelets::emulation
