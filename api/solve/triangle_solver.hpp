// Least-squares solves of least norm with the square triangle R of a QR factorization, whatever its
// rank. Everything here lies in host memory.
#pragma once

#include <optional>

#include <starling/qr.hpp>

#include "api/parts.hpp"

namespace starling::api {

/// ‖v‖₂ of one column, which overflows or underflows only where the result does.
template <Scalar T>
double length_of(View<const T> v);

/// Rank is judged with R's columns scaled to one length, so that it does not depend on their units.
/// Only a triangle that looks singular is factored again, with its columns pivoted.
template <Scalar T>
class TriangleSolver {
 public:
  /// Overwrites and borrows `r`, which is finite. What lies below its diagonal does not matter.
  TriangleSolver(View<T> r, double tolerance, const Options& options, const Parts& parts);

  /// C = R⁺·C.
  void solve(View<T> c) const;
  /// C = (Rᴴ)⁺·C.
  void solve_adjoint(View<T> c) const;

  [[nodiscard]] Index rank() const { return rank_; }
  /// Of the independent columns, after their scaling.
  [[nodiscard]] double least_singular_value() const { return least_singular_value_; }
  /// For each column, a power of two within a factor of two of its length.
  [[nodiscard]] const std::vector<Real<T>>& sizes() const { return sizes_; }

 private:
  [[nodiscard]] double estimate_least_singular_value() const;
  void reveal_rank(double tolerance);
  void find_null_space();
  void remove_null_space(View<T> c) const;
  void substitute(Operation operation, View<T> c) const;

  View<T> r_;
  Index n_ = r_.rows;
  Options options_;
  const Parts& parts_;
  std::vector<Real<T>> sizes_;
  std::vector<int> order_;  // Where each column of `r_` has come from.
  Index rank_ = n_;
  double least_singular_value_ = 0;
  std::optional<QrFactors<T>> pivoted_;
  // A basis of R's null space, and the QR of a copy.
  std::vector<T> null_space_;
  std::vector<T> factored_null_space_;
  std::optional<QrFactors<T>> null_factors_;
};

}  // namespace starling::api
