// A few matrix products in a row, described once for Starling, its peers and the referee.
#pragma once

#include "bench/buffer.hpp"

namespace starling::bench {

/// C = op(A)·B, or C += op(A)·B, where C is m × n. No matrix has gaps between its columns.
struct Product {
  std::size_t a;  ///< A position in `Products::arrays`, as `b` and `c` are.
  std::size_t b;
  std::size_t c;
  int m;
  int n;
  int k;
  bool transposes_a = false;
  bool adds = true;
  bool is_complex = false;  ///< Its arrays hold pairs of reals, and A is not transposed.

  [[nodiscard]] int rows_of_a() const { return transposes_a ? k : m; }
  [[nodiscard]] int columns_of_a() const { return transposes_a ? m : k; }
};

/// All steps have the same n. An array is written by at most one, before any other reads it; and
/// only what a step overwrites is read later, as B.
template <class T>
struct Products {
  std::vector<Buffer<T>> arrays;
  std::vector<Product> steps;

  [[nodiscard]] T* data(std::size_t array) const { return arrays[array].data(); }

  /// The step that writes the array, or null.
  [[nodiscard]] const Product* writer_of(std::size_t array) const {
    const auto found = std::find_if(steps.begin(), steps.end(),
                                    [&](const Product& step) { return step.c == array; });
    return found == steps.end() ? nullptr : &*found;
  }

  /// The same arrays if they lie there, and otherwise copies.
  [[nodiscard]] Products in(Where where) const {
    Products moved = *this;
    for (Buffer<T>& array : moved.arrays) array = array.in(where);
    return moved;
  }
};

}  // namespace starling::bench
