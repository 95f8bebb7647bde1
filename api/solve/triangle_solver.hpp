// Least-squares solves of least norm with the square triangle R of a QR factorization, whatever its
// rank. Everything here lies in host memory.
#pragma once

#include <optional>

#include "api/solve/null_space.hpp"

namespace starling::api {

/// Rank is judged with R's columns scaled to one length, so that it does not depend on their units.
/// Only a triangle that looks singular is factored again, with its columns pivoted.
template <Scalar T>
class TriangleSolver {
 public:
  /// Overwrites and borrows `r`, which is finite. What lies below its diagonal does not matter.
  TriangleSolver(View<T> r, double tolerance, const Options& options, const Parts& parts);

  /// C = R⁺·C, or (Rᴴ)⁺·C. Returns by what share of its size rounding in R's null space may have
  /// changed a column.
  [[nodiscard]] double solve(Operation operation, View<T> c) const;

  [[nodiscard]] Index rank() const { return rank_; }
  /// Of the independent columns, after their scaling.
  [[nodiscard]] double least_singular_value() const { return least_singular_value_; }
  /// For each column, a power of two within a factor of two of its length.
  [[nodiscard]] const std::vector<Real<T>>& sizes() const { return sizes_; }

 private:
  [[nodiscard]] double estimate_least_singular_value() const;
  void reveal_rank(double tolerance);
  void solve_with_independent(View<T> c) const;
  void solve_adjoint_with_independent(View<T> c) const;
  [[nodiscard]] double distance(View<const T> c, View<const T> other, bool is_scaled,
                                double least_length) const;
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
  std::optional<NullSpace<T>> null_space_;
  std::optional<NullSpace<T>>
      perturbed_null_space_;  // As other rounding errors might have left it.
};

}  // namespace starling::api
