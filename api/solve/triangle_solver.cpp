#include "api/solve/triangle_solver.hpp"

#include <numeric>
#include <random>

#include <starling/blas3.hpp>

#include "codelets/support/blas.hpp"

namespace starling::api {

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
  if (rank_ == 0 || rank_ == n_) return;
  const View<T> top = r_.block(0, 0, rank_, n_);
  null_space_.emplace(top, order_, sizes_, Real<T>{0}, options_, parts_);
  const double noise = 8 * std::numeric_limits<Real<T>>::epsilon() / std::sqrt(real_of(rank_));
  perturbed_null_space_.emplace(top, order_, sizes_, static_cast<Real<T>>(noise), options_, parts_);
}

template <Scalar T>
void TriangleSolver<T>::substitute(Operation operation, View<T> c) const {
  parts_.add(trsm(Side::left, Triangle::upper, Diagonal::non_unit, 1,
                  {r_.block(0, 0, rank_, rank_), operation}, c.block(0, 0, rank_, c.columns),
                  options_));
}

template <Scalar T>
void TriangleSolver<T>::solve_with_independent(View<T> c) const {
  if (pivoted_) parts_.add(pivoted_->apply_q(Side::left, Operation::adjoint, c, options_));
  substitute(Operation::none, c);
  for (Index j = 0; j < c.columns; ++j) {
    const std::vector<T> y(&c(0, j), &c(0, j) + rank_);
    for (Index i = 0; i < n_; ++i) c(order_[i], j) = i < rank_ ? y[i] / sizes_[order_[i]] : T{0};
  }
}

template <Scalar T>
void TriangleSolver<T>::solve_adjoint_with_independent(View<T> c) const {
  for (Index j = 0; j < c.columns; ++j) {
    const std::vector<T> b(&c(0, j), &c(0, j) + n_);
    for (Index i = 0; i < n_; ++i) c(i, j) = i < rank_ ? b[order_[i]] / sizes_[order_[i]] : T{0};
  }
  substitute(Operation::adjoint, c);
  if (pivoted_) parts_.add(pivoted_->apply_q(Side::left, Operation::none, c, options_));
}

template <Scalar T>
double TriangleSolver<T>::distance(View<const T> c, View<const T> other, bool is_scaled,
                                   double least_length) const {
  long double gap = 0;
  long double length = 0;
  for (Index i = 0; i < n_; ++i) {
    const long double unit = is_scaled ? sizes_[i] : 1;
    gap = std::hypot(gap, unit * std::abs(c(i, 0) - other(i, 0)));
    length = std::hypot(length, unit * std::abs(c(i, 0)));
  }
  return gap == 0 ? 0 : static_cast<double>(gap / std::max<long double>(length, least_length));
}

template <Scalar T>
double TriangleSolver<T>::solve(Operation operation, View<T> c) const {
  const bool is_adjoint = operation != Operation::none;
  if (!is_adjoint) solve_with_independent(c);
  if (!null_space_) {
    if (is_adjoint) solve_adjoint_with_independent(c);
    return 0;
  }
  std::vector<T> entries(n_ * c.columns);
  const View<T> other = view(entries, n_, c.columns);
  runtime::copy_on_host(runtime::as_bytes(c), runtime::as_bytes(other));
  // A column that lies in the null space has the solution 0, whose error counts beside ‖c‖ / ‖R‖.
  std::vector<double> least_lengths(c.columns);
  for (Index j = 0; is_adjoint && j < c.columns; ++j)
    least_lengths[j] = length_of<T>(c.block(0, j, n_, 1)) / std::ranges::max(sizes_);
  null_space_->remove_from(c);
  perturbed_null_space_->remove_from(other);
  if (is_adjoint) {
    solve_adjoint_with_independent(c);
    solve_adjoint_with_independent(other);
  }
  double worst = 0;
  for (Index j = 0; j < c.columns; ++j) {
    for (const bool is_scaled : {false, !is_adjoint}) {
      const double change =
          distance(c.block(0, j, n_, 1), other.block(0, j, n_, 1), is_scaled, least_lengths[j]);
      worst = std::max(worst, std::isnan(change) ? HUGE_VAL : change);
    }
  }
  return worst;
}

STARLING_INSTANTIATE(class TriangleSolver)

}  // namespace starling::api
