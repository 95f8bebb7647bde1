// The null space of a pivoted triangle of less than full rank, in host memory.
#pragma once

#include <starling/qr.hpp>

#include "api/parts.hpp"

namespace starling::api {

/// ‖v‖₂ of one column, which overflows or underflows only where the result does.
template <Scalar T>
double length_of(View<const T> v);

template <Scalar T>
class NullSpace {
 public:
  /// `r` is [R₁₁ R₁₂], with a regular triangle R₁₁ and columns of about unit length. Column j is
  /// the matrix's column `order[j]`, divided by its entry of `sizes`. R₁₂'s entries are first
  /// changed at random by up to `noise`.
  NullSpace(View<const T> r, std::span<const int> order, std::span<const Real<T>> sizes,
            Real<T> noise, const Options& options, const Parts& parts);

  /// Makes C's columns orthogonal to it.
  void remove_from(View<T> c) const;

 private:
  [[nodiscard]] std::vector<T> weights_for(View<const T> triangle, View<const T> dependent) const;
  [[nodiscard]] std::vector<T> reordered(View<const T> c) const;

  Index n_;
  Index count_;
  Options options_;
  const Parts& parts_;
  std::vector<T> basis_;
  // The order of the rows in the basis's QR. With the dependent columns' first, its reflectors
  // leave out the entries that no null vector has, which may be far larger.
  std::vector<int> rows_;
  std::vector<T> factored_basis_;
  std::vector<T> tau_;
};

}  // namespace starling::api
