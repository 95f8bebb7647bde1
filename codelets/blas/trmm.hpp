// B = α·op(A)·B, or α·B·op(A), for a triangle in one tile.
#pragma once

#include "codelets/support/blas.hpp"

namespace starling::codelets {

template <Scalar T>
struct Trmm {
  static constexpr Kernel kernel{"trmm", precision_of<T>, {.cpu = {0.9}, .cuda = {0.6}}};

  static Cost cost(TriangularForm /*form*/, T /*alpha*/, View<const T> a, View<T> b) {
    return {flops_per_product<T> * real_of(a.rows) / 2 * real_of(b.rows) * real_of(b.columns),
            bytes_of(a) / 2 + 2 * bytes_of(b)};
  }
  static void cpu(Cpu& cpu, TriangularForm form, T alpha, View<const T> a, View<T> b);
  static void cuda(Cuda& cuda, TriangularForm form, T alpha, View<const T> a, View<T> b);
};

template <Scalar T>
void trmm(Submitter& graph, const Hints& hints, TriangularForm form, T alpha, const Tile<T>& a,
          const Tile<T>& b) {
  graph.submit<Trmm<T>>(hints, form, alpha, read(a), update(b));
}

}  // namespace starling::codelets
