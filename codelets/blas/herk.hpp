// C = α·op(A)·op(A)ᴴ + β·C in one triangle of a tile. For real scalars, this is `syrk`.
#pragma once

#include "codelets/emulation/product.hpp"
#include "codelets/support/blas.hpp"

namespace starling::codelets {

template <Scalar T>
struct Herk {
  /// The name is the model's key in users' stores.
  static constexpr Kernel kernel{"subtract_gram", precision_of<T>, {.cpu = {0.9}, .cuda = {0.7}}};

  struct Scalars {
    Triangle stored;
    Operation operation = Operation::none;  ///< Or the adjoint.
    Real<T> alpha = 1;
    Real<T> beta = 1;
  };

  static Cost cost(View<const T> a, View<T> c, Scalars /*scalars*/) {
    return {flops_per_product<T> * real_of(a.rows) * real_of(a.columns) * real_of(c.rows) / 2,
            bytes_of(a) + bytes_of(c)};
  }
  static void cpu(Cpu& cpu, View<const T> a, View<T> c, Scalars scalars);
  static void cuda(Cuda& cuda, View<const T> a, View<T> c, Scalars scalars);
};

template <Scalar T>
struct EmulatedHerk : Herk<T> {
  static constexpr Kernel kernel = emulated_kernel<T>("herk_emulated", Herk<T>::kernel);

  static void cuda(Cuda& cuda, View<const T> a, View<T> c, typename Herk<T>::Scalars scalars);
};

template <Scalar T>
Variants herk_variants(Use<const T> a, Use<T> c, typename Herk<T>::Scalars scalars,
                       Arithmetic arithmetic);

template <Scalar T>
void herk(Submitter& graph, const Hints& hints, const Tile<T>& a, const Tile<T>& c,
          typename Herk<T>::Scalars scalars) {
  graph.submit_fastest(herk_variants<T>, hints, read(a), update(c), scalars, graph.arithmetic());
}

}  // namespace starling::codelets
