// The tasks that work on a Krylov solver's scalars alone.
#pragma once

#include "codelets/krylov/step_frame.hpp"

namespace starling::codelets {

/// A task, so that the settings reach a GPU as a kernel's arguments and not by a copy.
struct ResetScalars {
  static constexpr Kernel kernel{"reset_scalars"};

  static Cost cost(View<KrylovState> state, KrylovSettings settings);
  static void cpu(Cpu& cpu, View<KrylovState> state, KrylovSettings settings);
  static void cuda(Cuda& cuda, View<KrylovState> state, KrylovSettings settings);
};

/// Adds up some blocks' partial sums, so that only one term travels to another rank.
struct FoldSums {
  static constexpr Kernel kernel{"fold_sums"};

  static Cost cost(Views<const PartialSums> blocks, View<const KrylovState> state, View<Sums> total,
                   StepControl control);
  static void cpu(Cpu& cpu, Views<const PartialSums> blocks, View<const KrylovState> state,
                  View<Sums> total, StepControl control);
  static void cuda(Cuda& cuda, Views<const PartialSums> blocks, View<const KrylovState> state,
                   View<Sums> total, StepControl control);
};

/// Adds up all blocks' `PartialSums`, or all ranks' `Sums`, in a fixed order, and advances the
/// scalars by the result.
template <class Scalars, class Terms>
struct AdvanceScalars {
  static constexpr Kernel kernel{"advance_scalars"};

  static Cost cost(Views<const Terms> blocks, View<KrylovState> state, StepControl control);
  static void cpu(Cpu& cpu, Views<const Terms> blocks, View<KrylovState> state,
                  StepControl control);
  static void cuda(Cuda& cuda, Views<const Terms> blocks, View<KrylovState> state,
                   StepControl control);
};

inline void reset_scalars(Submitter& graph, const Hints& hints, const KrylovSettings& settings,
                          const Tile<KrylovState>& state) {
  graph.submit<ResetScalars>(hints, write(state), settings);
}

/// `control` is that of the step that made the sums, of at most `most_row_blocks` blocks.
template <class Scalars, class Terms>
void advance_scalars(Submitter& graph, const Hints& hints, const StepControl& control,
                     std::span<const Tile<Terms>> blocks, const Tile<KrylovState>& state) {
  graph.submit<AdvanceScalars<Scalars, Terms>>(hints, read(blocks), update(state), control);
}

inline void fold_sums(Submitter& graph, const Hints& hints, const StepControl& control,
                      std::span<const Tile<PartialSums>> blocks, const Tile<KrylovState>& state,
                      const Tile<Sums>& total) {
  graph.submit<FoldSums>(hints, read(blocks), read(state), write(total), control);
}

}  // namespace starling::codelets
