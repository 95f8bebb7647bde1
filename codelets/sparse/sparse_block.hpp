// A block of rows of a CSR matrix, as tiles and as one task argument.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// `Of` is `Tile` in a graph, `Use` in a task and `View` in a body.
template <template <class> class Of, class Integer, class Value>
struct SparseRows {
  /// One more than the rows. Counts from the block's own first entry, and from `base`.
  Of<Integer> starts;
  Of<Integer> columns;  ///< Count from `base`.
  Of<Value> values;
  int base = 0;
  Index longest_row = 0;  ///< In entries, or 0 if that is not known.

  [[nodiscard]] constexpr Index rows() const { return starts.rows - 1; }
  [[nodiscard]] constexpr Index entries() const { return values.rows; }
  [[nodiscard]] constexpr double bytes() const {
    return real_of(entries()) * (sizeof(Integer) + sizeof(Value)) +
           real_of(rows()) * sizeof(Integer);
  }
};

template <class T>
using SparseBlock = SparseRows<Tile, std::int32_t, T>;
template <class T>
using SparseUse = SparseRows<runtime::Use, const std::int32_t, T>;
template <class T>
using SparseView = SparseRows<View, const std::int32_t, const T>;

/// False for an argument that is left out.
template <class Rows>
constexpr bool is_given(const Rows& a) {
  return a.starts.rows > 0;
}

/// Of the product of a vector with whichever of the two is given.
template <class T>
Cost product_cost(const SparseView<T>& sparse, View<const T> dense) {
  if (is_given(sparse)) return {flops_per_product<T> * real_of(sparse.entries()), sparse.bytes()};
  return {flops_per_product<T> * real_of(dense.rows * dense.columns), bytes_of(dense)};
}

template <class T>
SparseUse<const T> read(const SparseBlock<T>& a) {
  return {read(a.starts), read(a.columns), read(a.values), a.base, a.longest_row};
}

}  // namespace starling::codelets

namespace starling::runtime {

template <class T>
struct Argument<codelets::SparseUse<T>> {
  using Block = codelets::SparseUse<T>;

  static void list(Block& a, std::vector<TypelessUse>& uses) {
    Argument<decltype(a.starts)>::list(a.starts, uses);
    Argument<decltype(a.columns)>::list(a.columns, uses);
    Argument<decltype(a.values)>::list(a.values, uses);
  }
  static codelets::SparseView<T> shape(const Block& a) {
    return {a.starts.shape(), a.columns.shape(), a.values.shape(), a.base, a.longest_row};
  }
  static codelets::SparseView<T> on(const Block& a, Node node) {
    return {a.starts.on(node), a.columns.on(node), a.values.on(node), a.base, a.longest_row};
  }
};

}  // namespace starling::runtime
