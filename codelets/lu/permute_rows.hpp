// Reorders the rows of a tile: row i becomes what row `sources[i]` was.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct PermuteRows {
  static constexpr Kernel kernel{"permute_rows", precision_of<T>, {.cuda = {1, 4e-6}}};

  static Cost cost(View<const std::int32_t> sources, View<T> a) {
    return {0, bytes_of(sources) + 2 * bytes_of(a), 1};
  }
  static void cpu(Cpu& cpu, View<const std::int32_t> sources, View<T> a);
  static void cuda(Cuda& cuda, View<const std::int32_t> sources, View<T> a);
};

/// The CUDA body, for blocks whose columns each fit in shared memory. It takes no workspace.
template <Scalar T>
void permute_in_shared_memory(Cuda& cuda, const std::int32_t* sources, Views<T> blocks);

template <Scalar T>
void permute_rows(Submitter& graph, const Hints& hints, const Tile<std::int32_t>& sources,
                  const Tile<T>& a) {
  graph.submit<PermuteRows<T>>(hints, read(sources), update(a));
}

}  // namespace starling::codelets
