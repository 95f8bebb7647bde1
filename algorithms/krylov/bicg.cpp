// Biconjugate gradients: CG's recurrence, beside a shadow of it that follows Aᴴ. For a Hermitian A
// whose rows are of like sizes, it takes CG's steps. An iteration moves A twice and 21 vectors.
#include "algorithms/krylov/preconditioner.hpp"
#include "codelets/krylov/bicg_steps.hpp"

namespace starling::algorithms {

const KrylovMethod bicg_method{.name = "bicg",
                               .products = 2,
                               .steps = 5,
                               .vector_passes = 21,
                               .vectors = 7,
                               .needs_adjoint = true};

template <Scalar T>
KrylovResult bicg(Graph& graph, const KrylovJob<T>& job) {
  using namespace codelets;
  using Stage = BicgScalars::Stage;
  KrylovFrame<T> frame(graph, job);
  const auto adjoint = adjoint_operator(graph, job.a);
  const auto m = preconditioner_for(frame, job);
  const auto adjoint_m = preconditioner_for(frame, job, adjoint.get());
  const Blocks<T>& r = frame.r;
  const Blocks<T>& q = frame.q;
  const Blocks<T>& z = m->is_diagonal() ? r : q;
  const Blocks<T> p = frame.new_vector();
  const Blocks<T> shadow_r = frame.new_vector();
  const Blocks<T> shadow_z = m->is_diagonal() ? shadow_r : frame.new_vector();
  const Blocks<T> shadow_p = frame.new_vector();
  const Operand<T> d = m->diagonal();
  const bool weighs = job.a.survey.greatest_exponent - 10 > job.a.survey.least_exponent &&
                      job.options.preconditioner != starling::Preconditioner::none;
  const auto precondition = [&](Gate gate) {  // z = M⁻¹r, z̃ = M⁻ᴴr̃
    m->apply(gate, r, z);
    adjoint_m->apply(gate, shadow_r, shadow_z);
  };

  const auto set_up = [&] {
    m->set_up();
    adjoint_m->set_up();
  };
  const auto restart = [&] {  // r̃ = r, p = z, p̃ = z̃, ρ = r̃ᴴz
    frame.template step<BicgShadow>(
        {Gate::starting}, {in(r), weighs ? in(frame.u) : Operand<T>{},
                           weighs ? in(job.a.inverse_diagonal) : Operand<T>{}, out(shadow_r)});
    precondition(Gate::starting);
    frame.template step<BicgTurn>({Gate::starting, Stage::start},
                                  {in(shadow_r), in(z), in(shadow_z), d, out(p), out(shadow_p)});
  };
  const auto iteration = [&] {
    // q = A·p, α = ρ / p̃ᴴq
    frame.template product<BicgProjection>({Gate::iterating, Stage::projection}, *frame.a, p,
                                           {in(shadow_p), out(q)});
    // r −= α·q and the stopping test, r̃ −= ᾱ·Aᴴp̃, then β = r̃ᴴz / ρ
    const Stage stage = m->is_diagonal() ? Stage::residual_and_turn : Stage::residual;
    frame.template product<BicgResidual>({Gate::stepping, stage}, *adjoint, shadow_p,
                                         {in(q), d, in(frame.u), in_out(r), in_out(shadow_r)});
    if (!m->is_diagonal()) {
      precondition(Gate::iterating);
      frame.template step<BicgTurn>({Gate::iterating, Stage::turn},
                                    {in(shadow_r), in(z), {}, {}, {}, {}});
    }
    // x += α·p, p = z + β·p, p̃ = z̃ + β̄·p̃
    frame.template step<BicgDirection>(
        {Gate::stepping}, {in(z), in(shadow_z), d, in_out(p), in_out(shadow_p), in_out(job.x)});
  };
  return frame.solve({set_up, restart, iteration});
}

STARLING_INSTANTIATE_FUNCTION(bicg)

}  // namespace starling::algorithms
