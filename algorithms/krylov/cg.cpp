// Conjugate gradients. An iteration moves A once and ten vectors, or twelve with Jacobi, and
// one more if A's rows differ in size.
#include "algorithms/krylov/preconditioner.hpp"
#include "codelets/krylov/cg_iteration.hpp"

namespace starling::algorithms {

const KrylovMethod cg_method{.name = "cg",
                             .products = 1,
                             .steps = 3,
                             .vector_passes = 10,
                             .vectors = 3,
                             .needs_hermitian = true};

template <Scalar T>
KrylovResult cg(Graph& graph, const KrylovJob<T>& job) {
  using namespace codelets;
  using Stage = CgScalars::Stage;
  KrylovFrame<T> frame(graph, job);
  const auto m = preconditioner_for(frame, job);
  const Blocks<T>& r = frame.r;
  const Blocks<T>& q = frame.q;
  const Blocks<T>& z = m->is_diagonal() ? r : q;
  const Blocks<T> p = frame.new_vector();
  const Operand<T> d = m->diagonal();

  const auto restart = [&] {  // z = M⁻¹r, p = z, ρ = rᴴz
    m->apply(Gate::starting, r, z);
    frame.template step<CgTurn>({Gate::starting, Stage::start}, {in(r), in(z), d, out(p)});
  };
  const auto iteration = [&] {
    if (frame.repeats_on_gpu() && m->is_diagonal() && !job.product.any()) {
      if (const SparseBlock<T> a = job.a.blocks[0].rows_for_solvers(); suits_one_kernel(a)) {
        return frame.template whole_iteration<CgIteration<T>>(
            a, {in_out(r), in_out(p), out(q), in_out(job.x), d, in(frame.u)});
      }
    }
    // q = A·p, α = ρ / pᴴq
    frame.template product<CgProjection>({Gate::iterating, Stage::curvature}, *frame.a, p,
                                         {in(p), out(q)});
    // r −= α·q and the stopping test, then z = M⁻¹r, β = rᴴz / ρ
    const Stage stage = m->is_diagonal() ? Stage::residual_and_turn : Stage::residual;
    frame.template step<CgResidual>({Gate::stepping, stage}, {in(q), d, in(frame.u), in_out(r)});
    if (!m->is_diagonal()) {
      m->apply(Gate::iterating, r, z);
      frame.template step<CgTurn>({Gate::iterating, Stage::turn}, {in(r), in(z), {}, {}});
    }
    // x += α·p, p = z + β·p
    frame.template step<CgDirection>({Gate::stepping}, {in(z), d, in_out(p), in_out(job.x)});
  };
  return frame.solve(
      {[&] { m->set_up(); }, restart, iteration, [&] { frame.probe_symmetry(p); }, true});
}

STARLING_INSTANTIATE_FUNCTION(cg)

}  // namespace starling::algorithms
