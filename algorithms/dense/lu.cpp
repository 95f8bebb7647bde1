#include "algorithms/dense/lu.hpp"

#include "algorithms/dense/lu_steps.hpp"

namespace starling::algorithms {

template <Scalar T>
void lu(Graph& graph, const TiledMatrix<T>& a, std::span<const Tile<Pivot>> pivots,
        const LuSchedule& schedule) {
  LuSteps<T> steps(graph, a, pivots, schedule);
  for (Index k = 0; k < std::ssize(pivots); ++k) {
    steps.factor_panel(k);
    if (schedule.gives_up && schedule.gives_up(k)) return;
    const Index present = steps.admit_columns(k);
    steps.update(k, k + 1, std::min(k + 2, present));  // First what the next panel needs.
    steps.update(k, k + 2, present);
    steps.done_with_panel(k);
    if (steps.swaps_are_due(k)) steps.swap_left(k, 0, k);
  }
  steps.finish();
}

STARLING_INSTANTIATE_FUNCTION(lu)

}  // namespace starling::algorithms
