// Restarted flexible GMRES, preconditioned from the right. Iteration j of a cycle moves A once,
// 2 j vectors of the basis and about 20 others.
#include "algorithms/krylov/basis.hpp"
#include "algorithms/krylov/preconditioner.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/krylov/frame_steps.hpp"
#include "codelets/krylov/gmres_steps.hpp"

namespace starling::algorithms {

const KrylovMethod gmres_method{.name = "gmres",
                                .products = 1,
                                .steps = 10,
                                .vector_passes = 20,
                                .vectors = 6,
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
  const auto small = [&](Index rows, Index columns = 1) {
    return job.a.template new_tile<T>(graph, 0, rows, columns);
  };
  const Tile<T> triangle = small(length, length), overlaps = small(length * (length + 1) / 2);
  const Tile<T> y = small(length), h = small(length), parts = small(length), again = small(length);
  // In place of no preconditioner, M⁻¹ is S, or else r would be all rounding errors of the largest
  // rows. A power of two near A's entries keeps wᴴw in range.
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
        {.gate = Gate::iterating, .constants = {unit, has_m ? 0.0 : 1.0}},
        {in(r), in(j > 0 ? q.column(j - 1) : Blocks<T>{}), weights, m->diagonal(), out(s)});
    m->apply(Gate::iterating, s, z);
    frame.template product<GmresProduct>({Gate::iterating, Stage::product}, *frame.a, z,
                                         {in(z), weights, in_out(directions.column(j)), out(w)});
    const auto top = [](const Tile<T>& tile, Index rows) {
      return Blocks<T>{tile.rows_before(rows)};
    };
    const Index known = j * (j - 1) / 2;
    if (j > 0) {  // w −= Q·Qᴴw
      const StepControl control{.gate = Gate::iterating, .constants = {real_of(j)}};
      q.project(Gate::iterating, {}, w, parts.rows_before(j));
      frame.template step<GmresCoefficients>(
          control, {in(top(parts, j)), in(top(overlaps, known + 1)), in_out(top(h, j))});
      q.project(Gate::iterating, h.rows_before(j), w, parts.rows_before(j));
      frame.template step<GmresRemainder>(
          control, {in(top(h, j)), in(top(parts, j)), in_out(top(again, j))});
      q.project(Gate::iterating, again.rows_before(j), w, {});
    }
    // q = w / ‖w‖, r −= (qᴴr)·q and the stopping test
    frame.template step<GmresLength>({Gate::iterating, Stage::length}, {in(w), in(r), weights});
    frame.template step<GmresResidual>(
        {Gate::stepping, j + 1 < length ? Stage::residual : Stage::last_residual},
        {in(w), weights, in(frame.u), in_out(q.column(j)), in_out(r)});
    frame.template step<GmresColumn>(
        {.gate = Gate::stepping, .constants = {real_of(j)}},
        {in(top(h, j + 1)), in(top(parts, j + 1)), in(top(again, j + 1)),
         in_out(top(triangle.block(0, j, length, 1), j + 1)),
         in_out(top(overlaps.rows_from(known), j + 1)), in_out(top(y, j + 1))});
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
