// The GPU's ways to a sparse product, and the classes of products that the models tell apart.
#pragma once

#include "codelets/sparse/sparse_block.hpp"
#include "runtime/memory/tiled_matrix.hpp"

namespace starling::codelets {

enum class SpmmMethod {
  unchosen,  ///< For a task that is meant for a core. A GPU runs `balanced`.
  balanced,  ///< Ours, for rows of any lengths.
  in_place,  ///< Ours, for rows of like lengths and column-major matrices.
  cusparse,  ///< For one vector or row-major matrices.
};

/// Whether neighbouring rows of A reach neighbouring rows of X, as those of a mesh do.
enum class Locality { unknown, local, scattered };

/// How to read a product's arguments, and how to compute it.
struct SpmmVariant {
  SpmmMethod method = SpmmMethod::unchosen;
  /// The views of X and Y are then their transposes.
  bool row_major = false;
  /// Covers the rows of X that the entries of A reach. If empty, that may be all.
  runtime::Range reached;
  Locality locality = Locality::unknown;

  [[nodiscard]] runtime::Range reached_of(Index depth) const {
    return reached.size > 0 ? reached : runtime::Range{0, depth};
  }
};

/// All that the time of a product depends on.
struct SpmmShape {
  Index rows;
  Index depth;  ///< The rows of X.
  Index width;  ///< The columns of X and Y.
  Index entries;
  Index longest_row;  ///< 0 if that is not known.
  char precision;
  Index element_bytes;
  double flops_per_product;
  SpmmVariant variant;
};

template <class Rows, Scalar T>
SpmmShape spmm_shape(const Rows& a, View<const T> x, const SpmmVariant& variant) {
  return {.rows = a.rows(),
          .depth = variant.row_major ? x.columns : x.rows,
          .width = variant.row_major ? x.rows : x.columns,
          .entries = a.entries(),
          .longest_row = a.longest_row,
          .precision = precision_of<T>,
          .element_bytes = sizeof(T),
          .flops_per_product = flops_per_product<T>,
          .variant = variant};
}

/// One for each chosen method and class, such as "spmm_in_place_columns_short_local".
const Kernel& spmm_model(const SpmmShape& shape);

/// About the least that the method must move. A method is thus tried if, and only if, it might beat
/// what has been measured of the others.
Cost spmm_cost(const SpmmShape& shape);

bool method_suits(const SpmmShape& shape);

}  // namespace starling::codelets
