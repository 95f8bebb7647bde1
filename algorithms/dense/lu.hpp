// LU over block columns.
#pragma once

#include <span>

#include <starling/options.hpp>

#include "algorithms/algorithm.hpp"
#include "codelets/lu/pivot.hpp"

namespace starling::algorithms {

using codelets::Pivot;

/// Counts are in block columns.
struct LuSchedule {
  static constexpr Index all = std::numeric_limits<Index>::max();

  struct Step {
    Placement panel = Placement::automatic;
    /// The columns that this panel updates, from the left edge. A column that is still on its way
    /// to the GPU, or has no room there yet, joins later and catches up.
    Index present = all;
  };

  Pivoting pivoting = Pivoting::partial;
  Result result = Result::stays;
  std::vector<Step> steps;  ///< One for each panel, or none.
  Placement updates = Placement::automatic;
  Placement swaps = Placement::automatic;
  /// An update is cut into at least `workers` tasks, none wider than `widest_task`.
  Index workers = 1;
  Index widest_task = 256;  ///< Submitting a task takes time in the square of its tiles.
  /// Finished columns get the later exchanges after every so many panels, and at the end.
  Index swap_period = all;
  /// The unfinished columns that the GPU has room for.
  Index resident = all;
  /// Columns are distributed cyclically over this many ranks, GPUs or NUMA nodes, and stay there.
  Index owners = 1;
  bool updates_by_halves = false;  ///< See `UpdateByHalves`.
  /// Asked after each panel has been submitted. If it says so, the factorization ends there.
  std::function<bool(Index panel)> gives_up;

  [[nodiscard]] Step step(Index k) const { return steps.empty() ? Step{} : steps[k]; }
};

/// Each tile of `a` spans all rows. `pivots` has min(m, n) rows, cut like the columns of `a`.
template <Scalar T>
void lu(Graph& graph, const TiledMatrix<T>& a, std::span<const Tile<Pivot>> pivots,
        const LuSchedule& schedule);

}  // namespace starling::algorithms
