// B = Aᵀ or Aᴴ.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct Transpose {
  static constexpr Kernel kernel{"transpose", precision_of<T>};

  static Cost cost(Operation /*operation*/, View<const T> a, View<T> /*b*/) {
    return {0, 2 * bytes_of(a)};
  }
  static void cpu(Cpu& cpu, Operation operation, View<const T> a, View<T> b);
  static void cuda(Cuda& cuda, Operation operation, View<const T> a, View<T> b);
};

template <Scalar T>
void transpose(Submitter& graph, const Hints& hints, Operation operation, const Tile<T>& a,
               const Tile<T>& b) {
  graph.submit<Transpose<T>>(hints, operation, read(a), write(b));
}

}  // namespace starling::codelets
