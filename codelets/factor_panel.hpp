// P·A = L·U for a block column from its diagonal down, with partial pivoting over all its rows.
#pragma once

#include "codelets/codelet.hpp"
#include "codelets/pivot.hpp"

namespace starling::codelets {

template <Scalar T>
struct FactorPanel {
  // Each column needs a search for its pivot, which on a GPU costs more than the arithmetic.
  static constexpr Kernel kernel{
      "factor_panel", precision_of<T>, {.cpu = {0.6, 0.2e-6}, .cuda = {0.25, 3.5e-6}}};

  static Cost cost(View<T> panel, View<Pivot> pivots);
  static void cpu(Cpu& cpu, View<T> panel, View<Pivot> pivots);
  static void cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots);
};

/// `pivots` has min(rows, columns) rows, and at most `widest_panel`.
template <Scalar T>
void factor_panel(Graph& graph, const Hints& hints, const Tile<T>& panel,
                  const Tile<Pivot>& pivots) {
  graph.submit<FactorPanel<T>>(hints, update(panel), write(pivots));
}

}  // namespace starling::codelets
