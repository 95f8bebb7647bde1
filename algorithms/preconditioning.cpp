#include "algorithms/preconditioning.hpp"

namespace starling::algorithms {

template <Scalar T>
Preconditioning<T>::Preconditioning(KrylovFrame<T>& frame, const KrylovJob<T>& job)
    : frame_(frame),
      kind_(job.options.preconditioner),
      is_callers_(job.routines.any()),
      d_(job.a.inverse_diagonal),
      spare_(frame.new_vector(kind_ == Preconditioner::chebyshev)) {}

// The power method, for the largest eigenvalue of D⁻¹A.
template <Scalar T>
void Preconditioning<T>::set_up() {
  using codelets::Project;
  using codelets::ScaleByDiagonal;
  if (kind_ != Preconditioner::chebyshev) return;
  const Blocks<T>& v = spare_;
  frame_.template step<ScaleByDiagonal>({Gate::starting, Stage::power_start}, {{}, in(d_), out(v)});
  for (int i = 0; i < power_method_products; ++i) {
    frame_.template product<Project>({Gate::starting}, v, {in(v), out(frame_.q)});
    frame_.template step<ScaleByDiagonal>(
        {.gate = Gate::starting, .stage = Stage::power, .gain = 1}, {in(frame_.q), in(d_), out(v)});
  }
}

// Chebyshev's iteration on D⁻¹A·z = D⁻¹r, from z = 0. It has no dot product. Its degree is odd, so
// M is positive definite even if an eigenvalue lies above the interval.
template <Scalar T>
void Preconditioning<T>::apply(Gate gate, const Blocks<T>& r, const Blocks<T>& z) {
  if (is_callers_) return frame_.call_callers_preconditioner(gate, r, z);
  if (kind_ != Preconditioner::chebyshev) return;

  // In units of the estimated largest eigenvalue, which the power method approaches from below.
  constexpr double upper = 1.1;
  constexpr double lower = upper / 40;
  constexpr double centre = (upper + lower) / 2;
  constexpr double radius = (upper - lower) / 2;
  static_assert(chebyshev_products % 2 == 0, "the degree is odd, and the last term lands in z");

  frame_.template step<codelets::ScaleByDiagonal>({.gate = gate, .gain = 1 / centre},
                                                  {in(r), in(d_), out(z)});
  double rho = radius / centre;
  for (int term = 0; term < chebyshev_products; ++term) {
    const Blocks<T>& current = term % 2 == 0 ? z : spare_;
    const Blocks<T>& other = term % 2 == 0 ? spare_ : z;
    const double last_rho = std::exchange(rho, 1 / (2 * centre / radius - rho));
    frame_.template product<codelets::ChebyshevTerm>(
        {.gate = gate, .momentum = rho * last_rho, .gain = 2 * rho / radius}, current,
        {in(r), in(d_), in(current), term > 0 ? in(other) : Operand<T>{}, out(other)});
  }
}

#define INSTANTIATE(T) template class Preconditioning<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
