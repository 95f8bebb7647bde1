// C = α·op(A)·op(A)ᵀ + β·C in one triangle of a tile. Real scalars go to `herk`, which is the same
// for them and can be emulated.
#pragma once

#include "codelets/blas/herk.hpp"

namespace starling::codelets {

template <Scalar T>
struct Syrk {
  static constexpr Kernel kernel{"syrk", precision_of<T>, {.cpu = {0.9}, .cuda = {0.7}}};

  static Cost cost(Triangle stored, Operation /*operation*/, T /*alpha*/, View<const T> a,
                   T /*beta*/, View<T> c) {
    return Herk<T>::cost(a, c, {stored});
  }
  static void cpu(Cpu& cpu, Triangle stored, Operation operation, T alpha, View<const T> a, T beta,
                  View<T> c);
  static void cuda(Cuda& cuda, Triangle stored, Operation operation, T alpha, View<const T> a,
                   T beta, View<T> c);
};

template <Scalar T>
void syrk(Submitter& graph, const Hints& hints, Triangle stored, Operation operation, T alpha,
          const Tile<T>& a, T beta, const Tile<T>& c) {
  graph.submit<Syrk<T>>(hints, stored, operation, alpha, read(a), beta, update(c));
}

}  // namespace starling::codelets
