#include "algorithms/dense/equilibrate.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace starling::algorithms {
namespace {

bool lie_within(double factor, std::span<const double> sizes) {
  const auto [least, most] = std::ranges::minmax(sizes);
  return most / factor <= least;
}

double largest_product(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::ranges::max,
                            std::multiplies{});
}

/// Halves the exponent of `scale_for`.
double root_scale_for(double size) {
  return size > 0 && std::isfinite(size) ? std::ldexp(1.0, -(std::ilogb(size) + 1) / 2) : 1;
}

/// Makes the largest entry of each row near 1 under these column scales, and then of each column.
Scaling rows_then_columns(Measurable& a, std::vector<double> columns) {
  Scaling scaling{{}, std::move(columns)};
  scaling.rows = scales_for(a.row_sizes(scaling).largest);
  scaling.columns = scales_for(a.column_sizes({scaling.rows, {}}).largest);
  return scaling;
}

// Ruiz's iteration treats rows and columns alike. Each step about halves the exponents of their
// sizes.
Scaling balanced(Measurable& a, std::size_t n) {
  constexpr int most_steps = 16;
  Scaling scaling{std::vector<double>(n, 1), std::vector<double>(n, 1)};
  bool has_moved = true;
  for (int step = 0; step < most_steps && has_moved; ++step) {
    const Sizes rows = a.row_sizes(scaling);
    const Sizes columns = a.column_sizes(scaling);
    has_moved = false;
    for (std::size_t i = 0; i < n; ++i) {
      const double of_row = root_scale_for(rows.largest[i]);
      const double of_column = root_scale_for(columns.largest[i]);
      scaling.rows[i] *= of_row;
      scaling.columns[i] *= of_column;
      has_moved = has_moved || of_row != 1 || of_column != 1;
    }
  }
  return rows_then_columns(a, std::move(scaling.columns));
}

/// The exponent by which the scaling multiplies the determinant. With no entry above 1, the larger
/// determinant belongs to the matrix that is further from singular.
double determinant_gain(const Scaling& scaling) {
  double sum = 0;
  for (const double scale : scaling.rows) sum += std::logb(scale);
  for (const double scale : scaling.columns) sum += std::logb(scale);
  return sum;
}

}  // namespace

double scale_for(double size) {
  int exponent = 0;
  if (std::isfinite(size)) std::frexp(size, &exponent);
  return std::ldexp(1.0, std::clamp(-exponent, -1022, 1022));
}

std::vector<double> scales_for(std::span<const double> sizes) {
  std::vector<double> scales(sizes.size(), scale_for(std::ranges::max(sizes)));
  if (!lie_within(10, sizes)) std::ranges::transform(sizes, scales.begin(), scale_for);
  return scales;
}

Scaling symmetric_scaling(std::span<const double> diagonal) {
  std::vector<double> scales(diagonal.size(), root_scale_for(std::ranges::max(diagonal)));
  if (!lie_within(10, diagonal)) std::ranges::transform(diagonal, scales.begin(), root_scale_for);
  return {scales, scales};
}

// Scaling the rows first undoes any scaling of the rows, but not one of a sparse matrix's columns:
// each row then goes by its largest neighbour.
std::vector<Scaling> equilibrate(Measurable& a, const Sizes& row_sizes) {
  const std::vector<double>& rows = row_sizes.largest;
  Scaling by_rows{scales_for(rows), {}};
  const auto [columns, column_sums] = a.column_sizes(by_rows);
  by_rows.columns = scales_for(columns);
  by_rows.one_norm = largest_product(column_sums, by_rows.columns);
  const double widest_row = largest_product(row_sizes.sums, by_rows.rows);
  if (lie_within(1, by_rows.columns) && std::isfinite(widest_row))
    by_rows.infinity_norm = widest_row * by_rows.columns[0];
  constexpr double harmless = 1000;
  if (lie_within(harmless, rows) && lie_within(harmless, columns)) return {by_rows};

  const Scaling alike = balanced(a, rows.size());
  // Rounding to powers of two makes for up to a bit in each row.
  const auto slack = static_cast<double>(rows.size());
  if (determinant_gain(alike) > determinant_gain(by_rows) + slack) return {alike, by_rows};
  return {by_rows, alike};
}

Scaling scaling_for_solution(Measurable& a, std::span<const double> sizes) {
  std::vector<double> columns = scales_for(sizes);
  for (double& scale : columns) scale = 1 / scale;
  return rows_then_columns(a, std::move(columns));
}

}  // namespace starling::algorithms
