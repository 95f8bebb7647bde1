// The minimal residual method, for a Hermitian A that need not be definite. An iteration moves A
// once and 20 vectors, or 22 with Jacobi.
#include "algorithms/krylov/preconditioner.hpp"
#include "codelets/krylov/minres_steps.hpp"

namespace starling::algorithms {

const KrylovMethod minres_method{.name = "minres",
                                 .products = 1,
                                 .steps = 3,
                                 .vector_passes = 20,
                                 .vectors = 7,
                                 .needs_hermitian = true};

template <Scalar T>
KrylovResult minres(Graph& graph, const KrylovJob<T>& job) {
  using namespace codelets;
  using Stage = MinresScalars::Stage;
  KrylovFrame<T> frame(graph, job);
  const auto m = preconditioner_for(frame, job);
  const Blocks<T>& r = frame.r;
  const Blocks<T>& q = frame.q;
  const Blocks<T> v = frame.new_vector();
  const Blocks<T> last_v = frame.new_vector();
  const Blocks<T> p = frame.new_vector();
  const Blocks<T> w = frame.new_vector();
  const Blocks<T> last_w = frame.new_vector();
  const Operand<T> d = m->diagonal();
  // In place of no preconditioner, M is a power of four near A's entries. Or else vᴴv, which is of
  // the size of their squares, could leave the range.
  const int exponent = m->is_diagonal() ? job.a.survey.middle_exponent() + job.a.survey.shift : 0;
  const std::array<double, 2> unit{std::ldexp(1.0, -(exponent & ~1))};

  const auto restart = [&] {  // v = r, z = M⁻¹v, β² = vᴴz, p = z / β
    const Blocks<T>& z = m->is_diagonal() ? r : q;
    m->apply(Gate::starting, r, z);
    frame.template step<MinresLength>({Gate::starting, Stage::first_length, unit},
                                      {in(r), in(z), d});
    frame.template step<MinresStart>(
        {Gate::starting, Stage::start, unit},
        {in(r), in(z), d, out(v), out(last_v), out(p), out(w), out(last_w)});
  };
  const auto iteration = [&] {
    // q = A·p − (β / β₋₁)·v₋₁, α = pᴴq
    frame.template product<MinresProjection>({Gate::iterating, Stage::projection}, *frame.a, p,
                                             {in(p), in(last_v), out(q)});
    // v = q − (α / β)·v, z = M⁻¹v, β² = vᴴz, and the rotation
    const Blocks<T>& z = m->is_diagonal() ? v : q;
    frame.template step<MinresLanczos>(
        {Gate::iterating, m->is_diagonal() ? Stage::length : Stage::none, unit},
        {in(q), d, in_out(v), in_out(last_v)});
    if (!m->is_diagonal()) {
      m->apply(Gate::iterating, v, z);
      frame.template step<MinresLength>({Gate::iterating, Stage::length, unit}, {in(v), in(z), {}});
    }
    // x += φ·w, r and the stopping test, p = z / β
    frame.template step<MinresUpdate>({Gate::stepping, Stage::residual, unit},
                                      {in(v), in(z), d, in(frame.u), in_out(p), in_out(w),
                                       in_out(last_w), in_out(r), in_out(job.x)});
  };
  return frame.solve({[&] { m->set_up(); }, restart, iteration, [&] { frame.probe_symmetry(p); }});
}

STARLING_INSTANTIATE_FUNCTION(minres)

}  // namespace starling::algorithms
