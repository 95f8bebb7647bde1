// BiCGSTAB, preconditioned from the right, so that r is the residual of the caller's system. An
// iteration moves A twice and 19 vectors, or 25 with Jacobi, and two more if A's rows differ in
// size.
#include "algorithms/preconditioning.hpp"

namespace starling::algorithms {

template <Scalar T>
KrylovResult bicgstab(Graph& graph, const KrylovJob<T>& job) {
  using namespace codelets;
  KrylovFrame<T> frame(graph, job);
  Preconditioning<T> m(frame, job);
  const bool has_m = m.is_jacobi() || m.is_separate();
  const Blocks<T>& r = frame.r;  // It holds s between the two half steps.
  const Blocks<T>& t = frame.q;
  const Blocks<T> shadow = frame.new_vector();
  const Blocks<T> p = frame.new_vector();
  const Blocks<T> v = frame.new_vector();
  const Blocks<T> y = has_m ? frame.new_vector() : p;
  const Blocks<T> z = has_m ? frame.new_vector() : r;
  const Operand<T> d = m.jacobi();
  const Operand<T> u = in(frame.u);
  const auto by_jacobi = [&](const Blocks<T>& w) { return m.is_jacobi() ? out(w) : Operand<T>{}; };

  const auto restart = [&] {  // r̂ = p = r, ρ = r̂ᴴr
    frame.template step<BicgstabStart>({Gate::starting, Stage::bicgstab_start},
                                       {in(r), d, u, out(shadow), out(p), by_jacobi(y)});
  };
  const auto iteration = [&] {
    // y = M⁻¹p, v = A·y, α = ρ / r̂ᴴv
    m.apply(Gate::iterating, p, y);
    frame.template product<Project>({Gate::iterating, Stage::bicgstab_projection}, y,
                                    {in(shadow), out(v)});
    // s = r − α·v, z = M⁻¹s, t = A·z, ω = tᴴs / tᴴt
    frame.template step<BicgstabHalfStep>({Gate::stepping}, {in(v), d, in_out(r), by_jacobi(z)});
    m.apply(Gate::stepping, r, z);
    frame.template product<BicgstabStabilizer>({Gate::stepping, Stage::bicgstab_stabilizer}, z,
                                               {in(r), u, out(t)});
    // x += α·y + ω·z, r = s − ω·t and the stopping test, β = (r̂ᴴr / ρ)·(α / ω)
    frame.template step<BicgstabFullStep>(
        {Gate::stepping, Stage::bicgstab_residual},
        {in(y), has_m ? in(z) : Operand<T>{}, in(t), in(shadow), u, in_out(r), in_out(job.x)});
    // p = r + β·(p − ω·v)
    frame.template step<BicgstabDirection>({Gate::iterating},
                                           {in(r), in(v), d, in_out(p), by_jacobi(y)});
  };
  return frame.solve({[&] { m.set_up(); }, restart, iteration});
}

#define INSTANTIATE(T) template decltype(bicgstab<T>) bicgstab<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
