// B = A, bit for bit.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct Copy {
  static constexpr Kernel kernel{"copy", precision_of<T>};

  static Cost cost(View<const T> a, View<T> /*b*/) { return {0, 2 * bytes_of(a)}; }
  static void cpu(Cpu& cpu, View<const T> a, View<T> b);
  static void cuda(Cuda& cuda, View<const T> a, View<T> b);
};

template <Scalar T>
void copy(Submitter& graph, const Hints& hints, const Tile<T>& a, const Tile<T>& b) {
  graph.submit<Copy<T>>(hints, read(a), write(b));
}

}  // namespace starling::codelets
