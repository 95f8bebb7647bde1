// C = β·C. With β = 0 the result is zero, whatever C held.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct Scale {
  static constexpr Kernel kernel{"scale", precision_of<T>};

  static Cost cost(View<T> c, T beta);
  static void cpu(Cpu& cpu, View<T> c, T beta);
  static void cuda(Cuda& cuda, View<T> c, T beta);
};

template <Scalar T>
void scale(Submitter& graph, const Hints& hints, const Tile<T>& c, T beta) {
  graph.submit<Scale<T>>(hints, scaled(c, beta), beta);
}

}  // namespace starling::codelets
