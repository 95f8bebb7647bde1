#include "algorithms/dense/estimate_norm.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "runtime/basics.hpp"

namespace starling::algorithms {
namespace {

template <Scalar T>
T sign_of(T value) {
  const Real<T> size = std::abs(value);
  return size > 0 ? value / size : T{1};
}

}  // namespace

template <Scalar T>
double estimate_one_norm(Index n, const std::function<void(Operation, std::span<T>)>& apply) {
  std::vector<T> x(n, static_cast<Real<T>>(1 / real_of(n)));
  bool finite = true;
  const auto norm_after = [&](Operation operation) {
    apply(operation, x);
    double sum = 0;
    for (const T& entry : x) sum += std::abs(entry);
    finite = finite && std::isfinite(sum);
    return sum;
  };

  // ‖M·x‖₁ is convex, so it is largest at a unit vector. Its gradient, Mᴴ·sign(M·x), names the next
  // one to try.
  double estimate = norm_after(Operation::none);
  std::vector<T> signs;
  Index vertex = -1;
  constexpr int most_vertices = 4;
  for (int tried = 0; tried < most_vertices && finite && n > 1; ++tried) {
    std::transform(x.begin(), x.end(), x.begin(), sign_of<T>);
    if (x == signs) break;
    signs = x;
    norm_after(Operation::adjoint);
    const auto steepest =
        std::max_element(x.begin(), x.end(), [](T a, T b) { return std::abs(a) < std::abs(b); });
    if (vertex >= 0 && std::abs(x[vertex]) == std::abs(*steepest)) break;
    vertex = steepest - x.begin();
    std::fill(x.begin(), x.end(), T{0});
    x[vertex] = 1;
    const double column = norm_after(Operation::none);
    if (column <= estimate) break;
    estimate = column;
  }

  // Entries that alternate and grow slowly catch the matrices on which the ascent stalls.
  if (finite && n > 1) {
    for (Index i = 0; i < n; ++i) {
      x[i] = static_cast<Real<T>>((i % 2 == 0 ? 1 : -1) * (1 + real_of(i) / real_of(n - 1)));
    }
    estimate = std::max(estimate, norm_after(Operation::none) / (1.5 * real_of(n)));
  }
  return finite ? estimate : std::numeric_limits<double>::infinity();
}

// Vectors of about √‖A‖ keep both the solutions and their products with the factors in range,
// however A is scaled.
template <Scalar T>
double estimate_reciprocal_condition(Index n, double norm_of_a,
                                     const std::function<void(Operation, std::span<T>)>& solve) {
  constexpr int most = std::numeric_limits<Real<T>>::max_exponent / 2;
  const Real<T> scale = std::ldexp(Real<T>{1}, std::clamp(std::ilogb(norm_of_a) / 2, -most, most));
  const double scaled_norm = estimate_one_norm<T>(n, [&](Operation operation, std::span<T> x) {
    for (T& entry : x) entry *= scale;
    solve(operation, x);
  });
  return scaled_norm > 0 && std::isfinite(scaled_norm) ? scale / norm_of_a / scaled_norm : 0;
}

STARLING_INSTANTIATE_FUNCTION(estimate_one_norm)
STARLING_INSTANTIATE_FUNCTION(estimate_reciprocal_condition)

}  // namespace starling::algorithms
