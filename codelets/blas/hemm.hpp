// C = α·A·B + β·C, or α·B·A + β·C, for a Hermitian or symmetric A in one triangle of a tile.
#pragma once

#include "codelets/support/blas.hpp"

namespace starling::codelets {

template <Scalar T>
struct Hemm {
  static constexpr Kernel kernel{"hemm", precision_of<T>, {.cpu = {0.9}, .cuda = {0.6}}};

  static Cost cost(SymmetricForm /*form*/, T /*alpha*/, View<const T> a, View<const T> b,
                   T /*beta*/, View<T> /*c*/) {
    return {flops_per_product<T> * real_of(a.rows) * real_of(b.rows) * real_of(b.columns),
            bytes_of(a) / 2 + 3 * bytes_of(b)};
  }
  static void cpu(Cpu& cpu, SymmetricForm form, T alpha, View<const T> a, View<const T> b, T beta,
                  View<T> c);
  static void cuda(Cuda& cuda, SymmetricForm form, T alpha, View<const T> a, View<const T> b,
                   T beta, View<T> c);
};

template <Scalar T>
void hemm(Submitter& graph, const Hints& hints, SymmetricForm form, T alpha, const Tile<T>& a,
          const Tile<T>& b, T beta, const Tile<T>& c) {
  graph.submit<Hemm<T>>(hints, form, alpha, read(a), read(b), beta, scaled(c, beta));
}

}  // namespace starling::codelets
