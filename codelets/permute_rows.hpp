// Reorders the rows of a tile: row i becomes what row `sources[i]` was.
#pragma once

#include "codelets/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct PermuteRows {
  static constexpr Kernel kernel{"permute_rows", precision_of<T>, {.cuda = {1, 4e-6}}};

  static Cost cost(View<const std::int32_t> sources, View<T> a);
  static void cpu(Cpu& cpu, View<const std::int32_t> sources, View<T> a);
  static void cuda(Cuda& cuda, View<const std::int32_t> sources, View<T> a);
};

template <Scalar T>
void permute_rows(Graph& graph, const Hints& hints, const Tile<std::int32_t>& sources,
                  const Tile<T>& a) {
  graph.submit<PermuteRows<T>>(hints, read(sources), update(a));
}

}  // namespace starling::codelets
