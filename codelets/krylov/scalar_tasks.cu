#include "codelets/krylov/all_steps.hpp"
#include "codelets/krylov/scalar_tasks.hpp"
#include "codelets/krylov/step_frame.cuh"

namespace starling::codelets {
namespace {

template <class Terms>
struct BlockList {
  explicit BlockList(Views<const Terms> views) : count(narrow(std::ssize(views))) {
    for (int i = 0; i < count; ++i) blocks[i] = views[i].data;
  }

  /// This thread's share of all terms.
  [[nodiscard]] __device__ Sums share(Reduction reduction) const {
    Sums total;
    for (int block = 0; block < count; ++block) {
      if constexpr (std::is_same_v<Terms, Sums>) {
        if (block == threadIdx.x) total = *blocks[block];
      } else {
        include_terms(total, *blocks[block], blocks[block]->count, reduction);
      }
    }
    return total;
  }

  int count;
  const Terms* blocks[most_row_blocks] = {};
};
static_assert(most_row_blocks <= block_threads);

__global__ void reset_state(KrylovScalars* state, KrylovSettings settings) { *state = {settings}; }

// One thread block adds every term, and its first thread advances the scalars. Bound by latency.
template <class Scalars, class Terms>
__global__ void __launch_bounds__(block_threads)
    add_blocks(const STARLING_GRID_CONSTANT BlockList<Terms> list, StepFrame<Scalars> frame) {
  if (frame.enter()) frame.conclude([&] { return list.share(reduction_for(frame.control.role)); });
}

// The same, but it only leaves the total. Behind a shut gate, the blocks have written no terms.
__global__ void __launch_bounds__(block_threads)
    fold_blocks(const STARLING_GRID_CONSTANT BlockList<PartialSums> list, const KrylovState* state,
                Sums* total, StepControl control) {
  const Reduction reduction = reduction_for(control.role);
  const Sums sums =
      reduce_block(state->allows(control.gate) ? list.share(reduction) : Sums{}, reduction);
  if (threadIdx.x == 0) *total = sums;
}

}  // namespace

void ResetScalars::cuda(Cuda& cuda, View<KrylovState> state, KrylovSettings settings) {
  reset_state<<<1, 1, 0, cuda.stream()>>>(state.data, settings);
  check(cudaGetLastError());
}

void FoldSums::cuda(Cuda& cuda, Views<const PartialSums> blocks, View<const KrylovState> state,
                    View<Sums> total, StepControl control) {
  fold_blocks<<<1, block_threads, 0, cuda.stream()>>>(BlockList<PartialSums>(blocks), state.data,
                                                      total.data, control);
  check(cudaGetLastError());
}

template <class Scalars, class Terms>
void AdvanceScalars<Scalars, Terms>::cuda(Cuda& cuda, Views<const Terms> blocks,
                                          View<KrylovState> state, StepControl control) {
  control.concludes = true;
  launch_step<add_blocks<Scalars, Terms>>(
      cuda, 1, BlockList<Terms>(blocks),
      StepFrame<Scalars>{control, state.data, nullptr, cuda.pulse()});
}

#define INSTANTIATE(Scalars)                               \
  STARLING_CUDA_BODY(AdvanceScalars<Scalars, PartialSums>) \
  STARLING_CUDA_BODY(AdvanceScalars<Scalars, Sums>)
STARLING_FOR_EACH_SCALARS(INSTANTIATE)

}  // namespace starling::codelets
