// Restarted flexible GMRES, preconditioned from the right. Iteration j of a cycle moves A once,
// 3 j vectors of the basis and about 20 others.
#include "algorithms/krylov/basis.hpp"
#include "algorithms/krylov/preconditioner.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/krylov/frame_steps.hpp"
#include "codelets/krylov/gmres_steps.hpp"

namespace starling::algorithms {

const KrylovMethod gmres_method{.name = "gmres",
                                .products = 1,
                                .steps = 8,
                                .vector_passes = 20,
                                .vectors = 5,
                                .keeps_basis = true};

template <Scalar T>
KrylovResult gmres(Graph& graph, const KrylovJob<T>& job) {
  using namespace codelets;
  using Stage = GmresScalars::Stage;
  KrylovFrame<T> frame(graph, job);
  const auto m = preconditioner_for(frame, job);
  const Index length = job.options.restart;
  const Blocks<T>& r = frame.r;
  const Blocks<T>& w = frame.q;
  const RowSurvey& survey = job.a.survey;
  const Blocks<T> row_weights = frame.new_vector(!frame.u.empty());
  const Operand<T> weights = in(row_weights);
  const Blocks<T> z = frame.new_vector();
  const Blocks<T> s = m->is_diagonal() ? z : frame.new_vector();
  const Basis<T> directions(frame, job.a, length);
  const Basis<T> q(frame, job.a, length);
  const auto small = [&](Index columns) {
    return job.a.template new_tile<T>(graph, 0, length, columns);
  };
  const Tile<T> triangle = small(length), y = small(1), first = small(1), second = small(1);
  // In place of no preconditioner, M is a power of two near A's entries, which keeps wᴴw in range.
  const bool has_m = !m->is_diagonal() || !m->diagonal().blocks.empty();
  const double unit = has_m ? 1 : std::ldexp(1.0, -survey.middle_exponent() - survey.shift);

  const auto set_up = [&] {
    m->set_up();
    if (row_weights.empty()) return;
    const Operand<T> sizes = in(job.a.inverse_sizes);
    frame.template step<GmresSurvey>(
        {.stage = Stage::survey},
        {sizes, survey.diagonal_may_give_scales() ? in(job.a.inverse_diagonal) : Operand<T>{}});
    frame.template step<GmresWeigh>({}, {sizes, in(frame.u), out(row_weights)});
  };
  const auto restart = [&] {
    frame.template step<GmresStart>({Gate::starting, Stage::start}, {in(r), weights});
  };
  const auto iteration = [&](Index j) {
    // z = M⁻¹s, w = A·z
    frame.template step<GmresDirection>(
        {.gate = Gate::iterating, .constants = {unit}},
        {in(r), in(j > 0 ? q.column(j - 1) : Blocks<T>{}), weights, m->diagonal(), out(s)});
    m->apply(Gate::iterating, s, z);
    frame.template product<GmresProduct>({Gate::iterating, Stage::product}, *frame.a, z,
                                         {in(z), weights, in_out(directions.column(j)), out(w)});
    if (j > 0) {  // w −= Q·Qᴴw, twice
      q.project(Gate::iterating, {}, w, first.rows_before(j));
      q.project(Gate::iterating, first.rows_before(j), w, second.rows_before(j));
      q.project(Gate::iterating, second.rows_before(j), w, {});
    }
    // q = w / ‖w‖, r −= (qᴴr)·q and the stopping test
    frame.template step<GmresLength>({Gate::iterating, Stage::length}, {in(w), in(r), weights});
    frame.template step<GmresResidual>(
        {Gate::stepping, j + 1 < length ? Stage::residual : Stage::last_residual},
        {in(w), weights, in(frame.u), in_out(q.column(j)), in_out(r)});
    const auto top = [&](const Tile<T>& tile, Index column = 0) {
      return Blocks<T>{tile.block(0, column, j + 1, 1)};
    };
    frame.template step<GmresColumn>(
        {.gate = Gate::stepping, .constants = {real_of(j)}},
        {in(top(first)), in(top(second)), in_out(top(triangle, j)), in_out(top(y))});
  };
  const auto finish = [&](Index steps) {  // x += Z·U⁻¹·Qᴴr
    codelets::trsm(graph, job.a.step_hints(0), {Triangle::upper}, T{1},
                   triangle.block(0, 0, steps, steps), y.rows_before(steps));
    frame.template step<Assign>({}, {{}, out(w)});
    directions.project(Gate::always, y.rows_before(steps), w, {});
    frame.template step<GmresSolution>({}, {in(w), in_out(job.x)});
  };
  return frame.solve({.set_up = set_up, .restart = restart, .cycle = {length, iteration, finish}});
}

STARLING_INSTANTIATE_FUNCTION(gmres)

}  // namespace starling::algorithms
