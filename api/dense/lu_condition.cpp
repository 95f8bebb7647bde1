#include <cmath>
#include <limits>

#include "algorithms/dense/estimate_norm.hpp"
#include "api/dense/lu_solver.hpp"

namespace starling {

template <Scalar T>
double LuFactors<T>::reciprocal_condition(double norm_of_a, Norm which,
                                          const Options& options) const {
  constexpr std::string_view name = "reciprocal_condition";
  const Options settings = api::understood(name, options);
  if (which != Norm::one && which != Norm::infinity) {
    api::Name{name, "which"}.refuse("must be Norm::one or Norm::infinity");
  }
  if (norm_of_a < 0) api::Name{name, "norm_of_a"}.refuse("is negative");
  auto& state = api::present(state_);
  const bool singular = api::solvable(name, state).info != 0;
  api::LuSolver<T> solver(name, state, settings);
  if (std::isnan(norm_of_a)) return norm_of_a;
  if (state.shape.empty()) return 1;
  if (singular || norm_of_a == 0 || std::isinf(norm_of_a)) return 0;

  // Vectors of about √‖A‖ keep both the solutions and their products with U in range, however A is
  // scaled.
  constexpr int most = std::numeric_limits<Real<T>>::max_exponent / 2;
  const Real<T> scale = std::ldexp(Real<T>{1}, std::clamp(std::ilogb(norm_of_a) / 2, -most, most));
  constexpr Index usual_solves = 5;
  solver.expect_vectors(usual_solves);
  // Exchanging rows changes neither norm, and a matrix's ∞-norm is its adjoint's one-norm.
  const double scaled_norm =
      algorithms::estimate_one_norm<T>(state.shape.rows, [&](Operation operation, std::span<T> x) {
        for (T& entry : x) entry *= scale;
        const bool turned = (operation == Operation::adjoint) == (which == Norm::one);
        solver.apply_inverse(turned ? Operation::adjoint : Operation::none, x);
      });
  if (std::isinf(scaled_norm) && solver.factors_hold_nan()) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  return scaled_norm > 0 ? scale / norm_of_a / scaled_norm : 0;
}

#define INSTANTIATE(T) \
  template double LuFactors<T>::reciprocal_condition(double, Norm, const Options&) const;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
