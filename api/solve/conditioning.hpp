// What solves with an equilibrated matrix say about how far its solution can be trusted.
#pragma once

#include <random>

#include <starling/krylov.hpp>

#include "algorithms/dense/estimate_norm.hpp"
#include "algorithms/dense/gmres.hpp"
#include "api/solve/equilibrated_system.hpp"
#include "api/solve/factors.hpp"

namespace starling::api {

/// `epsilon` is that of the factors.
template <Scalar T>
double estimate_reciprocal_condition(Factors<T>& factors, Index n, double one_norm,
                                     double epsilon) {
  const auto apply_inverse = [&](Operation operation, std::span<Double<T>> v) {
    factors.solve(operation, view(v.data(), n, 1));
  };
  // One step of Hager's method first. Its start is uneven, so that no pattern in A hides from it.
  std::vector<Double<T>> v(n);
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): one system, one verdict
  for (auto& entry : v) entry = std::uniform_real_distribution(0.5, 1.0)(random);
  apply_inverse(Operation::adjoint, v);
  const auto size = [](Double<T> entry) { return std::abs(entry); };
  const Index steepest = std::ranges::max_element(v, {}, size) - v.begin();
  const bool is_finite = std::isfinite(algorithms::largest_of<Double<T>>(v));
  std::ranges::fill(v, 0);
  v[steepest] = 1;
  apply_inverse(Operation::none, v);
  const double quick =
      1 / one_norm / std::transform_reduce(v.begin(), v.end(), 0.0, std::plus{}, size);
  // So far from singular, a closer estimate would decide nothing.
  if (is_finite && quick > 1e5 * epsilon) return quick;
  return 1 / one_norm / algorithms::estimate_one_norm<Double<T>>(n, apply_inverse);
}

/// The relative change in x that rounding the data to `epsilon` is likely to make. The condition
/// number bounds that, but for a large dense matrix it is thousands of times too gloomy. So this
/// solves for a few residuals of a rounding error's size: one with all signs alike, as a regular
/// mesh rounds all its rows alike, and others with signs at random.
template <Scalar T>
double likely_error(Factors<T>& factors, Index n, double infinity_norm, double epsilon) {
  constexpr Index probes = 4;
  std::vector<Double<T>> v(n * probes, 1);
  std::mt19937 signs(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a system always gets one verdict
  for (Index i = n; i < n * probes; ++i) v[i] = signs() % 2 == 0 ? 1 : -1;
  factors.solve(Operation::none, view(v, n, probes));
  // No entry exceeds 1, so the root bounds the length of a row.
  return epsilon / 2 * std::sqrt(infinity_norm) * algorithms::largest_of<Double<T>>(v);
}

/// Whether refinement would shrink any residual. Factors that are less accurate than their
/// precision can make a singular matrix look regular, but they leave one residual as it is.
template <Scalar T>
bool refinement_contracts(Factors<T>& factors, const EquilibratedSystem<T>& system) {
  const Index n = system.b().rows;
  std::vector<Double<T>> r(n);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a system always gets one verdict
  for (auto& entry : r) entry = std::uniform_real_distribution(-0.5, 1.0)(random);
  std::vector<Double<T>> product(n);
  double before = 0;
  for (int step = 0; step < 2; ++step) {
    before = algorithms::largest_of<Double<T>>(r);
    std::vector<Double<T>> z = r;
    factors.solve(Operation::none, view(z, n, 1));
    system.multiply(view(z, n, 1), view(product, n, 1));
    for (Index i = 0; i < n; ++i) r[i] -= product[i];
  }
  return algorithms::largest_of<Double<T>>(r) <= before / 4;
}

/// For an iteration, which has no factors: about ‖A⁻¹‖ for the equilibrated matrix, from one solve
/// with a random right-hand side. Infinite if `iterate(r, e, tolerance)` gets nowhere.
template <Scalar T, class Iterate>
double probe_condition(const Scaling& scaling, Iterate iterate) {
  const Index n = std::ssize(scaling.rows);
  std::vector<T> r(n);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a system always gets one verdict
  // The mean is not zero, since what A nearly annihilates often has one sign.
  std::uniform_real_distribution entries(-0.25, 0.5);
  for (Index i = 0; i < n; ++i) r[i] = static_cast<Real<T>>(entries(random) / scaling.rows[i]);
  // A direction holds about 1/√n of r, and under a thousandth of that only once in a thousand.
  const double tolerance = 1e-3 / std::sqrt(real_of(n));
  std::vector<T> e(n);
  const KrylovResult solved = iterate(view(r, n, 1), view(e, n, 1), tolerance);

  double largest = 0;
  double squares = 0;
  std::complex<double> along_r = 0;
  for (Index i = 0; i < n; ++i) {
    const std::complex<double> y = std::complex<double>(e[i]) / scaling.columns[i];
    largest = std::max(largest, 2 * std::abs(y));
    squares += std::norm(y);
    along_r += y * (std::real(r[i]) * scaling.rows[i]);
  }
  // For a Hermitian A, Rayleigh's quotient does not depend on how much of the worst direction r
  // holds. For others it may be far too large.
  const double estimate = std::fmax(largest, std::fmin(squares / std::abs(along_r), 100 * largest));
  // The rounding of a large e may keep the residual above the tolerance.
  const double floor = std::min(100 * std::numeric_limits<Real<T>>::epsilon() * largest, 0.1);
  return solved.status == Status::success || solved.relative_residual < floor ? estimate : HUGE_VAL;
}

}  // namespace starling::api
