// Brings block columns up to date with a factored panel: its exchanges, then its elimination. One
// task does both, because a task costs more than the exchanges do.
#pragma once

#include "codelets/codelet.hpp"
#include "codelets/pivot.hpp"

namespace starling::codelets {

template <Scalar T>
struct UpdateColumn {
  static constexpr Kernel kernel{
      "update_column", precision_of<T>, {.cpu = {0.9}, .cuda = {0.8, 0.12e-6}}};

  static Cost cost(View<const T> panel, View<const Pivot> pivots, Views<T> columns);
  static void cpu(Cpu& cpu, View<const T> panel, View<const Pivot> pivots, Views<T> columns);
  static void cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots, Views<T> columns);
};

/// `panel` and `columns` all start at the panel's diagonal. Empty `pivots` stand for no exchanges.
template <Scalar T>
void update_columns(Graph& graph, const Hints& hints, const Tile<T>& panel,
                    const Tile<Pivot>& pivots, std::span<const Tile<T>> columns) {
  graph.submit<UpdateColumn<T>>(hints, read(panel), read(pivots), update(columns));
}

}  // namespace starling::codelets
