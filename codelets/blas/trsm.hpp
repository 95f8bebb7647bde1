// B = α·op(A)⁻¹·B, or α·B·op(A)⁻¹, for a triangle in one tile.
#pragma once

#include "codelets/support/blas.hpp"

namespace starling::codelets {

template <Scalar T>
struct Trsm {
  /// The name is the model's key in users' stores.
  static constexpr Kernel kernel{
      "solve_triangular", precision_of<T>, {.cpu = {0.75}, .cuda = {0.6, 0.12e-6}}};

  static Cost cost(TriangularForm /*form*/, T /*alpha*/, View<const T> a, View<T> b) {
    const double order = real_of(a.rows);
    return {flops_per_product<T> * order / 2 * real_of(b.rows) * real_of(b.columns),
            bytes_of(a) / 2 + 2 * bytes_of(b), order};
  }
  static void cpu(Cpu& cpu, TriangularForm form, T alpha, View<const T> a, View<T> b);
  static void cuda(Cuda& cuda, TriangularForm form, T alpha, View<const T> a, View<T> b);
};

template <Scalar T>
void trsm(Submitter& graph, const Hints& hints, TriangularForm form, T alpha, const Tile<T>& a,
          const Tile<T>& b) {
  graph.submit<Trsm<T>>(hints, form, alpha, read(a), update(b));
}

}  // namespace starling::codelets
