// Factors that are hard to multiply in fixed point, and the bound that their product must keep.
#pragma once

#include "tests/dense.hpp"

namespace starling::tests {

enum class Data {
  uniform,
  normal,
  integers,
  graded_rows_and_columns,
  cancelling,
  zero_rows,
  spread_1,  ///< Normal times exp(normal), and so on.
  spread_2,
  spread_4,
  spread_8,
  graded_inner_index,
  one_huge_entry,
  triangular,
  mostly_zero,
  subnormal,
};
inline constexpr int kinds_of_data = static_cast<int>(Data::subnormal) + 1;

/// Whether a product that is a few hundred deep must be certified.
inline bool is_easy(Data data) { return data <= Data::zero_rows; }

/// A of m × k, and B of k × n.
template <class T>
struct Factors {
  Factors(Data data, Index m, Index n, Index k, Random& random) : a(m, k, random), b(k, n, random) {
    for (Dense<T>* factor : {&a, &b}) {
      const bool is_a = factor == &a;
      for (Index vector = 0; vector < (is_a ? m : n); ++vector) {
        for (Index p = 0; p < k; ++p) {
          T& entry = is_a ? a(vector, p) : b(p, vector);
          entry = data == Data::cancelling && p % 2 == 1
                      ? (is_a ? a(vector, p - 1) : -b(p - 1, vector))
                      : changed(data, entry, is_a ? 1 : -1, vector, p, random);
        }
      }
    }
  }

  /// The error of `got` as entry (i, j) of A·B beyond one rounding, over √k·u·(|A||B|)ᵢⱼ.
  [[nodiscard]] double excess(Index i, Index j, T got) const {
    Wide exact = 0;
    long double size = 0;
    for (Index p = 0; p < a.columns; ++p) {
      const Wide term = widened(a(i, p)) * widened(b(p, j));
      exact += term;
      size += std::sqrt(std::norm(term));
    }
    const long double depth = a.columns;
    const long double beyond = std::abs(widened(got) - exact) - epsilon<T> / 2 * std::abs(exact) -
                               depth * std::numeric_limits<Real<T>>::denorm_min();
    return beyond <= 0 ? 0
                       : static_cast<double>(beyond / (std::sqrt(depth) * epsilon<T> / 2 * size));
  }

  Dense<T> a;
  Dense<T> b;

 private:
  static T changed(Data data, T entry, int side, Index vector, Index p, Random& random) {
    std::normal_distribution<long double> normal;
    const auto times = [&](Index exponent) {
      return entry * std::ldexp(Real<T>{1}, static_cast<int>(exponent));
    };
    const auto spread = [&](long double by) {
      return narrowed<T>(Wide{normal(random), normal(random)} * std::exp(by * normal(random)));
    };
    switch (data) {
      case Data::normal:
        return spread(0);
      case Data::integers:
        return narrowed<T>(Wide(between(random, -9, 9), between(random, -9, 9)));
      case Data::graded_rows_and_columns:
        return times(vector * 7 % 81 - 40);
      case Data::zero_rows:
        return vector % 3 == 0 ? T{0} : entry;
      case Data::spread_1:
      case Data::spread_2:
      case Data::spread_4:
      case Data::spread_8:
        return spread(std::ldexp(1.0L, static_cast<int>(data) - static_cast<int>(Data::spread_1)));
      case Data::graded_inner_index:
        return times(side * (p % 41 - 20));
      case Data::one_huge_entry:
        return times(side > 0 && p == vector ? 30 : 0);
      case Data::triangular:
        return side * (vector - p) >= 0 ? entry : T{0};
      case Data::mostly_zero:
        return between(random, 0, 30) == 0 ? entry : T{0};
      case Data::subnormal:
        return times(side > 0 ? std::numeric_limits<Real<T>>::min_exponent - 10 : 30);
      default:
        return entry;
    }
  }
};

}  // namespace starling::tests
