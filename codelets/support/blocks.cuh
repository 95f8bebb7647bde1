// One launch for many matrices.
#pragma once

#include "codelets/support/blocks.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {

/// A kernel's argument, with a matrix for each `blockIdx.y`.
template <class D>
struct Blocks {
  static constexpr int capacity = 64;
  View<D> views[capacity];
};

/// Calls `launch` with each batch, and a grid that has a thread block for every `columns` columns.
template <Scalar T, class Launch>
void launch_on_blocks(Views<T> blocks, Index columns, Launch launch) {
  while (!blocks.empty()) {
    Blocks<Device<T>> batch{};
    dim3 grid(1, std::min<unsigned>(blocks.size(), batch.capacity));
    for (unsigned i = 0; i < grid.y; ++i) {
      batch.views[i] = on_device(blocks[i]);
      grid.x = std::max<unsigned>(grid.x, narrow(divide_up(blocks[i].columns, columns)));
    }
    launch(grid, batch);
    check(cudaGetLastError());
    blocks = blocks.subspan(grid.y);
  }
}

}  // namespace starling::codelets
