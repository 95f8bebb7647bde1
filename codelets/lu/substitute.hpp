// One block step of a solve with L or U from LU. It solves with the diagonal block of a block
// column, and takes that solution out of the other rows of B. Under a transpose, the block column
// acts as a block row: it first takes the solved rows of B out of those at its diagonal block.
#pragma once

#include "codelets/emulation/product.hpp"
#include "codelets/support/blas.hpp"

namespace starling::codelets {

/// `a` and `b` have the same rows. The diagonal block is at their top for L, at their bottom for U.
template <Scalar T>
struct Substitute {
  static constexpr Kernel kernel{
      "substitute", precision_of<T>, {.cpu = {0.9}, .cuda = {0.75, 0.25e-6}}};

  static Cost cost(View<const T> a, View<T> b, TriangularForm form);
  static void cpu(Cpu& cpu, View<const T> a, View<T> b, TriangularForm form);
  static void cuda(Cuda& cuda, View<const T> a, View<T> b, TriangularForm form);
};

/// Its CUDA body for one real vector, without a transpose.
template <std::floating_point R>
void substitute_one_vector(Cuda& cuda, View<const R> a, View<R> b, TriangularForm form);

template <Scalar T>
struct EmulatedSubstitute : Substitute<T> {
  static constexpr Kernel kernel = emulated_kernel<T>("substitute_emulated", Substitute<T>::kernel);

  static void cuda(Cuda& cuda, View<const T> a, View<T> b, TriangularForm form);
};

template <Scalar T>
Variants substitute_variants(Use<const T> a, Use<T> b, TriangularForm form, Arithmetic arithmetic);

template <Scalar T>
void substitute(Submitter& graph, const Hints& hints, TriangularForm form, const Tile<T>& a,
                const Tile<T>& b) {
  graph.submit_fastest(substitute_variants<T>, hints, read(a), update(b), form, graph.arithmetic());
}

}  // namespace starling::codelets
