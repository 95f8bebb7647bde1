// C = α·op(A)·op(B) + β·C on one tile of each.
#pragma once

#include "codelets/codelet.hpp"

namespace starling::codelets {

template <Scalar T>
struct Gemm {
  static constexpr Kernel kernel{"gemm", precision_of<T>, {.cpu = {1}, .cuda = {0.8}}};

  struct Scalars {
    Operation op_a = Operation::none;
    Operation op_b = Operation::none;
    T alpha{1};
    T beta{1};
  };

  static Cost cost(Index m, Index n, Index k);
  static Cost cost(View<const T> a, View<const T> b, View<T> c, Scalars scalars);
  static void cpu(Cpu& cpu, View<const T> a, View<const T> b, View<T> c, Scalars scalars);
  static void cuda(Cuda& cuda, View<const T> a, View<const T> b, View<T> c, Scalars scalars);
};

template <Scalar T>
void multiply_add(Graph& graph, const Hints& hints, const Tile<T>& a, const Tile<T>& b,
                  const Tile<T>& c, typename Gemm<T>::Scalars scalars) {
  graph.submit<Gemm<T>>(hints, read(a), read(b), scaled(c, scalars.beta), scalars);
}

}  // namespace starling::codelets
