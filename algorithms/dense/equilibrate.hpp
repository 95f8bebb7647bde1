// Scalings of a square matrix's rows and columns, after which it pivots well and its norms tell of
// all its entries. All scales are powers of two, and so exact.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace starling::algorithms {

/// Of each row, or of each column. A complex entry counts as the larger of its parts.
struct Sizes {
  std::vector<double> largest;
  std::vector<double> sums;  ///< Only these are sure to show a NaN.
};

/// diag(rows)·A·diag(columns). Empty scales stand for ones.
struct Scaling {
  std::vector<double> rows;
  std::vector<double> columns;
  /// Of the scaled matrix, where they came for nothing.
  std::optional<double> one_norm;
  std::optional<double> infinity_norm;
};

/// Each of these is one pass over the matrix.
class Measurable {
 public:
  virtual ~Measurable() = default;
  virtual Sizes row_sizes(const Scaling& scaling) = 0;
  virtual Sizes column_sizes(const Scaling& scaling) = 0;
};

/// Brings `size` to between 1/2 and 1, or as near as the range allows. 1 for zero.
double scale_for(double size);
/// The same for each. Sizes within a factor of ten get one scale, which leaves a well-scaled
/// matrix its pivots and its condition number.
std::vector<double> scales_for(std::span<const double> sizes);

/// The same scales for rows and columns, from the sizes of the diagonal's entries.
Scaling symmetric_scaling(std::span<const double> diagonal);

/// One or two scalings to try, the more promising first. The rows' largest entries must be finite.
std::vector<Scaling> equilibrate(Measurable& a, const Sizes& row_sizes);

/// The scaling that is best for a solution with entries of these sizes, by Skeel's theorem.
Scaling scaling_for_solution(Measurable& a, std::span<const double> sizes);

}  // namespace starling::algorithms
