// example_regression [points]: fits a polynomial and a Gaussian process to samples of known
// functions.
#include "examples/common.hpp"

namespace {

using sl::Index;

// The normal equations would square this matrix's condition number of 1e8, and lose every digit.
bool fit_polynomial(const std::vector<double>& t) {
  constexpr Index terms = 12;
  const Index m = std::ssize(t);
  std::vector<double> powers(m * terms);  // A row for each point.
  std::vector<double> y(m);
  const std::vector<double> coefficients = example::random_vector(terms, 1);
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j < terms; ++j) {
      powers[i * terms + j] = std::pow(t[i], j);
      y[i] += coefficients[j] * powers[i * terms + j];
    }
  }
  std::vector<double> found(terms);
  const auto fit = sl::least_squares(sl::row_major(powers, m, terms), y, found);
  if (fit.status != sl::Status::success) throw sl::Error(fit.failure);
  return example::print("fit", m, fit.report, example::distance(found, coefficients), 1e-6);
}

// With K + σ²I = L·Lᵀ and V = L⁻¹·K*, the mean is Vᵀ·L⁻¹·y and the covariance K** − Vᵀ·V.
bool fit_gaussian_process(const std::vector<double>& t) {
  constexpr double noise = 1e-3;
  constexpr Index tests = 50;
  const Index n = std::ssize(t);
  const auto truth = [](double x) { return std::sin(7 * x); };
  const auto kernel = [](const std::vector<double>& rows, const std::vector<double>& columns) {
    std::vector<double> k;
    for (const double b : columns) {
      for (const double a : rows) k.push_back(std::exp(-12 * (a - b) * (a - b)));
    }
    return k;
  };
  std::vector<double> y = example::random_vector(n, 2);
  for (Index i = 0; i < n; ++i) y[i] = truth(t[i]) + noise * y[i];
  std::vector<double> s(tests);
  for (Index j = 0; j < tests; ++j) s[j] = (static_cast<double>(j) + 0.5) / tests;

  std::vector<double> k = kernel(t, t);
  const sl::View<double> l = sl::view(k, n, n);
  for (Index i = 0; i < n; ++i) l(i, i) += noise * noise;
  const auto factor = sl::cholesky(sl::Triangle::lower, l);
  if (factor.status() != sl::Status::success) throw sl::Error("K is not positive definite");

  std::vector<double> cross = kernel(t, s);
  std::vector<double> covariance = kernel(s, s);
  std::vector<double> mean(tests);
  const sl::View<double> v = sl::view(cross, n, tests);
  for (const sl::View<double> b : {v, sl::view(y, n, 1)})
    sl::trsm(sl::Side::left, sl::Triangle::lower, sl::Diagonal::non_unit, 1, l, b);
  sl::gemm(1, sl::transposed(v), sl::view(y, n, 1), 0, sl::view(mean, tests, 1));
  sl::syrk(sl::Triangle::lower, -1, sl::transposed(v), 1, sl::view(covariance, tests, tests));

  double worst = 0;  // In standard deviations. NaN if a variance is negative.
  for (Index j = 0; j < tests; ++j) {
    const double error = std::abs(mean[j] - truth(s[j])) / std::sqrt(covariance[j * (tests + 1)]);
    if (!(error <= worst) && !std::isnan(worst)) worst = error;
  }
  std::printf("log det K = %.1f\n", factor.log_determinant());
  return example::print("GP", n, factor.report(), worst, 4);
}

}  // namespace

int main(int argc, char** argv) {
  return example::main(argc, argv, 3000, 8192, [](Index n) {
    if (n < 20) throw sl::ArgumentError("the fits need at least 20 points");
    std::vector<double> t(n);
    for (Index i = 0; i < n; ++i) t[i] = static_cast<double>(i) / static_cast<double>(n - 1);
    const bool is_right = fit_polynomial(t);
    return fit_gaussian_process(t) && is_right;
  });
}
