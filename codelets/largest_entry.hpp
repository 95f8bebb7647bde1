// The largest real or imaginary part in a block of a vector, by size. NaNs are passed over.
#pragma once

#include "codelets/partial_sums.hpp"

namespace starling::codelets {

template <Scalar T>
struct LargestEntry {
  static constexpr Kernel kernel{"largest_entry", precision_of<T>};

  static Cost cost(View<const T> x, View<PartialSums> largest);
  static void cpu(Cpu& cpu, View<const T> x, View<PartialSums> largest);
  static void cuda(Cuda& cuda, View<const T> x, View<PartialSums> largest);
};

template <Scalar T>
void find_largest_entry(Graph& graph, const Hints& hints, const Tile<T>& x,
                        const Tile<PartialSums>& largest) {
  graph.submit<LargestEntry<T>>(hints, read(x), write(largest));
}

}  // namespace starling::codelets
