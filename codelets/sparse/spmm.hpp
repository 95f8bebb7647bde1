// Y = α·A·X + β·Y for a block of sparse rows. X covers the columns that the block's entries reach,
// from column 0.
#pragma once

#include "codelets/sparse/spmm_variant.hpp"

namespace starling::codelets {

template <Scalar T>
struct Spmm {
  /// For the cores and for plans. A GPU's methods have their own: see `spmm_model`.
  static constexpr Kernel kernel{"spmm", precision_of<T>, {.cpu = {0.04}}};

  static const Kernel& kernel_for(SparseView<T> a, View<const T> x, View<T> /*y*/, T /*alpha*/,
                                  T /*beta*/, const SpmmVariant& variant) {
    return variant.method == SpmmMethod::unchosen ? kernel : spmm_model(spmm_shape(a, x, variant));
  }
  static Cost cost(SparseView<T> a, View<const T> x, View<T> /*y*/, T /*alpha*/, T /*beta*/,
                   const SpmmVariant& variant) {
    return spmm_cost(spmm_shape(a, x, variant));
  }
  static void cpu(Cpu& cpu, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta,
                  const SpmmVariant& variant = {});
  /// With the default variant, rows may have any lengths, and the same arguments give the same
  /// bits. Takes the worker's `workspace`.
  static void cuda(Cuda& cuda, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta,
                   const SpmmVariant& variant = {});
};

/// The CUDA body of `SpmmMethod::cusparse`.
template <Scalar T>
struct CusparseSpmm {
  static bool takes(SparseView<T> a, View<const T> x, View<T> y, bool row_major);
  static void cuda(Cuda& cuda, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta,
                   bool row_major = false);
};

/// `variant` as it is, or `for_gpu` with each method that suits.
template <Scalar T>
Variants spmm_variants(SparseUse<const T> a, Use<const T> x, Use<T> y, T alpha, T beta,
                       SpmmVariant variant, bool for_gpu);

template <Scalar T>
void multiply_sparse(Submitter& graph, const Hints& hints, T alpha, const SparseBlock<T>& a,
                     const Tile<T>& x, T beta, const Tile<T>& y, const SpmmVariant& variant = {}) {
  graph.submit_fastest(spmm_variants<T>, hints, read(a), read(x), scaled(y, beta), alpha, beta,
                       variant, hints.placement == Placement::gpu);
}

}  // namespace starling::codelets
