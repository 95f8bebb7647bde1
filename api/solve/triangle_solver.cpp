#include "api/solve/triangle_solver.hpp"

#include <numeric>
#include <random>

#include <starling/blas3.hpp>

#include "codelets/support/blas.hpp"

namespace starling::api {

template <Scalar T>
double length_of(View<const T> v) {
  static_assert(std::numeric_limits<long double>::max_exponent > 4 * 1024);
  long double squares = 0;
  for (Index i = 0; i < v.rows; ++i) {
    const long double real = std::real(v.data[i]);
    const long double imaginary = std::imag(v.data[i]);
    squares += real * real + imaginary * imaginary;
  }
  return static_cast<double>(std::sqrt(squares));
}

template <Scalar T>
TriangleSolver<T>::TriangleSolver(View<T> r, double tolerance, const Options& options,
                                  const Parts& parts)
    : r_(r), options_(options), parts_(parts), sizes_(n_, 1), order_(n_) {
  constexpr double largest = std::numeric_limits<Real<T>>::max();
  std::iota(order_.begin(), order_.end(), 0);
  for (Index j = 0; j < n_; ++j) {
    if (const double length = length_of<T>(r.block(0, j, j + 1, 1)); length > 0)
      sizes_[j] = std::ldexp(Real<T>{1}, std::ilogb(std::min(length, largest)));
    for (Index i = 0; i < n_; ++i) r(i, j) = i <= j ? r(i, j) / sizes_[j] : T{0};
  }
  least_singular_value_ = estimate_least_singular_value();
  if (least_singular_value_ <= 4 * tolerance) reveal_rank(tolerance);
}

// By inverse iteration, from above. 0 if a solve overflows.
template <Scalar T>
double TriangleSolver<T>::estimate_least_singular_value() const {
  std::vector<T> entries(rank_);
  std::minstd_rand engine(1);
  for (T& entry : entries) entry = std::uniform_real_distribution<Real<T>>(-1, 1)(engine);
  const View<T> v = view(entries, rank_, 1);
  double length = length_of<T>(v);
  for (const Operation operation :
       {Operation::adjoint, Operation::none, Operation::adjoint, Operation::none}) {
    for (T& entry : entries) entry /= static_cast<Real<T>>(length);
    codelets::Blas<T>::trsm({Triangle::upper, operation}, 1, r_.block(0, 0, rank_, rank_), v);
    length = length_of<T>(v);
    if (!std::isfinite(length)) return 0;
  }
  return 1 / length;
}

template <Scalar T>
void TriangleSolver<T>::reveal_rank(double tolerance) {
  std::vector<T> tau(n_);
  order_ = codelets::Blas<T>::geqp3(r_, tau.data());
  pivoted_.emplace(r_, tau);
  for (rank_ = 0; rank_ < n_ && std::abs(r_(rank_, rank_)) > tolerance;) ++rank_;
  least_singular_value_ = rank_ > 0 ? estimate_least_singular_value() : 0;
  if (rank_ > 0 && rank_ < n_) find_null_space();
}

// Each dependent column is a combination of the independent ones, and so gives a null vector.
template <Scalar T>
void TriangleSolver<T>::find_null_space() {
  const Index count = n_ - rank_;
  const View<T> weights = r_.block(0, rank_, rank_, count);
  substitute(Operation::none, weights);
  null_space_.resize(n_ * count);
  const View<T> basis = view(null_space_, n_, count);
  for (Index j = 0; j < count; ++j) {
    const Index own = order_[rank_ + j];
    basis(own, j) = 1;
    Real<T> least_size = sizes_[own];
    for (Index i = 0; i < rank_; ++i) {
      // A rounding error would outweigh the true entries, where its column is much shorter.
      if (std::abs(weights(i, j)) <= 64 * std::numeric_limits<Real<T>>::epsilon()) continue;
      basis(order_[i], j) = -weights(i, j);
      least_size = std::min(least_size, sizes_[order_[i]]);
    }
    for (Index i = 0; i < n_; ++i) basis(i, j) *= std::min<Real<T>>(least_size / sizes_[i], 1);
  }
  factored_null_space_ = null_space_;
  null_factors_.emplace(qr(view(factored_null_space_, n_, count), options_));
  parts_.add(null_factors_->report());
}

// Twice, since the part to remove may be far larger than what remains. Subtracting null vectors
// themselves keeps the fit as it is, even where their multiples are inexact.
template <Scalar T>
void TriangleSolver<T>::remove_null_space(View<T> c) const {
  if (!null_factors_) return;
  const Index count = n_ - rank_;
  std::vector<T> entries(n_ * c.columns);
  const View<T> reduced = view(entries, n_, c.columns);
  const View<T> multiples = reduced.block(0, 0, count, c.columns);
  for (int pass = 0; pass < 2; ++pass) {
    runtime::copy_on_host(runtime::as_bytes(c), runtime::as_bytes(reduced));
    parts_.add(null_factors_->apply_q(Side::left, Operation::adjoint, reduced, options_));
    parts_.add(trsm(Side::left, Triangle::upper, Diagonal::non_unit, 1,
                    view(factored_null_space_, count, count, n_), multiples, options_));
    parts_.add(gemm(-1, view(null_space_, n_, count), multiples, 1, c,
                    {.placement = options_.placement, .arithmetic = options_.arithmetic}));
  }
}

template <Scalar T>
void TriangleSolver<T>::substitute(Operation operation, View<T> c) const {
  parts_.add(trsm(Side::left, Triangle::upper, Diagonal::non_unit, 1,
                  {r_.block(0, 0, rank_, rank_), operation}, c.block(0, 0, rank_, c.columns),
                  options_));
}

template <Scalar T>
void TriangleSolver<T>::solve(View<T> c) const {
  if (pivoted_) parts_.add(pivoted_->apply_q(Side::left, Operation::adjoint, c, options_));
  substitute(Operation::none, c);
  for (Index j = 0; j < c.columns; ++j) {
    const std::vector<T> y(&c(0, j), &c(0, j) + rank_);
    for (Index i = 0; i < n_; ++i) c(order_[i], j) = i < rank_ ? y[i] / sizes_[order_[i]] : T{0};
  }
  remove_null_space(c);
}

template <Scalar T>
void TriangleSolver<T>::solve_adjoint(View<T> c) const {
  remove_null_space(c);
  for (Index j = 0; j < c.columns; ++j) {
    const std::vector<T> b(&c(0, j), &c(0, j) + n_);
    for (Index i = 0; i < n_; ++i) c(i, j) = i < rank_ ? b[order_[i]] / sizes_[order_[i]] : T{0};
  }
  substitute(Operation::adjoint, c);
  if (pivoted_) parts_.add(pivoted_->apply_q(Side::left, Operation::none, c, options_));
}

STARLING_INSTANTIATE_FUNCTION(length_of)
STARLING_INSTANTIATE(class TriangleSolver)

}  // namespace starling::api
