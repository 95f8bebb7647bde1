// Plans any algorithm on the square tiles of a square matrix, or on block columns, from its loop
// alone.
#pragma once

#include "planning/dry_run.hpp"

namespace starling::planning {

struct TiledProblem {
  Index order;
  MemoryKind memory;
  Index tile = 0;  ///< The caller's wish, or 0.
  // For a solve, which overwrites B.
  Index right_sides = 0;
  MemoryKind memory_of_b = MemoryKind::pageable;
  bool is_kept_on_gpu = false;   ///< A is there as well as in `memory`.
  Index more_rows = 0;           ///< Than its order, for a matrix in block columns.
  bool may_copy_inline = false;  ///< See `CallFacts`.
};

struct TiledAlgorithm {
  /// As in `CallKind`. Without one, the work is never shared, since nothing would correct a poor
  /// choice.
  std::string_view name;
  char precision;
  Index element_bytes;
  DryRun::Loop loop;
  /// The tile sizes to try, or zeros.
  std::array<Index, 4> cpu_tiles;
  std::array<Index, 4> gpu_tiles;
  /// Such an algorithm needs its tiles even on the calling thread, and keeps some data on the host.
  bool in_block_columns = false;
  bool sums_over_b = false;  ///< B's blocks are only read, and add to A one after the other.
};

struct TiledPlan : Plan {
  Index tile;
  Index width = 0;        ///< Of B's tiles.
  bool fits_gpu = false;  ///< It runs on a GPU that can hold all the tiles that it uses.
};

TiledPlan plan_tiled(const Planner& planner, const TiledAlgorithm& algorithm,
                     const TiledProblem& problem);

}  // namespace starling::planning
