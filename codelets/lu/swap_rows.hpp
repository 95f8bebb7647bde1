// Applies the row exchanges of consecutive panels. The first panel starts at each tile's first row.
#pragma once

#include "codelets/lu/pivot.hpp"
#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct SwapRows {
  static constexpr Kernel kernel{"swap_rows", precision_of<T>, {.cuda = {1, 4e-6}}};

  static Cost cost(Views<const Pivot> panels, Views<T> blocks);
  static void cpu(Cpu& cpu, Views<const Pivot> panels, Views<T> blocks);
  /// Takes the workspace only for several panels.
  static void cuda(Cuda& cuda, Views<const Pivot> panels, Views<T> blocks);
};

template <Scalar T>
void swap_rows(Submitter& graph, const Hints& hints, std::span<const Tile<Pivot>> panels,
               std::span<const Tile<T>> blocks) {
  graph.submit<SwapRows<T>>(hints, read(panels), update(blocks));
}

}  // namespace starling::codelets
