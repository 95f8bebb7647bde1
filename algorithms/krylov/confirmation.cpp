// Whether a residual that has passed its test stands for a small error in x.
#include "algorithms/krylov/frame.hpp"
#include "codelets/krylov/frame_steps.hpp"

namespace starling::algorithms {

using codelets::FrameScalars;
using codelets::KrylovState;

/// Of x's largest entry.
template <Scalar T>
double KrylovFrame<T>::change_since(const Blocks<T>& earlier) {
  submit_together([&] {
    step<codelets::Change>({.stage = FrameScalars::change}, {in(job_.x), in(earlier)});
  });
  const codelets::Sums largest = graph_.value_of(state_).probe;
  return largest.size == 0 ? 0 : largest.size / largest.scaled;
}

/// From the true residual in r.
template <Scalar T>
BackwardError KrylovFrame<T>::backward_error() {
  submit_together([&] {
    step<codelets::ResidualAndSolution>({.stage = FrameScalars::residual_and_solution},
                                        {in(r), in(job_.a.inverse_sizes), in(job_.x)});
  });
  const codelets::Sums squares = graph_.value_of(state_).probe;
  return {std::sqrt(squares.size), std::sqrt(squares.scaled)};
}

/// Restores x, and with it the true residual.
template <Scalar T>
KrylovState KrylovFrame<T>::go_back(const Recurrence& recurrence, KrylovState state,
                                    const Blocks<T>& earlier) {
  copy(earlier, job_.x);
  KrylovState only_checks = state;
  only_checks.test.goal = {HUGE_VAL, HUGE_VAL};
  state.rr = resume(recurrence, only_checks).rr;
  return state;
}

// Goes on for two more digits or as many iterations again, until that leaves x about where it was.
template <Scalar T>
KrylovState KrylovFrame<T>::let_settle(const Recurrence& recurrence, KrylovState state) {
  constexpr int most_tries = 3;
  constexpr double settled = std::is_same_v<Real<T>, float> ? 1e-2 : 1e-4;
  const Blocks<T> earlier = new_vector();
  const codelets::SquaredNorms acceptable = state.test.acceptable;
  const bool has_margin = !recurrence.minimizes_error && state.rr.within(0.01 * state.test.goal);
  if (!has_margin) state.status = Status::inaccurate;
  for (int tries = 0; tries < most_tries && state.iterations < job_.options.max_iterations;
       ++tries) {
    const bool has_time = job_.options.max_iterations - state.iterations > state.iterations / 2;
    const codelets::SquaredNorms passed = state.rr;
    copy(job_.x, earlier);
    state.test.tighten(passed);
    state.settings.iteration_limit = std::min(2 * state.iterations, job_.options.max_iterations);
    state = resume(recurrence, state);
    if (state.status == Status::cancelled) break;

    // A restart that has only lost ground says nothing against an x with a digit to spare.
    const bool is_idle = tries == 0 && has_margin && !state.rr.within(passed);
    // Nor does one that the limit cut short speak for it.
    const bool is_telling = has_time || has_margin || state.rr.within(0.01 * passed);
    const bool has_settled = is_idle || (is_telling && change_since(earlier) <= settled);
    const bool may_go_on = state.status == Status::success || state.status == Status::not_converged;
    state.status = has_settled ? Status::success : Status::inaccurate;
    const bool ends = has_settled || !may_go_on || !state.rr.within(acceptable);
    if (ends && !state.rr.within(passed)) {
      return go_back(recurrence, state, earlier);
    }
    if (ends) break;
  }
  return state;
}

// A part of x that A shrinks below the tolerance, such as that behind an insulating layer, leaves
// no sign in the iteration. So this goes on until the backward error, times a bound on the
// condition, is small. Where the entries give no bound, that is until it is near a factorization's.
template <Scalar T>
KrylovState KrylovFrame<T>::confirm(const Recurrence& recurrence, KrylovState state) {
  constexpr int most_tries = 4;
  constexpr double near_rounding = std::is_same_v<Real<T>, float> ? 2e-7 : 1e-14;
  constexpr double negligible = 1e-3;
  constexpr double useless = 1e-2;
  const Index n = job_.a.cuts.extent();
  const double condition =
      job_.product.any() ? HUGE_VAL : job_.a.survey.inverse_norm(n, recurrence.needs_hermitian());
  const double wanted = std::max(near_rounding, negligible / condition);
  BackwardError error = backward_error();
  if (error.relative() <= wanted) return state;

  const bool is_callers_limit = job_.options.max_iterations != default_iteration_limit(n);
  const Index limit = (is_callers_limit ? 1 : 2) * job_.options.max_iterations;
  const codelets::StoppingTest first = state.test;
  const Blocks<T> earlier = new_vector();
  state.in_doubt = true;  // Or the aim would be lowered again.
  bool is_confirmed = false;
  for (int tries = 0; tries < most_tries && !is_confirmed; ++tries) {
    const BackwardError before = error;
    copy(job_.x, earlier);
    state.test.lower_scaled_goal(state.rr,
                                 std::min(wanted / 2 / before.relative(), tries == 0 ? 1 : 0.1));
    state.settings.iteration_limit = std::min(4 * state.iterations + 200, limit);
    state = resume(recurrence, state);
    error = backward_error();
    const double change = change_since(earlier);

    // x has run off along a null vector, since b lies slightly outside A's range.
    const bool is_singular = state.status == Status::not_positive_definite ||
                             (error.relative() <= 4 * near_rounding && change > 10 &&
                              error.residual > before.residual / 4);
    const bool met_aim = state.status == Status::success || state.status == Status::stagnated;
    // Rounding has parted the true residual from the recurrence's. Long rows raise that floor.
    const bool is_at_floor =
        met_aim && !state.rr.within(state.test.goal) &&
        error.relative() <= std::min(3 * before.relative(), 1e3 * near_rounding);
    const bool is_cut_short = is_callers_limit && state.iterations >= limit;
    const bool has_gained =
        !is_singular && error.residual < before.residual && state.rr.within(first.acceptable);
    const bool has_moved = (has_gained || met_aim) && change > useless;
    if (!has_gained) {
      state = go_back(recurrence, state, earlier);
      error = before;
    }
    if (state.status == Status::cancelled) return state;
    const bool is_near = is_at_floor || is_cut_short || error.relative() <= wanted;
    is_confirmed = is_singular || (is_near && !has_moved);
    const bool has_stalled = !met_aim && !has_moved && error.residual > before.residual / 2;
    if (is_cut_short || has_stalled) break;
  }
  state.status = is_confirmed ? Status::success : Status::inaccurate;
  return state;
}

#define INSTANTIATE(T)                                                             \
  template KrylovState KrylovFrame<T>::let_settle(const Recurrence&, KrylovState); \
  template KrylovState KrylovFrame<T>::confirm(const Recurrence&, KrylovState);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace starling::algorithms
