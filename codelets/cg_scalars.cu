#include "codelets/cg_scalars.hpp"
#include "codelets/kernel_support.cuh"

namespace starling::codelets {
namespace {

struct BlockList {
  int count;
  const PartialSums* blocks[most_row_blocks];
};

// One thread block adds every term, and its first thread advances the state. Bound by latency.
__global__ void advance(BlockList list, CgState* state, CgStage stage) {
  Sums total;
  for (int block = 0; block < list.count; ++block) {
    const PartialSums& partial = *list.blocks[block];
    // A step that was skipped leaves its sums unset, and they go unused.
    const int count = min(partial.count, PartialSums::capacity);
    for (int i = threadIdx.x; i < count; i += block_threads) {
      total.include(partial.terms[i], reduction_for(stage));
    }
  }
  total = reduce_block(total, reduction_for(stage));
  if (threadIdx.x == 0) state->advance(stage, total);
}

}  // namespace

void CgScalars::cuda(Cuda& cuda, Views<const PartialSums> blocks, View<CgState> state,
                     CgStage stage) {
  BlockList list{narrow(std::ssize(blocks))};
  for (int i = 0; i < list.count; ++i) list.blocks[i] = blocks[i].data;
  advance<<<1, block_threads, 0, cuda.stream()>>>(list, state.data, stage);
  check(cudaGetLastError());
}

}  // namespace starling::codelets
