#include "algorithms/lu.hpp"

#include "algorithms/column_traffic.hpp"
#include "algorithms/lu_steps.hpp"

namespace starling::algorithms {

template <Scalar T>
void lu(Graph& graph, const TiledMatrix<T>& a, std::span<const Tile<Pivot>> pivots,
        const LuSchedule& schedule) {
  const Index panels = std::ssize(pivots);
  const Index columns = a.block_columns();
  LuSteps<T> steps(graph, a, pivots, schedule);
  ColumnTraffic<T> traffic(graph, a, schedule.resident);
  Index present = 1;

  // Left-looking: the columns up to `end` join, and get the panels before k.
  const auto catch_up = [&](Index k, Index end) {
    for (Index i = 0; i < k && present < end; ++i) {
      steps.update(i, present, end, i == 0 ? &pivots[std::min(k, panels - 1)] : nullptr);
      if (end == columns && schedule.swaps == Placement::cpu) steps.swap_left(k - 1, i, i + 1);
      traffic.pass(i, present);
    }
    present = std::max(present, end);
  };

  for (Index k = 0; k < panels; ++k) {
    steps.factor_panel(k);
    traffic.advance(k, pivots);
    catch_up(k, std::min(schedule.step(k).present, columns));
    steps.update(k, k + 1, std::min(k + 2, present));  // First what the next panel needs.
    steps.update(k, k + 2, present);
    // Exchanges in L must wait for every update that needs it as it was.
    if (present == columns && (k + 1) % schedule.swap_period == 0) steps.swap_left(k, 0, k);
  }
  while (present < columns)
    catch_up(panels, present + std::min(schedule.resident, columns - present));
  steps.swap_left(panels - 1, 0, panels - 1);

  if (schedule.result == Result::stays) return;
  for (const Tile<T>& column : a.tiles()) graph.send_home(column);
}

#define INSTANTIATE(T) template decltype(lu<T>) lu<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
