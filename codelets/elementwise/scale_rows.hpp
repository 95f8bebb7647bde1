// A = diag(h)·A.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct ScaleRows {
  static constexpr Kernel kernel{"scale_rows", precision_of<T>};

  static Cost cost(View<const T> h, View<T> a);
  static void cpu(Cpu& cpu, View<const T> h, View<T> a);
  static void cuda(Cuda& cuda, View<const T> h, View<T> a);
};

template <Scalar T>
void scale_rows(Submitter& graph, const Hints& hints, const Tile<T>& h, const Tile<T>& a) {
  graph.submit<ScaleRows<T>>(hints, read(h), update(a));
}

}  // namespace starling::codelets
