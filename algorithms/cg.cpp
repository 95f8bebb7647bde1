// Conjugate gradients. An iteration moves A once and ten vectors, or twelve with Jacobi, and
// one more if A's rows differ in size.
#include "algorithms/preconditioning.hpp"

namespace starling::algorithms {

template <Scalar T>
KrylovResult cg(Graph& graph, const KrylovJob<T>& job) {
  using namespace codelets;
  KrylovFrame<T> frame(graph, job);
  Preconditioning<T> m(frame, job);
  const Blocks<T>& r = frame.r;
  const Blocks<T>& q = frame.q;
  const Blocks<T>& z = m.is_separate() ? q : r;
  const Blocks<T> p = frame.new_vector();
  const Operand<T> d = m.jacobi();

  const auto restart = [&] {  // z = M⁻¹r, p = z, ρ = rᴴz
    m.apply(Gate::starting, r, z);
    frame.template step<CgTurn>({Gate::starting, Stage::cg_start}, {in(r), in(z), d, out(p)});
  };
  const auto iteration = [&] {
    // q = A·p, α = ρ / pᴴq
    frame.template product<Project>({Gate::iterating, Stage::cg_curvature}, p, {in(p), out(q)});
    // r −= α·q and the stopping test, then z = M⁻¹r, β = rᴴz / ρ
    const Stage stage = m.is_separate() ? Stage::cg_residual : Stage::cg_residual_and_turn;
    frame.template step<CgResidual>({Gate::stepping, stage}, {in(q), d, in(frame.u), in_out(r)});
    if (m.is_separate()) {
      m.apply(Gate::iterating, r, z);
      frame.template step<CgTurn>({Gate::iterating, Stage::cg_turn}, {in(r), in(z), {}, {}});
    }
    // x += α·p, p = z + β·p
    frame.template step<CgDirection>({Gate::stepping}, {in(z), d, in_out(p), in_out(job.x)});
  };
  const auto probe_symmetry = [&] {  // rᴴAp against pᴴAr
    frame.template product<Project>({.stage = Stage::symmetry_probe}, p, {in(r), out(q)});
    frame.template product<Project>({.stage = Stage::symmetry_verdict}, r, {in(p), out(q)});
  };
  return frame.solve({[&] { m.set_up(); }, restart, iteration, probe_symmetry});
}

#define INSTANTIATE(T) template decltype(cg<T>) cg<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
