#include "algorithms/krylov/frame.hpp"

#include "algorithms/krylov/confirmation.hpp"
#include "codelets/krylov/frame_steps.hpp"

namespace starling::algorithms {

using codelets::FrameScalars;
using codelets::KrylovState;
using codelets::Phase;

namespace {

template <class U>
std::span<const U> part_of(const std::vector<U>& all, Range range) {
  return std::span(all).subspan(range.first, range.size);
}

}  // namespace

template <Scalar T>
KrylovFrame<T>::KrylovFrame(Graph& graph, const KrylovJob<T>& job)
    : graph_(graph),
      job_(job),
      state_(job.a.template new_tile<KrylovState>(graph, job.a.cuts.count() - 1)) {
  for (const Range group : job.a.groups) {
    for (Index i = group.first; i < group.end(); ++i) {
      sums_.push_back(job.a.template new_tile<codelets::PartialSums>(graph, i));
    }
    if (job.a.groups.size() == 1) break;
    ranks_sums_.push_back(job.a.template new_tile<codelets::Sums>(graph, group.first));
  }
}

template <Scalar T>
KrylovResult KrylovFrame<T>::solve(const Recurrence& recurrence) {
  const KrylovState state = run_to_end(recurrence);
  KrylovResult result{state.status, state.iterations, state.relative(state.rr.plain)};
  if (state.status == Status::success) {
    if (job_.options.confirm && !state.settings.tolerances.are_set() && state.bb.plain > 0)
      result = confirm(*this, job_, recurrence, state);
  } else if (state.rr.plain > fallback_rr_ && !recurrence.minimizes_error) {
    copy(fallback_, job_.x);
    result.relative_residual = state.relative(fallback_rr_);
  }
  deliver(graph_, job_.x, Result::goes_home);
  return result;
}

template <Scalar T>
KrylovState KrylovFrame<T>::run_to_end(const Recurrence& recurrence) {
  KrylovState state = run_round(recurrence, nullptr);
  if (job_.options.history != nullptr) *job_.options.history = {state.relative(state.first_rr)};
  fallback_rr_ = state.first_rr;
  Index iterations_before = 0;
  for (;;) {
    report(state, iterations_before);
    if (recurrence.probe_symmetry && is_time_to_probe(state, iterations_before)) {
      submit_together(recurrence.probe_symmetry);
      state = graph_.value_of(state_);
    }
    if (state.phase == Phase::done) return state;
    // Rounding in one cycle can undo all those before it.
    if (recurrence.cycle.length > 0 && state.phase == Phase::starting &&
        state.rr.plain < fallback_rr_) {
      if (fallback_.empty()) fallback_ = new_vector();
      copy(job_.x, fallback_);
      fallback_rr_ = state.rr.plain;
    }
    const codelets::KrylovScalars before = state;
    state = run_round(recurrence, &before);
    iterations_before = before.iterations;
  }
}

template <Scalar T>
KrylovState KrylovFrame<T>::solve_again(const Recurrence& recurrence, const Blocks<T>& b,
                                        KrylovState state,
                                        const std::function<void(KrylovState&)>& watch) {
  b_ = &b;
  cycle_start_ = 0;
  copy({}, job_.x);
  graph_.set_value(state_, state);
  while (state.phase != Phase::done) {
    const codelets::KrylovScalars before = state;
    state = run_round(recurrence, &before);
    if (state.iterations == before.iterations) continue;
    const Status status = state.status;
    watch(state);
    if (state.status != status) graph_.set_value(state_, state);
  }
  return state;
}

template <Scalar T>
void KrylovFrame<T>::copy(const Blocks<T>& from, const Blocks<T>& to) {
  submit_together([&] { step<codelets::Assign>({}, {in(from), out(to)}); });
}

template <Scalar T>
void KrylovFrame<T>::submit_together(const std::function<void()>& steps) {
  job_.fused_iterations > 0 ? graph_.fuse(on(0), {}, steps) : steps();
}

// After a failure, and whenever the iterations have doubled without a new least residual.
template <Scalar T>
bool KrylovFrame<T>::is_time_to_probe(const KrylovState& state, Index iterations_before) {
  if (state.phase == Phase::done) {
    return state.iterations > 0 &&
           (state.status == Status::not_converged || state.status == Status::not_positive_definite);
  }
  constexpr Index patience = 64;
  for (Index i = iterations_before + 1; i <= state.iterations; ++i) {
    const double rr = state.recent_rr[i % KrylovState::remembered];
    if (rr < least_rr_) next_probe_ = std::max(next_probe_, 2 * i + patience);
    least_rr_ = std::min(least_rr_, rr);
  }
  if (state.phase != Phase::iterating || state.iterations < next_probe_) return false;
  next_probe_ = 2 * state.iterations;
  return true;
}

template <Scalar T>
void KrylovFrame<T>::probe_symmetry(const Blocks<T>& p) {
  product<codelets::SymmetryProbe>({.stage = FrameScalars::symmetry_probe}, *a, p, {in(r), out(q)});
  product<codelets::SymmetryProbe>({.stage = FrameScalars::symmetry_verdict}, *a, r,
                                   {in(p), out(q)});
}

// All that is submitted between two looks at the scalars. `before` is null the first time.
template <Scalar T>
KrylovState KrylovFrame<T>::run_round(const Recurrence& recurrence,
                                      const codelets::KrylovScalars* before) {
  const bool fused = job_.fused_iterations > 0;
  const Phase phase = before != nullptr ? before->phase : Phase::starting;
  const Index done = before != nullptr ? before->iterations : 0;
  const Index batch = phase == Phase::checking ? 0 : batch_after(recurrence, done);
  const bool has_cycle = recurrence.cycle.length > 0;
  const auto steps = [&] {
    if (before == nullptr) {
      begin(recurrence);
      recurrence.set_up();
    }
    if (phase == Phase::starting) recurrence.restart();
    iterate(recurrence, done, batch);
    if (phase == Phase::checking && has_cycle && done > cycle_start_)
      recurrence.cycle.finish(done - std::exchange(cycle_start_, done));
    if (phase == Phase::checking || (fused && !has_cycle)) check_true_residual();
  };
  submit_together(steps);

  const KrylovState state = graph_.value_of(state_);
  // A fused task has stopped soon after its last iteration, so a long one was mostly work.
  constexpr Index mostly_work = 16;
  if (fused) graph_.wait();
  graph_.settle_timings(state.iterations - done >= (fused && !has_cycle ? mostly_work : batch));
  return state;
}

template <Scalar T>
void KrylovFrame<T>::iterate(const Recurrence& recurrence, Index done, Index batch) {
  if (recurrence.cycle.length > 0) {
    for (Index i = 0; i < batch; ++i) recurrence.cycle.iteration(done - cycle_start_ + i);
  } else if (job_.fused_iterations > 0) {
    graph_.fuse({}, {.most = batch, .may_stop = true}, recurrence.iteration);
  } else {
    for (Index i = 0; i < batch; ++i) recurrence.iteration();
  }
}

template <Scalar T>
Index KrylovFrame<T>::batch_after(const Recurrence& recurrence, Index iterations) const {
  // A look at the scalars stalls the workers, and tasks past the end cost their scheduling.
  constexpr Index as_tasks = 6;
  const Index most = std::max(std::min(job_.fused_iterations, KrylovState::remembered), as_tasks);
  if (const Index length = recurrence.cycle.length; length > 0) {
    // A GPU calls the caller's routines even past the end.
    const Index wanted = job_.routines.any() || job_.product.any() ? 0 : iterations / 2;
    return std::min(std::clamp(wanted, as_tasks, most), cycle_start_ + length - iterations);
  }
  if (job_.fused_iterations == 0) return as_tasks;
  constexpr Index first_report = 8;
  return job_.options.progress != nullptr ? std::min(std::max(iterations / 2, first_report), most)
                                          : most;
}

template <Scalar T>
void KrylovFrame<T>::begin(const Recurrence& recurrence) {
  using namespace codelets;
  using Limits = std::numeric_limits<Real<T>>;
  const KrylovOptions& options = job_.options;
  const RowSurvey& survey = job_.a.survey;
  // Large rows may be most of b's scaled norm too, and then hide a factor in the error. CG makes up
  // for that, since it makes the error small and not just the residual.
  const double scaled_share = u.empty() || recurrence.minimizes_error ? 1 : 0.2;
  Hints first = on(job_.a.cuts.count() - 1);
  first.locality_group =
      -1;  // So that the blocks are dealt out in the order in which they were prepared.
  reset_scalars(graph_, first,
                {{options.tolerance, options.absolute_tolerance, default_tolerance<T>,
                  Limits::epsilon(), scaled_share},
                 limit_,
                 options.first_guess,
                 !u.empty(),
                 Limits::max_exponent - 2,
                 survey.shift,
                 survey.middle_exponent() + survey.shift},
                state_);

  const bool trusts_diagonal = recurrence.minimizes_error || survey.diagonal_may_give_scales() ||
                               options.preconditioner != starling::Preconditioner::none;
  const Operand<T> w = u.empty() ? Operand<T>{} : in(job_.a.inverse_sizes);
  const Operand<T> d = u.empty() || !trusts_diagonal ? Operand<T>{} : in(job_.a.inverse_diagonal);
  step<LargestEntry>({.stage = FrameScalars::largest_entry}, {in(job_.b), w});
  step<RightSide>({.stage = FrameScalars::right_side}, {in(job_.b), w, d, out(r)});
  if (!u.empty()) step<Weigh>({}, {w, d, out(u)});
  if (!options.first_guess) return step<Assign>({}, {{}, out(job_.x)});

  check_true_residual();
  step<Assign>({Gate::zeroing}, {{}, in_out(job_.x)});
  step<Residual>({Gate::zeroing, FrameScalars::true_residual}, {in(job_.b), {}, in(u), in_out(r)});
  fallback_ = new_vector(!recurrence.minimizes_error);
  if (!fallback_.empty()) step<Assign>({}, {in(job_.x), out(fallback_)});
}

template <Scalar T>
void KrylovFrame<T>::check_true_residual() {
  using namespace codelets;
  step<ScaleSolution>({Gate::checking}, {in(job_.x), in_out(r)});
  product<KeepProduct>({Gate::checking}, *a, r, {out(q)});
  step<Residual>({Gate::checking, FrameScalars::true_residual}, {in(*b_), in(q), in(u), in_out(r)});
}

template <Scalar T>
void KrylovFrame<T>::report(KrylovState& state, Index iterations_before) {
  const KrylovOptions& options = job_.options;
  for (Index i = iterations_before + 1; options.history != nullptr && i <= state.iterations; ++i) {
    options.history->push_back(state.relative(state.recent_rr[i % KrylovState::remembered]));
  }
  if (state.iterations == iterations_before ||
      may_go_on(state.iterations, state.relative(state.rr.plain)) || state.phase == Phase::done ||
      state.status != Status::success)
    return;
  state.stop(Status::cancelled);
  graph_.set_value(state_, state);
}

template <Scalar T>
bool KrylovFrame<T>::may_go_on(Index iterations, double relative_residual) {
  const KrylovOptions& options = job_.options;
  if (options.progress != nullptr && !is_cancelled_)
    is_cancelled_ = !options.progress(iterations, relative_residual, options.context);
  return !is_cancelled_;
}

template <Scalar T>
bool KrylovFrame<T>::for_each_block(StepControl control, Operands operands, const Submit& submit) {
  Index blocks = 0;
  for (const Operand<T>& operand : operands) blocks = std::max(blocks, std::ssize(operand.blocks));
  const bool has_sums = control.stage != 0;
  control.concludes = has_sums && blocks == 1;
  for (Index i = 0; i < blocks; ++i) {
    control.first_row = job_.a.cuts[i].first;
    codelets::StepCall<T> call{control, state_, sums_[i]};
    call.vectors.reserve(operands.size());
    for (const Operand<T>& operand : operands) {
      call.vectors.push_back(update(operand.blocks.empty() ? Tile<T>{} : operand.blocks[i]));
      call.vectors.back().access.mode = operand.mode;
    }
    submit(i, call);
  }
  for (Index rank = 0; has_sums && rank < std::ssize(ranks_sums_); ++rank) {
    const Range group = job_.a.groups[rank];
    codelets::fold_sums(graph_, on(group.end() - 1), control, part_of(sums_, group), state_,
                        ranks_sums_[rank]);
  }
  return has_sums && blocks > 1;
}

template <Scalar T>
void KrylovFrame<T>::call(const codelets::CallersRoutines<T>& routines, Gate gate,
                          const Blocks<T>& from, const Blocks<T>& to) {
  if (job_.fence) {
    // Reading the scalars sends them to all ranks, so the tasks below need no message.
    if (!graph_.value_of(state_).allows(gate)) return;
    job_.fence();
  }
  for (const Range group : job_.a.groups) {
    codelets::call_routine<T>(graph_, on(group.first), routines, gate, state_, part_of(from, group),
                              part_of(to, group));
  }
  if (job_.fence) graph_.ledger()->wait_for_tasks(0);
}

STARLING_INSTANTIATE(class KrylovFrame)

}  // namespace starling::algorithms
