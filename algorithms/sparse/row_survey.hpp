// What the solvers know of a matrix's entries, gathered from the inspection of its row blocks.
#pragma once

#include <algorithm>
#include <cmath>

#include "codelets/sparse/inspect_rows.hpp"

namespace starling::algorithms {

struct RowSurvey {
  static constexpr Index none = std::numeric_limits<Index>::max();

  Index zero_diagonal = none;  ///< The first row with one, counting in the whole matrix.
  // Of the rows' largest entries. Empty rows do not count.
  int least_exponent = codelets::Findings::none;
  int greatest_exponent = -codelets::Findings::none;
  int least_diagonal_exponent = codelets::Findings::none;
  int least_margin_exponent = codelets::Findings::none;
  bool has_empty_row = false;
  bool has_lower = false;
  bool has_upper = false;
  int shift = 0;  ///< The solvers multiply by A times this power of two.

  static RowSurvey of(const codelets::Findings& found, Index first_row) {
    const auto is_found = [](int row) { return row != codelets::Findings::none; };
    return {is_found(found.zero_diagonal) ? first_row + found.zero_diagonal : none,
            found.least_exponent,
            -found.negated_greatest_exponent,
            found.least_diagonal_exponent,
            found.least_margin_exponent,
            is_found(found.empty_row),
            is_found(found.left_of_diagonal),
            is_found(found.right_of_diagonal)};
  }

  /// All parts of a matrix have one `shift`.
  void include(const RowSurvey& other) {
    zero_diagonal = std::min(zero_diagonal, other.zero_diagonal);
    least_exponent = std::min(least_exponent, other.least_exponent);
    greatest_exponent = std::max(greatest_exponent, other.greatest_exponent);
    least_diagonal_exponent = std::min(least_diagonal_exponent, other.least_diagonal_exponent);
    least_margin_exponent = std::min(least_margin_exponent, other.least_margin_exponent);
    has_empty_row = has_empty_row || other.has_empty_row;
    has_lower = has_lower || other.has_lower;
    has_upper = has_upper || other.has_upper;
    shift = other.shift;
  }

  /// Rows within a factor of four of each other need no weights, which would cost every iteration
  /// a pass over one more vector.
  [[nodiscard]] bool needs_weights() const {
    return has_empty_row || greatest_exponent - 1 > least_exponent;
  }
  /// Whether the diagonal's sizes could come from scaling the rows and columns alike of a matrix
  /// whose diagonal is as large as its other entries. One that is nearly zero in places does not.
  [[nodiscard]] bool diagonal_may_give_scales() const {
    constexpr Index slack = 6;
    return 2 * Index{least_exponent} <= Index{least_diagonal_exponent} + greatest_exponent + slack;
  }
  [[nodiscard]] int middle_exponent() const { return (least_exponent + greatest_exponent) / 2; }

  /// Of diagonal dominance, or 0. By Varah's bound, no error exceeds the largest residual over
  /// this, with each row divided by its diagonal entry.
  [[nodiscard]] double least_margin() const { return std::exp2(least_margin_exponent); }

  /// 0 unless rows or the diagonal lie in the outer quarters of a precision's exponents.
  [[nodiscard]] int shift_for(int max_exponent) const {
    const int least = std::min(least_exponent, least_diagonal_exponent);
    if (std::max(-least, greatest_exponent) <= max_exponent / 4 * 3) return 0;
    return std::clamp(-(least + greatest_exponent) / 2, 2 - max_exponent, max_exponent - 2);
  }
};

}  // namespace starling::algorithms
