// A·X = B with its rows, its unknowns and each column of B scaled by powers of two, and in double
// precision. However large or small the caller's numbers are, none here leaves the range.
#pragma once

#include <starling/solve.hpp>

#include "api/solve/system_matrix.hpp"

namespace starling::api {

/// How well X solves the system. The numbers are as in `SolveResult`.
struct Accuracy {
  struct Column {
    double absolute;
    double relative;
  };

  double relative_residual = 0;
  double absolute_residual = 0;
  double scaled_residual = 0;
  double backward_error = 0;
  std::vector<Column> columns;

  /// The worst relative residual of the columns that miss the absolute tolerance; 0 if none does.
  [[nodiscard]] double relative_residual_beyond(double absolute_tolerance) const;
  /// Leaves the result as it is unless the numbers are finite.
  void enter_in(SolveResult& result) const;
};

template <Scalar T>
class EquilibratedSystem {
 public:
  using Wide = Double<T>;

  /// `rows` are the sizes of A's own rows, and `b` lies in host memory.
  EquilibratedSystem(SystemMatrix<T>& a, const Sizes& rows, Scaling scaling, View<const T> b);

  [[nodiscard]] const Scaling& scaling() const { return scaling_; }
  [[nodiscard]] View<const Wide> b() const { return view(b_, n_, std::ssize(b_scales_)); }
  void multiply(View<const Wide> y, View<Wide> product) const;

  /// Sets X from this system's solution Y, whose residual is given. Changes those two if X cannot
  /// hold Y exactly.
  Accuracy unscale(View<Wide> y, View<Wide> residual, View<T> x) const;
  [[nodiscard]] Accuracy measure(View<const T> x) const;
  /// For one column: sets r to the caller's b − Ax times a power of two, which it returns. That
  /// keeps r, and the correction that solves for it, in range.
  long double magnify_residual(View<const T> x, View<T> r) const;

 private:
  /// Returns whether that has changed Y.
  bool scale(View<const T> x, View<Wide> y) const;
  void find_residual(View<const Wide> y, View<Wide> residual) const;
  [[nodiscard]] Accuracy accuracy_of(View<const T> x, View<const Wide> residual) const;

  SystemMatrix<T>& a_;
  Scaling scaling_;
  Index n_;
  long double norm_of_a_;
  double product_scale_;
  std::vector<long double> b_scales_;
  std::vector<Wide> b_;
};

}  // namespace starling::api
