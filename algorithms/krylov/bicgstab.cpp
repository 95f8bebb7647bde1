// BiCGSTAB, preconditioned from the right, so that r is the residual of the caller's system. An
// iteration moves A twice and 19 vectors, or 25 with Jacobi, and two more if A's rows differ in
// size.
#include "algorithms/krylov/preconditioner.hpp"
#include "codelets/krylov/bicgstab_steps.hpp"

namespace starling::algorithms {

const KrylovMethod bicgstab_method{
    .name = "bicgstab", .products = 2, .steps = 5, .vector_passes = 19, .vectors = 5};

template <Scalar T>
KrylovResult bicgstab(Graph& graph, const KrylovJob<T>& job) {
  using namespace codelets;
  using Stage = BicgstabScalars::Stage;
  KrylovFrame<T> frame(graph, job);
  const auto m = preconditioner_for(frame, job);
  const Operand<T> d = m->diagonal();
  const bool has_m = !d.blocks.empty() || !m->is_diagonal();
  const Blocks<T>& r = frame.r;  // It holds s between the two half steps.
  const Blocks<T>& t = frame.q;
  const Blocks<T> shadow = frame.new_vector();
  const Blocks<T> p = frame.new_vector();
  const Blocks<T> v = frame.new_vector();
  const Blocks<T> y = has_m ? frame.new_vector() : p;
  const Blocks<T> z = has_m ? frame.new_vector() : r;
  const Operand<T> u = in(frame.u);
  const auto by_jacobi = [&](const Blocks<T>& w) {
    return d.blocks.empty() ? Operand<T>{} : out(w);
  };

  const auto restart = [&] {  // r̂ = p = r, ρ = r̂ᴴr
    frame.template step<BicgstabStart>({Gate::starting, Stage::start},
                                       {in(r), d, u, out(shadow), out(p), by_jacobi(y)});
  };
  const auto iteration = [&] {
    // y = M⁻¹p, v = A·y, α = ρ / r̂ᴴv
    m->apply(Gate::iterating, p, y);
    frame.template product<BicgstabProjection>({Gate::iterating, Stage::projection}, *frame.a, y,
                                               {in(shadow), out(v)});
    // s = r − α·v, z = M⁻¹s, t = A·z, ω = tᴴs / tᴴt
    frame.template step<BicgstabHalfStep>({Gate::stepping}, {in(v), d, in_out(r), by_jacobi(z)});
    m->apply(Gate::stepping, r, z);
    frame.template product<BicgstabStabilizer>({Gate::stepping, Stage::stabilizer}, *frame.a, z,
                                               {in(r), u, out(t)});
    // x += α·y + ω·z, r = s − ω·t and the stopping test, β = (r̂ᴴr / ρ)·(α / ω)
    frame.template step<BicgstabFullStep>(
        {Gate::stepping, Stage::residual},
        {in(y), has_m ? in(z) : Operand<T>{}, in(t), in(shadow), u, in_out(r), in_out(job.x)});
    // p = r + β·(p − ω·v)
    frame.template step<BicgstabDirection>({Gate::iterating},
                                           {in(r), in(v), d, in_out(p), by_jacobi(y)});
  };
  return frame.solve({[&] { m->set_up(); }, restart, iteration});
}

STARLING_INSTANTIATE_FUNCTION(bicgstab)

}  // namespace starling::algorithms
