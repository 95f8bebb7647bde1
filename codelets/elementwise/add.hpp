// B = α·A + β·B. With β = 0, B is not read.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct Add {
  static constexpr Kernel kernel{"add", precision_of<T>};

  static Cost cost(T alpha, View<const T> a, T beta, View<T> b);
  static void cpu(Cpu& cpu, T alpha, View<const T> a, T beta, View<T> b);
  static void cuda(Cuda& cuda, T alpha, View<const T> a, T beta, View<T> b);
};

template <Scalar T>
void add(Submitter& graph, const Hints& hints, T alpha, const Tile<T>& a, T beta,
         const Tile<T>& b) {
  graph.submit<Add<T>>(hints, alpha, read(a), beta, scaled(b, beta));
}

}  // namespace starling::codelets
