// C = α·op(A)·op(B) + β·C on one tile of each.
#pragma once

#include "codelets/emulation/product.hpp"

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
struct EmulatedGemm : Gemm<T> {
  static constexpr Kernel kernel = emulated_kernel<T>("gemm_emulated", Gemm<T>::kernel);

  static void cuda(Cuda& cuda, View<const T> a, View<const T> b, View<T> c,
                   typename Gemm<T>::Scalars scalars);
};

struct CallersRoutine;

template <Scalar T>
Variants gemm_variants(Use<const T> a, Use<const T> b, Use<T> c, typename Gemm<T>::Scalars scalars,
                       const CallersRoutine* routine, Arithmetic arithmetic);

template <Scalar T>
void gemm(Submitter& graph, const Hints& hints, const Tile<T>& a, const Tile<T>& b,
          const Tile<T>& c, typename Gemm<T>::Scalars scalars,
          const CallersRoutine* routine = nullptr) {
  graph.submit_fastest(gemm_variants<T>, hints, read(a), read(b), scaled(c, scalars.beta), scalars,
                       routine, graph.arithmetic());
}

}  // namespace starling::codelets
