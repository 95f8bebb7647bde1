#include "algorithms/krylov_frame.hpp"

#include "codelets/krylov_scalars.hpp"

namespace starling::algorithms {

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
      state_(job.a.template new_entry<KrylovState>(graph, job.a.cuts.count() - 1)) {
  for (const Range group : job.a.groups) {
    Index first = job.a.cuts[group.first].first;
    Index end = first;
    for (Index i = group.first; i < group.first + group.size; ++i) {
      sums_.push_back(job.a.template new_entry<codelets::PartialSums>(graph, i));
      const Range columns = job.a.blocks[i].columns;
      if (columns.size == 0) continue;
      first = std::min(first, columns.first);
      end = std::max(end, columns.first + columns.size);
    }
    halos_.resize(sums_.size(), {first, end - first});
    if (job.a.groups.size() == 1) break;
    ranks_sums_.push_back(job.a.template new_entry<codelets::Sums>(graph, group.first));
  }
}

template <Scalar T>
KrylovResult KrylovFrame<T>::solve(const Recurrence& recurrence) {
  KrylovState state = run_round(recurrence, nullptr);
  if (job_.options.history != nullptr) *job_.options.history = {state.relative(state.first_rr)};
  report(state, 0);
  while (state.phase != Phase::done) {
    const codelets::KrylovScalars before = state;
    state = run_round(recurrence, &before);
    report(state, before.iterations);
  }
  deliver(graph_, job_.x, Result::goes_home);
  return {state.status, state.iterations, state.relative(state.rr)};
}

// All that is submitted between two looks at the scalars. `before` is null the first time.
template <Scalar T>
KrylovState KrylovFrame<T>::run_round(const Recurrence& recurrence,
                                      const codelets::KrylovScalars* before) {
  const bool fused = job_.fused_iterations > 0;
  const Phase phase = before != nullptr ? before->phase : Phase::starting;
  const Index done = before != nullptr ? before->iterations : 0;
  const Index batch = phase == Phase::checking ? 0 : batch_after(done);
  const auto steps = [&] {
    if (before == nullptr) {
      begin();
      recurrence.set_up();
    }
    if (phase == Phase::starting) recurrence.restart();
    if (fused) {
      graph_.fuse({}, {.most = batch, .may_stop = true}, recurrence.iteration);
    } else {
      for (Index i = 0; i < batch; ++i) recurrence.iteration();
    }
    if (fused || phase == Phase::checking) check_true_residual();
  };
  fused ? graph_.fuse(on(0), {}, steps) : steps();

  const KrylovState state = graph_.value_of(state_);
  // A fused task has stopped soon after its last iteration, so a long one was mostly work.
  constexpr Index mostly_work = 16;
  if (fused) graph_.wait();
  graph_.settle_timings(state.iterations - done >= (fused ? mostly_work : batch));
  return state;
}

template <Scalar T>
Index KrylovFrame<T>::batch_after(Index iterations) const {
  // A look at the scalars stalls the workers, and tasks past the end cost their scheduling.
  constexpr Index as_tasks = 6;
  if (job_.fused_iterations == 0) return as_tasks;
  const Index most = std::min(job_.fused_iterations, KrylovState::remembered);
  constexpr Index first_report = 8;
  return job_.options.progress != nullptr ? std::min(std::max(iterations / 2, first_report), most)
                                          : most;
}

template <Scalar T>
void KrylovFrame<T>::begin() {
  const KrylovOptions& options = job_.options;
  using Limits = std::numeric_limits<Real<T>>;
  Hints first = on(job_.a.cuts.count() - 1);
  first.site = -1;  // So that the blocks are dealt out in the order in which they were prepared.
  codelets::reset_scalars(graph_, first,
                          {options.tolerance, options.absolute_tolerance, options.max_iterations,
                           options.first_guess, Limits::epsilon(), Limits::max_exponent - 2},
                          state_);
  step<codelets::LargestEntry>({.stage = Stage::largest_entry}, {in(job_.b)});
  step<codelets::Residual>({.stage = Stage::right_side}, {in(job_.b), {}, out(r)});
  if (options.first_guess) {
    step<codelets::SetToZero>({Gate::zero_right_side}, {in_out(job_.x)});
    check_true_residual();
  } else {
    step<codelets::SetToZero>({}, {out(job_.x)});
  }
}

template <Scalar T>
void KrylovFrame<T>::check_true_residual() {
  product<codelets::Project>({Gate::checking}, job_.x, {in(job_.x), out(q)});
  step<codelets::Residual>({Gate::checking, Stage::true_residual}, {in(job_.b), in(q), in_out(r)});
}

template <Scalar T>
void KrylovFrame<T>::report(KrylovState& state, Index iterations_before) {
  const KrylovOptions& options = job_.options;
  for (Index i = iterations_before + 1; options.history != nullptr && i <= state.iterations; ++i) {
    options.history->push_back(state.relative(state.recent_rr[i % KrylovState::remembered]));
  }
  if (options.progress == nullptr || state.iterations == iterations_before) return;
  const bool goes_on =
      options.progress(state.iterations, state.relative(state.rr), options.context);
  if (goes_on || state.phase == Phase::done || state.status != Status::success) return;
  state.stop(Status::cancelled);
  graph_.set_value(state_, state);
}

template <Scalar T>
void KrylovFrame<T>::for_each_block(StepControl control, Operands operands, const Submit& submit) {
  const Index blocks = job_.a.cuts.count();
  const bool has_sums = control.stage != Stage::none;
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
  if (has_sums && blocks > 1) add_up(control);
}

template <Scalar T>
void KrylovFrame<T>::add_up(const StepControl& control) {
  const Hints last = on(job_.a.cuts.count() - 1);
  if (ranks_sums_.empty()) {
    return codelets::advance_scalars<codelets::PartialSums>(graph_, last, control, sums_, state_);
  }
  for (Index rank = 0; rank < std::ssize(ranks_sums_); ++rank) {
    const Range group = job_.a.groups[rank];
    codelets::fold_sums(graph_, on(group.first + group.size - 1), control, part_of(sums_, group),
                        state_, ranks_sums_[rank]);
  }
  codelets::advance_scalars<codelets::Sums>(graph_, last, control, ranks_sums_, state_);
}

// A block of a product then waits only for its neighbours, where the matrix is banded. Of another
// rank's block, all blocks of this rank take the same part, so that it is sent once.
template <Scalar T>
std::pair<Index, Blocks<T>> KrylovFrame<T>::reached_by(Index i, const Blocks<T>& v) const {
  const Cuts& cuts = job_.a.cuts;
  const RowBlock<T>& block = job_.a.blocks[i];
  if (block.columns.size == 0) return {cuts[i].first, {v[i]}};
  const Index first = cuts.piece_of(block.columns.first);
  const Index last = cuts.piece_of(block.columns.first + block.columns.size - 1);
  std::pair<Index, Blocks<T>> reached;
  for (Index j = first; j <= last; ++j) {
    const Range needed = job_.a.blocks[j].rank == block.rank ? block.columns : halos_[i];
    Index begin = cuts[j].first;
    Index end = begin + cuts[j].size;
    if (job_.a.groups.size() > 1) {  // The body copies pieces that lie apart.
      begin = std::max(begin, needed.first);
      end = std::min(end, needed.first + needed.size);
    }
    if (j == first) reached.first = begin;
    reached.second.push_back(v[j].block(begin - cuts[j].first, 0, end - begin, 1));
  }
  return reached;
}

template <Scalar T>
void KrylovFrame<T>::call_callers_preconditioner(Gate gate, const Blocks<T>& from,
                                                 const Blocks<T>& to) {
  if (job_.fence) {
    // Reading the scalars sends them to all ranks, so the tasks below need no message.
    if (!graph_.value_of(state_).allows(gate)) return;
    job_.fence();
  }
  for (const Range group : job_.a.groups) {
    codelets::precondition<T>(graph_, on(group.first), job_.routines, gate, state_,
                              part_of(from, group), part_of(to, group));
  }
  if (job_.fence) graph_.ledger()->wait_for_tasks(0);
}

template <Scalar T>
Hints KrylovFrame<T>::on(Index i) const {
  // One block may have any core or GPU, so that solves from several threads run side by side.
  const int place = job_.a.cuts.count() > 1 ? narrow(i) : -1;
  return {.placement = job_.a.blocks[i].placement, .core = place, .site = place, .may_skip = true};
}

#define INSTANTIATE(T) template class KrylovFrame<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
