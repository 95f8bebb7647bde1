// Aᴴ·v from A's row blocks. The blocks give terms that cover the columns of their entries, and the
// terms are then added up.
#pragma once

#include "codelets/sparse/sparse_block.hpp"

namespace starling::codelets {

/// y = Bᴴ·v for the block B, which is in `sparse` or in `dense`. y begins at `first_column`. With
/// `adds`, which is only for a sparse block, y += Bᴴ·v.
template <Scalar T>
struct AdjointProduct {
  static constexpr Kernel kernel{"spmv_adjoint", precision_of<T>, {.cpu = {0.05}}};

  static Cost cost(SparseView<T> sparse, View<const T> dense, View<const T> v, View<T> y,
                   Index first_column, bool adds);
  static void cpu(Cpu& cpu, SparseView<T> sparse, View<const T> dense, View<const T> v, View<T> y,
                  Index first_column, bool adds);
  static void cuda(Cuda& cuda, SparseView<T> sparse, View<const T> dense, View<const T> v,
                   View<T> y, Index first_column, bool adds);
};

/// y is the sum of the terms, each of which starts at its offset in y.
template <Scalar T>
struct AddTerms {
  static constexpr Kernel kernel{"add_terms", precision_of<T>};

  static Cost cost(Views<const T> terms, const std::vector<Index>& offsets, View<T> y);
  static void cpu(Cpu& cpu, Views<const T> terms, const std::vector<Index>& offsets, View<T> y);
  static void cuda(Cuda& cuda, Views<const T> terms, const std::vector<Index>& offsets, View<T> y);
};

}  // namespace starling::codelets
