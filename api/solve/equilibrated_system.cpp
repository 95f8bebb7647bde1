#include "api/solve/equilibrated_system.hpp"

#include <cmath>

namespace starling::api {
namespace {

// Its range holds a product of several doubles.
template <class T>
using Extended = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;

template <class To, class From>
To rescaled(From value, long double scale) {
  return static_cast<To>(scale * Extended<From>{value});
}

/// Unlike `std::max`, keeps a NaN.
template <class R>
R worse_of(R a, R b) {
  return std::isnan(a) || a > b ? a : b;
}

struct VectorNorms {
  long double squares = 0;
  long double largest_square = 0;

  template <class T>
  void include(T entry, long double scale = 1) {
    const long double square = std::norm(scale * Extended<T>{entry});
    squares += square;
    largest_square = std::max(largest_square, square);
  }
  [[nodiscard]] long double two() const { return std::sqrt(squares); }
  [[nodiscard]] long double largest() const {
    return std::isnan(squares) ? squares : std::sqrt(largest_square);
  }
};

/// An exact solution of b = 0 has no error, rather than 0/0.
double error_ratio(long double error, long double scale) {
  return error == 0 ? 0 : static_cast<double>(error / scale);
}

int middle_exponent_of(const std::vector<double>& scales) {
  const auto [least, most] = std::ranges::minmax(scales);
  return (std::ilogb(least) + std::ilogb(most)) / 2;
}

}  // namespace

double Accuracy::relative_residual_beyond(double absolute_tolerance) const {
  double result = 0;
  for (const Column& column : columns) {
    if (column.absolute > absolute_tolerance) result = worse_of(result, column.relative);
  }
  return result;
}

void Accuracy::enter_in(SolveResult& result) const {
  if (!std::isfinite(backward_error)) return;
  result.relative_residual = relative_residual;
  result.absolute_residual = absolute_residual;
  result.scaled_residual = scaled_residual;
  result.backward_error = backward_error;
}

template <Scalar T>
EquilibratedSystem<T>::EquilibratedSystem(SystemMatrix<T>& a, const Sizes& rows, Scaling scaling,
                                          View<const T> b)
    : a_(a),
      scaling_(std::move(scaling)),
      n_(b.rows),
      norm_of_a_(std::min(std::ranges::max(rows.sums), std::numeric_limits<double>::max())),
      // The products are with A as it is. This puts the vector and the result equally far from 1.
      product_scale_(std::ldexp(
          1.0, (middle_exponent_of(scaling_.rows) - middle_exponent_of(scaling_.columns)) / 2)),
      b_(n_ * b.columns) {
  for (Index j = 0; j < b.columns; ++j) {
    VectorNorms size;
    for (Index i = 0; i < n_; ++i) size.include(b(i, j), scaling_.rows[i]);
    const bool has_size = size.largest() > 0 && std::isfinite(size.largest());
    b_scales_.push_back(has_size ? std::ldexp(1.0L, -std::ilogb(size.largest())) : 1);
    for (Index i = 0; i < n_; ++i) {
      b_[i + j * n_] = rescaled<Wide>(b(i, j), b_scales_[j] * scaling_.rows[i]);
    }
  }
}

template <Scalar T>
void EquilibratedSystem<T>::multiply(View<const Wide> y, View<Wide> product) const {
  std::vector<Wide> v(n_ * y.columns);
  for (Index j = 0; j < y.columns; ++j) {
    for (Index i = 0; i < n_; ++i) v[i + j * n_] = product_scale_ * scaling_.columns[i] * y(i, j);
  }
  a_.multiply(view(v, n_, y.columns), product);
  const double back = 1 / product_scale_;
  for (Index j = 0; j < y.columns; ++j) {
    for (Index i = 0; i < n_; ++i) product(i, j) *= back * scaling_.rows[i];
  }
}

template <Scalar T>
void EquilibratedSystem<T>::find_residual(View<const Wide> y, View<Wide> residual) const {
  multiply(y, residual);
  for (Index j = 0; j < y.columns; ++j) {
    for (Index i = 0; i < n_; ++i) residual(i, j) = b_[i + j * n_] - residual(i, j);
  }
}

template <Scalar T>
bool EquilibratedSystem<T>::scale(View<const T> x, View<Wide> y) const {
  bool has_changed = false;
  for (Index j = 0; j < x.columns; ++j) {
    for (Index i = 0; i < n_; ++i) {
      const Wide entry = rescaled<Wide>(x(i, j), b_scales_[j] / scaling_.columns[i]);
      has_changed |= std::exchange(y(i, j), entry) != entry;
    }
  }
  return has_changed;
}

template <Scalar T>
Accuracy EquilibratedSystem<T>::unscale(View<Wide> y, View<Wide> residual, View<T> x) const {
  for (Index j = 0; j < x.columns; ++j) {
    const long double back = 1 / b_scales_[j];
    for (Index i = 0; i < n_; ++i) x(i, j) = rescaled<T>(y(i, j), back * scaling_.columns[i]);
  }
  if (scale(x, y)) find_residual(y, residual);
  return accuracy_of(x, residual);
}

template <Scalar T>
Accuracy EquilibratedSystem<T>::measure(View<const T> x) const {
  std::vector<Wide> y(n_ * x.columns);
  std::vector<Wide> residual(y.size());
  scale(x, view(y, n_, x.columns));
  find_residual(view(y, n_, x.columns), view(residual, n_, x.columns));
  return accuracy_of(x, view(residual, n_, x.columns));
}

template <Scalar T>
long double EquilibratedSystem<T>::magnify_residual(View<const T> x, View<T> r) const {
  std::vector<Wide> y(n_);
  std::vector<Wide> residual(n_);
  scale(x, view(y, n_, 1));
  find_residual(view(y, n_, 1), view(residual, n_, 1));
  const auto back = [&](Index i) { return 1 / (b_scales_[0] * scaling_.rows[i]); };
  VectorNorms both;
  for (Index i = 0; i < n_; ++i) {
    both.include(residual[i], back(i));
    both.include(x(i, 0));
  }
  using Limits = std::numeric_limits<Real<T>>;
  const long double room = std::fmin(Limits::max() / both.largest() / 1024, 1 / Limits::epsilon());
  const long double factor = std::exp2(std::logb(room));
  for (Index i = 0; i < n_; ++i) r(i, 0) = rescaled<T>(residual[i], factor * back(i));
  return factor;
}

template <Scalar T>
Accuracy EquilibratedSystem<T>::accuracy_of(View<const T> x, View<const Wide> residual) const {
  Accuracy accuracy;
  for (Index j = 0; j < x.columns; ++j) {
    VectorNorms r;
    VectorNorms b;
    VectorNorms scaled_r;
    VectorNorms scaled_b;
    VectorNorms solution;
    for (Index i = 0; i < n_; ++i) {
      const long double back = 1 / (b_scales_[j] * scaling_.rows[i]);
      r.include(residual(i, j), back);
      b.include(b_[i + j * n_], back);
      scaled_r.include(residual(i, j));
      scaled_b.include(b_[i + j * n_]);
      solution.include(x(i, j));
    }
    const Accuracy::Column column{static_cast<double>(r.two()), error_ratio(r.two(), b.two())};
    accuracy.columns.push_back(column);
    for (const auto& [worst, value] :
         {std::pair(&accuracy.absolute_residual, column.absolute),
          std::pair(&accuracy.relative_residual, column.relative),
          std::pair(&accuracy.scaled_residual, error_ratio(scaled_r.two(), scaled_b.two())),
          std::pair(&accuracy.backward_error,
                    error_ratio(r.largest(), norm_of_a_ * solution.largest() + b.largest()))}) {
      *worst = worse_of(*worst, value);
    }
  }
  return accuracy;
}

STARLING_INSTANTIATE(class EquilibratedSystem)

}  // namespace starling::api
