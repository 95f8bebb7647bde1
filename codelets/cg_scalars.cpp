#include "codelets/cg_scalars.hpp"

namespace starling::codelets {

Cost CgScalars::cost(Views<const PartialSums> blocks, View<CgState> /*state*/, CgStage /*stage*/) {
  return {0, real_of(std::ssize(blocks)) * sizeof(Sums) + sizeof(CgState)};
}

void CgScalars::cpu(Cpu& /*cpu*/, Views<const PartialSums> blocks, View<CgState> state,
                    CgStage stage) {
  Sums total;
  for (const View<const PartialSums>& block : blocks) {
    // A step that was skipped leaves its sums unset, and they go unused.
    const int count = std::min(block.data->count, PartialSums::capacity);
    for (int i = 0; i < count; ++i) total.include(block.data->terms[i], reduction_for(stage));
  }
  state.data->advance(stage, total);
}

}  // namespace starling::codelets
