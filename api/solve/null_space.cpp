#include "api/solve/null_space.hpp"

#include <random>

#include <starling/blas3.hpp>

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

namespace {

/// What rounding may leave in a column of unit length.
template <Scalar T>
constexpr double rounding_in_column = 64 * std::numeric_limits<Real<T>>::epsilon();

/// Fits `target` with the triangle's columns in `support` alone, and if they do, replaces
/// `weights`.
template <Scalar T>
void refit_weights(View<const T> triangle, const std::vector<Index>& support, const T* target,
                   T* weights, const Options& options, const Parts& parts) {
  const Index rank = triangle.rows;
  const Index count = std::ssize(support);
  std::vector<T> entries(rank * (count + 1));
  const View<T> system = view(entries, rank, count + 1);
  for (Index j = 0; j < count; ++j)
    std::copy_n(&triangle(0, support[j]), support[j] + 1, &system(0, j));
  std::copy_n(target, rank, &system(0, count));
  parts.add(qr(system, options).report());
  if (!(std::abs(system(count, count)) <= 2 * rounding_in_column<T>)) return;
  parts.add(trsm(Side::left, Triangle::upper, Diagonal::non_unit, 1,
                 system.block(0, 0, count, count), system.block(0, count, count, 1), options));
  std::fill_n(weights, rank, T{0});
  for (Index j = 0; j < count; ++j) weights[support[j]] = system(j, count);
}

}  // namespace

// Each dependent column is a combination of the independent ones, and so gives a null vector.
template <Scalar T>
NullSpace<T>::NullSpace(View<const T> r, std::span<const int> order, std::span<const Real<T>> sizes,
                        Real<T> noise, const Options& options, const Parts& parts)
    : n_(r.columns), count_(n_ - r.rows), options_(options), parts_(parts), basis_(n_ * count_) {
  const Index rank = r.rows;
  std::vector<T> dependent(rank * count_);
  std::minstd_rand engine(1);
  std::uniform_real_distribution<Real<T>> uniform(-1, 1);
  for (Index j = 0; j < count_; ++j) {
    const bool is_zero = length_of(r.block(0, rank + j, rank, 1)) == 0;
    for (Index i = 0; i < rank && !is_zero; ++i)
      dependent[i + j * rank] = r(i, rank + j) + noise * uniform(engine);
  }
  const std::vector<T> weights =
      weights_for(r.block(0, 0, rank, rank), view(dependent, rank, count_));

  const View<T> basis = view(basis_, n_, count_);
  for (Index j = 0; j < count_; ++j) {
    const Index own = order[rank + j];
    basis(own, j) = 1;
    Real<T> least_size = sizes[own];
    for (Index i = 0; i < rank; ++i) {
      basis(order[i], j) = -weights[i + j * rank];
      if (basis(order[i], j) != T{0}) least_size = std::min(least_size, sizes[order[i]]);
    }
    for (Index i = 0; i < n_; ++i) basis(i, j) *= std::min<Real<T>>(least_size / sizes[i], 1);
  }
  std::ranges::rotate_copy(order, order.begin() + rank, std::back_inserter(rows_));
  factored_basis_ = reordered(basis);
  const QrFactors<T> factors = qr(view(factored_basis_, n_, count_), options_);
  parts_.add(factors.report());
  tau_.assign(factors.tau().begin(), factors.tau().end());
}

// R₁₁⁻¹·R₁₂, with zeros for the entries that are only rounding errors. Those would outweigh the
// true ones, where their columns are much shorter.
template <Scalar T>
std::vector<T> NullSpace<T>::weights_for(View<const T> triangle, View<const T> dependent) const {
  const Index rank = triangle.rows;
  std::vector<T> entries(dependent.data, dependent.data + rank * count_);
  const View<T> weights = view(entries, rank, count_);
  parts_.add(trsm(Side::left, Triangle::upper, Diagonal::non_unit, 1, triangle, weights, options_));

  std::vector<T> inverse(rank * rank);  // Transposed.
  for (Index i = 0; i < rank; ++i) inverse[i + i * rank] = 1;
  parts_.add(trsm(Side::left, Triangle::upper, Diagonal::non_unit, 1,
                  {triangle, Operation::transpose}, view(inverse, rank, rank), options_));
  std::vector<double> errors(rank);
  for (Index i = 0; i < rank; ++i)
    errors[i] = rounding_in_column<T> * length_of<T>(view(&inverse[i * rank], rank, 1));

  double flops_left = 8 * std::pow(real_of(n_), 3) + 1e7;
  for (Index j = 0; j < count_; ++j) {
    std::vector<Index> support;
    bool changes_the_fit = false;
    for (Index i = 0; i < rank; ++i) {
      if (std::abs(weights(i, j)) <= rounding_in_column<T>) weights(i, j) = 0;
      if (std::abs(weights(i, j)) > errors[i]) {
        support.push_back(i);
      } else if (weights(i, j) != T{0}) {
        changes_the_fit = true;
      }
    }
    const double flops = 2 * real_of(rank) * std::pow(real_of(std::ssize(support)), 2);
    if (!changes_the_fit || support.empty() || flops > flops_left) continue;
    flops_left -= flops;
    refit_weights(triangle, support, &dependent(0, j), &weights(0, j), options_, parts_);
  }
  return entries;
}

template <Scalar T>
std::vector<T> NullSpace<T>::reordered(View<const T> c) const {
  std::vector<T> entries;
  entries.reserve(n_ * c.columns);
  for (Index j = 0; j < c.columns; ++j) {
    for (const int i : rows_) entries.push_back(c(i, j));
  }
  return entries;
}

// Twice, since the part to remove may be far larger than what remains. Subtracting null vectors
// themselves keeps the fit as it is, even where their multiples are inexact.
template <Scalar T>
void NullSpace<T>::remove_from(View<T> c) const {
  const QrFactors<T> factors(view(factored_basis_, n_, count_), tau_);
  for (int pass = 0; pass < 2; ++pass) {
    std::vector<T> entries = reordered(c);
    const View<T> reduced = view(entries, n_, c.columns);
    const View<T> multiples = reduced.block(0, 0, count_, c.columns);
    parts_.add(factors.apply_q(Side::left, Operation::adjoint, reduced, options_));
    parts_.add(trsm(Side::left, Triangle::upper, Diagonal::non_unit, 1,
                    view(factored_basis_, count_, count_, n_), multiples, options_));
    parts_.add(gemm(-1, view(basis_, n_, count_), multiples, 1, c,
                    {.placement = options_.placement, .arithmetic = options_.arithmetic}));
  }
}

STARLING_INSTANTIATE_FUNCTION(length_of)
STARLING_INSTANTIATE(class NullSpace)

}  // namespace starling::api
