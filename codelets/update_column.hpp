// Brings a block column up to date with a factored panel: its exchanges, then its elimination. One
// task does both, because a task costs more than the exchanges do.
#pragma once

#include "codelets/codelet.hpp"
#include "codelets/pivot.hpp"

namespace starling::codelets {

template <Scalar T>
struct UpdateColumn {
  static constexpr Kernel kernel{
      "update_column", precision_of<T>, {.cpu = {0.9}, .cuda = {0.75, 0.3e-6}}};

  static Cost cost(View<const T> panel, View<const Pivot> pivots, View<T> column);
  static void cpu(Cpu& cpu, View<const T> panel, View<const Pivot> pivots, View<T> column);
  static void cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots, View<T> column);
};

/// `panel` and `column` both start at the panel's diagonal.
template <Scalar T>
void update_column(Graph& graph, const Hints& hints, const Tile<T>& panel,
                   const Tile<Pivot>& pivots, const Tile<T>& column) {
  graph.submit<UpdateColumn<T>>(hints, read(panel), read(pivots), update(column));
}

}  // namespace starling::codelets
