// The 8-bit products of an emulated one. A plane holds one byte for each entry of a matrix: its
// magnitude, or its residue for one modulus.
#pragma once

#include "codelets/emulation/blocking.hpp"

namespace starling::codelets::emulation {

/// The entries of C that are wanted, by their row minus their column.
struct Band {
  static constexpr Index wide = Index{1} << 60;

  Index least = -wide;
  Index most = wide;

  /// For the block of C that starts there.
  [[nodiscard]] Band from(Index row, Index column) const {
    return {least - row + column, most - row + column};
  }
  [[nodiscard]] STARLING_ANYWHERE bool meets(Index row, Index column, Index side = 1) const {
    return row - column + side > least && row - column - side < most;
  }
};

/// A factor's planes are made of tiles of 128 vectors by 128 bytes, each as the tensor cores want
/// it in shared memory, so that a tile is loaded by one plain copy.
struct FactorPlanes {
  static constexpr int side = 128;
  static constexpr int tile_bytes = side * side;

  std::uint8_t* data;
  int vector_tiles;
  int depth_tiles;

  [[nodiscard]] STARLING_ANYWHERE std::uint8_t* tile(int plane, Index across, int along) const {
    return data + ((Index{plane} * vector_tiles + across) * depth_tiles + along) * tile_bytes;
  }
  /// Of 16 bytes in a tile. The swizzle spreads eight vectors over all banks.
  static STARLING_ANYWHERE int offset(int vector, int chunk) {
    return vector * side + 16 * (chunk ^ (vector & 7));
  }
};

/// C's planes are made of the tensor cores' fragments of 16 × 8 entries, column after column. Each
/// lane of a warp has one word of a fragment: two neighbours in a row, and the two eight rows
/// below.
struct ResultPlanes {
  unsigned* words;
  int fragments_down;
  int fragments_across;

  [[nodiscard]] STARLING_ANYWHERE unsigned* fragment(int plane, int down, int across) const {
    return words + 32 * ((Index{plane} * fragments_across + across) * fragments_down + down);
  }
};

/// What lies at the start of the workspace.
struct Verdict {
  Certificate certificate;
  int choice;  ///< Set once the certificate is complete.
};

/// With no planes for C, the product of the magnitudes, which goes into the certificate. Otherwise
/// those of the residues. Either does nothing unless the verdict, which only the GPU knows, asks
/// for it.
struct PlaneProducts {
  FactorPlanes a;
  FactorPlanes b;
  ResultPlanes c;
  Band band;
  Verdict* verdict;
  Index depth;
  int fewest_moduli;
  int parts;
  std::array<Modulus, most_moduli> moduli;

  [[nodiscard]] STARLING_ANYWHERE int planes_for(int choice) const {
    return c.words == nullptr ? 1 : parts * (fewest_moduli + choice);
  }
  [[nodiscard]] STARLING_ANYWHERE int wanted_planes() const {
    if (c.words == nullptr) return verdict->certificate.needs_magnitudes(depth) ? 1 : 0;
    return verdict->choice == no_choice ? 0 : planes_for(verdict->choice);
  }
};

// Two kernels do this. Each comes with a test of whether the current GPU has it.

/// For any card with 8-bit tensor cores.
bool can_multiply_by_warps();
void multiply_by_warps(Cuda& cuda, const PlaneProducts& job);
/// For Hopper.
bool can_multiply_by_warpgroups();
void multiply_by_warpgroups(Cuda& cuda, const PlaneProducts& job);

}  // namespace starling::codelets::emulation
