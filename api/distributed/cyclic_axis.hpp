// The rows or the columns of a block-cyclic matrix.
#pragma once

#include <vector>

#include "runtime/memory/tiled_matrix.hpp"

namespace starling::api {

/// Rows or columns that follow each other in the local matrices at one place of the grid.
struct Piece {
  Index place;
  runtime::Range local;
};

struct CyclicAxis {
  Index extent;
  Index block;
  Index places;

  [[nodiscard]] Index local_extent(Index place) const {
    const Index blocks = extent / block;
    const Index last = place < blocks % places    ? block
                       : place == blocks % places ? extent % block
                                                  : 0;
    return blocks / places * block + last;
  }

  [[nodiscard]] Index global(Index place, Index local) const {
    return (local / block * places + place) * block + local % block;
  }

  /// In the order of the whole matrix.
  [[nodiscard]] std::vector<Piece> in_order(Index longest) const {
    if (places == 1) return joined(longest);
    std::vector<Piece> pieces;
    const runtime::Cuts blocks(extent, block);
    for (Index b = 0; b < blocks.count(); ++b) {
      const runtime::Cuts within(blocks[b].size, longest);
      for (Index i = 0; i < within.count(); ++i) {
        pieces.push_back({b % places, {b / places * block + within[i].first, within[i].size}});
      }
    }
    return pieces;
  }

  /// Longer pieces, which reorder the matrix. That is harmless among axes that are alike.
  [[nodiscard]] std::vector<Piece> joined(Index longest) const {
    std::vector<Piece> pieces;
    for (Index first = 0; first < local_extent(0); first += longest) {
      for (Index place = 0; place < places; ++place) {
        const Index size = std::min(longest, local_extent(place) - first);
        if (size > 0) pieces.push_back({place, {first, size}});
      }
    }
    return pieces;
  }

  [[nodiscard]] bool is_like(const CyclicAxis& other) const {
    return block == other.block && places == other.places;
  }
  /// For an operation that pairs this axis with `other`, entry by entry.
  [[nodiscard]] std::vector<Piece> paired_with(const CyclicAxis& other, Index longest) const {
    return is_like(other) ? joined(longest) : in_order(longest);
  }
};

}  // namespace starling::api
