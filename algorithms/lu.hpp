// LU with partial pivoting over block columns.
#pragma once

#include <span>

#include "algorithms/algorithm.hpp"
#include "codelets/pivot.hpp"

namespace starling::algorithms {

using codelets::Pivot;

struct LuSchedule {
  Result result = Result::stays;
  /// Block columns that reach the GPU while one panel is factored. A column that is still on its
  /// way would hold up a worker that takes tasks in order, so it joins in later and catches up.
  double arrivals_per_panel = std::numeric_limits<double>::infinity();
  /// Finished columns go home at once, and the cores make the later exchanges in them. Otherwise no
  /// column is final, and none can leave, before the last panel.
  bool swap_at_home = false;
};

/// Each tile of `a` spans all rows. `pivots` has min(m, n) rows, cut like the columns of `a`.
template <Scalar T>
void lu(Graph& graph, const TiledMatrix<T>& a, std::span<const Tile<Pivot>> pivots,
        const LuSchedule& schedule);

}  // namespace starling::algorithms
