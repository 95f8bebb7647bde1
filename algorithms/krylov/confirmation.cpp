// Whether a residual that has passed its test stands for a small error in x.
#include "algorithms/krylov/frame.hpp"
#include "codelets/krylov/frame_steps.hpp"

namespace starling::algorithms {

using codelets::FrameScalars;
using codelets::KrylovState;

namespace {

/// A backward error that iterations reach on ordinary matrices, a little above LU's.
template <Scalar T>
constexpr double near_rounding = std::is_same_v<Real<T>, float> ? 1.5e-7 : 4e-15;

/// What came of going on from a residual that had passed.
template <Scalar T>
struct Continuation {
  codelets::KrylovScalars end;
  BackwardError before;
  BackwardError after;
  double change;  ///< In x, relative to its largest entry before.

  [[nodiscard]] bool met_aim() const {
    return end.status == Status::success || end.status == Status::stagnated;
  }
  /// x has run off without lowering the residual, since A is singular and b slightly outside its
  /// range. The earlier x is then as good a solution as any.
  [[nodiscard]] bool found_null_vector() const {
    return change > 10 && after.residual > before.residual / 4 &&
           (after.relative() <= near_rounding<T> || end.status == Status::not_positive_definite);
  }
  [[nodiscard]] bool has_gained() const {
    return after.residual < before.residual && end.rr.within(end.test.acceptable) &&
           !found_null_vector();
  }
  [[nodiscard]] bool has_moved() const {
    return change > 0.01 && (has_gained() || met_aim()) && !found_null_vector();
  }
  /// Rounding has parted the true residual from the recurrence's. Long rows raise that floor.
  [[nodiscard]] bool is_at_floor() const {
    return met_aim() && !end.rr.within(end.test.goal) &&
           after.relative() <= std::min(3 * before.relative(), 2e3 * near_rounding<T>);
  }
  [[nodiscard]] bool has_stalled() const {
    return !met_aim() && (!has_gained() || after.residual > 0.9 * before.residual);
  }
};

}  // namespace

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

/// As it does for a mesh with no value fixed. Overwrites r.
template <Scalar T>
bool KrylovFrame<T>::annihilates_constants(const KrylovState& state) {
  submit_together([&] {
    step<codelets::Ones>({}, {out(q)});
    product<codelets::KeepProduct>({}, *a, q, {out(r)});
  });
  const double size_of_ones = state.row_unit * std::sqrt(job_.a.cuts.extent());
  return backward_error().residual <= near_rounding<T> / 2 * size_of_ones;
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
  for (int tries = 0; tries < most_tries && state.iterations < limit_; ++tries) {
    const bool has_time = limit_ - state.iterations > state.iterations / 2;
    const codelets::SquaredNorms passed = state.rr;
    copy(job_.x, earlier);
    state.test.tighten(passed);
    state.settings.iteration_limit = std::min(2 * state.iterations, limit_);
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
  constexpr int most_tries = 6;
  constexpr double negligible = 1e-3;
  const double by_dominance = job_.product.any() ? 0 : negligible * job_.a.survey.least_margin();
  const double wanted = std::max(near_rounding<T>, by_dominance);
  BackwardError error = backward_error();
  if (error.relative() <= wanted) return state;

  // Without multigrid, a residual may not fall until the iteration has crossed the mesh many times.
  const Index patience =
      job_.hierarchy != nullptr ? 30 : 200 + 20 * std::lround(std::sqrt(job_.a.cuts.extent()));
  const Index limit = job_.options.max_iterations < 0 ? 3 * limit_ : limit_;
  const Blocks<T> earlier = new_vector();
  state.in_doubt = true;  // Or the aim would be lowered again.
  for (int tries = 0; tries < most_tries && state.iterations < limit; ++tries) {
    copy(job_.x, earlier);
    state.test.lower_scaled_goal(state.rr,
                                 std::min(wanted / 2 / error.relative(), tries == 0 ? 1 : 0.1));
    state.settings.iteration_limit = std::min(4 * state.iterations + patience, limit);
    state = resume(recurrence, state);
    const Continuation<T> run{state, error, backward_error(), change_since(earlier)};
    if (run.has_gained()) {
      error = run.after;
    } else {
      state = go_back(recurrence, state, earlier);
    }
    if (state.status == Status::cancelled) return state;
    // After a large move, only another run shows that x has settled.
    if (run.has_moved()) continue;
    if (error.relative() <= wanted || run.is_at_floor() || run.found_null_vector()) {
      state.status = Status::success;
      return state;
    }
    if (run.has_stalled()) {
      // That is the part of b outside a singular A's range, which no x can remove.
      const bool is_explained = state.iterations < limit && annihilates_constants(state);
      state.status = is_explained ? Status::success : Status::inaccurate;
      return state;
    }
  }
  state.status = Status::inaccurate;
  return state;
}

#define INSTANTIATE(T)                                                             \
  template KrylovState KrylovFrame<T>::let_settle(const Recurrence&, KrylovState); \
  template KrylovState KrylovFrame<T>::confirm(const Recurrence&, KrylovState);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace starling::algorithms
