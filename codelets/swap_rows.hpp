// Applies the row exchanges of consecutive panels. The first panel starts at the tile's first row.
#pragma once

#include "codelets/codelet.hpp"
#include "codelets/pivot.hpp"

namespace starling::codelets {

template <Scalar T>
struct SwapRows {
  static constexpr Kernel kernel{"swap_rows", precision_of<T>, {.cuda = {1, 4e-6}}};

  static Cost cost(Views<const Pivot> panels, View<T> a);
  static void cpu(Cpu& cpu, Views<const Pivot> panels, View<T> a);
  static void cuda(Cuda& cuda, Views<const Pivot> panels, View<T> a);
};

template <Scalar T>
void swap_rows(Graph& graph, const Hints& hints, std::span<const Tile<Pivot>> panels,
               const Tile<T>& a) {
  graph.submit<SwapRows<T>>(hints, read(panels), update(a));
}

}  // namespace starling::codelets
