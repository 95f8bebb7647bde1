// Adds up all blocks' partial sums, in a fixed order, and advances CG's scalars by the result.
#pragma once

#include "codelets/cg_state.hpp"

namespace starling::codelets {

struct CgScalars {
  static constexpr Kernel kernel{"cg_scalars"};

  static Cost cost(Views<const PartialSums> blocks, View<CgState> state, CgStage stage);
  static void cpu(Cpu& cpu, Views<const PartialSums> blocks, View<CgState> state, CgStage stage);
  static void cuda(Cuda& cuda, Views<const PartialSums> blocks, View<CgState> state, CgStage stage);
};

constexpr Reduction reduction_for(CgStage stage) {
  return stage == CgStage::largest_entry ? Reduction::maximum : Reduction::sum;
}

/// At most `most_row_blocks` blocks.
inline void advance_scalars(Graph& graph, const Hints& hints, CgStage stage,
                            std::span<const Tile<PartialSums>> blocks, const Tile<CgState>& state) {
  graph.submit<CgScalars>(hints, read(blocks), update(state), stage);
}

}  // namespace starling::codelets
