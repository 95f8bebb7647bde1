// A part of x that A shrinks below the tolerance, such as that behind an insulating layer, leaves
// no sign in the iteration. A random right-hand side has a share in every such part, so one solve
// with it, the probe, estimates ‖A⁻¹‖. That times the residual bounds the error, and where the
// bound is too large, iterative refinement finds the error itself.
#include "algorithms/krylov/confirmation.hpp"

#include "codelets/krylov/confirmation_steps.hpp"

namespace starling::algorithms {
namespace {

using codelets::FrameScalars;
using codelets::KrylovState;
using codelets::SquaredNorms;
using codelets::Sums;

constexpr double infinity = std::numeric_limits<double>::infinity();
// Relative to x's largest entry.
constexpr double negligible_error = 1e-3;
constexpr double small_correction = 1e-2;
/// Rounding leaves entries of about ε times the condition number in the probe's residual.
constexpr double most_probe_noise = 0.3;

/// Of a residual and of a solution, in one norm and in the scaled system's units.
struct Norms {
  double residual;
  double solution;
};

/// How long a solve that has not converged goes on, short of the iteration limit.
enum class Patience {
  brief,  ///< For a singular A, on which gains that come late come from null vectors.
  while_it_gains,
  endless,  ///< For CG, whose residual may rise for long while its error falls.
};

template <Scalar T>
class Confirmation {
 public:
  Confirmation(KrylovFrame<T>& frame, const KrylovJob<T>& job, const Recurrence& recurrence,
               const KrylovState& passed)
      : frame_(frame),
        job_(job),
        recurrence_(recurrence),
        passed_(passed),
        result_{Status::success, passed.iterations, passed.relative(passed.rr.plain)} {}

  KrylovResult run() {
    const Norms largest = largest_entries(job_.a.inverse_sizes, passed_.x_scale);
    size_ = largest.solution;
    // Varah's bound needs no probe.
    const double margin = job_.product.any() ? 0 : job_.a.survey.least_margin();
    if (margin > 0 && largest.residual <= (negligible_error * margin - epsilon) * size_)
      return result_;
    rounding_ = rounding_in_residual();
    std::optional<Condition> condition = known_condition();
    if (condition && is_bounded(*condition, rr_) && !is_lost_in_rounding(*condition))
      return result_for(condition);

    x_ = frame_.new_vector();
    right_side_ = frame_.new_vector();
    frame_.copy(job_.x, x_);
    if (!condition) condition = estimate_condition();
    if (!condition || is_lost_in_rounding(*condition)) {
      result_.status = Status::inaccurate;
    } else {
      result_.status = condition->is_singular() ? refine_singular() : refine(*condition);
    }
    // A correction that has made x far larger has raised the rounding floor too.
    if (!rr_.within(passed_.test.acceptable)) result_.status = Status::stagnated;
    if (result_.status != Status::success && frame_.is_cancelled())
      result_.status = Status::cancelled;
    frame_.copy(x_, job_.x);
    return result_for(condition);
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  static constexpr bool is_double = std::is_same_v<Real<T>, double>;
  /// The probe's component along any one direction is a random number of size 1, and its estimate
  /// is in proportion to that. This factor allows for a small one.
  static constexpr double safety = is_double ? 1000 : 100;

  [[nodiscard]] KnownCondition::Solver solver() const {
    return {job_.method, job_.options.preconditioner, job_.options.restart};
  }

  KrylovResult result_for(const std::optional<Condition>& condition) {
    result_.looks_singular = result_.status == Status::success && condition &&
                             (condition->is_singular() || condition->ignores_mean);
    return result_;
  }

  template <template <class> class Step>
  Sums sums_of(const StepControl& control, typename KrylovFrame<T>::Operands operands) {
    frame_.submit_together([&] { frame_.template step<Step>(control, operands); });
    return frame_.graph().value_of(frame_.state()).probe;
  }

  /// Of r times `weights`, and of the job's x over `x_scale`.
  Norms largest_entries(const Blocks<T>& weights, double x_scale) {
    const Sums largest = sums_of<codelets::LargestSizes>(
        {.stage = FrameScalars::maxima, .constants = {1, 1 / x_scale}},
        {in(frame_.r), in(weights), in(job_.x)});
    return {largest.size, largest.scaled};
  }

  /// The lengths of r, with each row divided by its size, and of the solution.
  Norms lengths() {
    const double unit = passed_.row_unit;  // Keeps the squares in range.
    const Sums squares = sums_of<codelets::SquaredSizes>(
        {.stage = FrameScalars::totals, .constants = {unit, unit / passed_.x_scale}},
        {in(frame_.r), in(job_.a.inverse_sizes), in(x_)});
    return {std::sqrt(squares.size) / unit, std::sqrt(squares.scaled) / unit};
  }

  // The scaled norm's weights follow b. Where they have changed little, the least ratio of new to
  // old carries an estimate over.
  [[nodiscard]] std::optional<Condition> known_condition() const {
    std::optional<Condition> known = job_.condition.get(solver());
    if (!known || frame_.u.empty() || known->is_singular()) return known;
    const double by_row = passed_.row_share / known->row_share;
    const double by_diagonal =
        known->diagonal_share > 0 ? passed_.diagonal_share / known->diagonal_share : by_row;
    const auto [least, most] = std::minmax(by_row, by_diagonal);
    constexpr double most_drift = 1e4;  // In the squares.
    if (!(most_drift * least > most)) return std::nullopt;
    known->inverse_norm /= std::sqrt(least);
    return known;
  }

  /// The probe. Nothing if A is too ill-conditioned for the method or the precision.
  std::optional<Condition> estimate_condition() {
    Condition found{infinity, 1, annihilates_constants(), passed_.row_share,
                    passed_.diagonal_share};
    frame_.submit_together([&] {
      frame_.template step<codelets::RandomRightSide>({}, {in(frame_.u), out(frame_.r)});
    });
    // The residual to reach, and so the chance that a direction's component is too small to be
    // seen.
    constexpr double unseen = is_double ? 1e-5 : 1e-4;
    const KrylovState end = solve_for(take_right_side(found.ignores_mean),
                                      {infinity, unseen * unseen}, usual_patience());
    if (has_solved(end)) {
      const Norms largest = largest_entries(frame_.u, 1);
      if (largest.residual > most_probe_noise) return std::nullopt;
      found.inverse_norm = safety * largest.solution;
      found.cancellation = cancellation_in_probe(largest.solution);
    } else if (frame_.is_cancelled() || !may_be_singular()) {
      return std::nullopt;
    }
    // A failure that may be due to what the caller has given says nothing to other solves.
    const bool may_be_callers = end.iterations == job_.options.max_iterations ||
                                job_.routines.any() || job_.options.near_null_space.index() != 0;
    if (has_solved(end) || !may_be_callers) job_.condition.set(solver(), found);
    return found;
  }

  /// The mean of the probe's right-hand side, 1/2, adds up along a direction of one sign. Random
  /// signs add up only as their squares do.
  double cancellation_in_probe(double largest) {
    const Sums total = sums_of<codelets::SumOfEntries>({.stage = FrameScalars::totals},
                                                       {in(job_.x), in(frame_.u)});
    const Sums squares = sums_of<codelets::SquaredSizes>(
        {.stage = FrameScalars::totals, .constants = {0, 1 / largest}},
        {in(frame_.r), in(frame_.u), in(job_.x)});
    const double sum = std::hypot(total.dot.real, total.dot.imag) / largest;
    return std::fmax(1, sum / 2 / std::sqrt(squares.scaled));
  }

  /// The largest rounding error to expect in an entry of the residual, with the norm's weights.
  double rounding_in_residual() {
    frame_.submit_together([&] {
      frame_.template step<codelets::RandomMultiples>({.constants = {1 / passed_.x_scale}},
                                                      {in(job_.x), out(frame_.q)});
      frame_.template product<codelets::KeepProduct>({}, *frame_.a, frame_.q, {out(frame_.r)});
    });
    return epsilon * largest_entries(frame_.u, 1).residual;
  }

  /// The relative error that is likely to be left even where the computed residual is zero.
  [[nodiscard]] double error_from_rounding(const Condition& condition) const {
    return condition.inverse_norm / safety / condition.cancellation * rounding_ / size_;
  }

  [[nodiscard]] bool is_lost_in_rounding(const Condition& condition) const {
    return !condition.is_singular() && error_from_rounding(condition) > small_correction;
  }

  /// In single precision, ordinary regular matrices defeat the probe too.
  [[nodiscard]] bool may_be_singular() const {
    return is_double && job_.may_be_singular && job_.may_be_singular();
  }

  /// Whether A·1 is zero to rounding, as for a mesh with no value fixed.
  bool annihilates_constants() {
    frame_.submit_together([&] {
      frame_.template step<codelets::Ones>({}, {out(frame_.q)});
      frame_.template product<codelets::KeepProduct>({}, *frame_.a, frame_.q, {out(frame_.r)});
    });
    return largest_entries(job_.a.inverse_sizes, 1).residual <= 8 * epsilon &&
           lengths().residual <= epsilon * std::sqrt(job_.a.cuts.extent());
  }

  [[nodiscard]] bool is_bounded(const Condition& condition, SquaredNorms rr) const {
    return rr.scaled == 0 ||
           condition.inverse_norm * std::sqrt(rr.scaled) <= negligible_error * size_;
  }

  /// Until the bound is met, or a correction is small.
  Status refine(const Condition& condition) {
    constexpr int most_corrections = 4;
    find_residual();
    double last_change = infinity;
    for (int i = 0; i < most_corrections; ++i) {
      const SquaredNorms b = take_right_side(condition.ignores_mean);
      if (is_bounded(condition, b)) return Status::success;
      const double wanted = negligible_error / 2 * size_ / condition.inverse_norm;
      const double change = find_error(b, wanted / std::sqrt(b.scaled), usual_patience());
      // Each correction is another probe of how A amplifies rounding errors.
      if (std::isinf(change) || change / std::sqrt(b.scaled) * rounding_ > small_correction) break;
      // In single precision, one so small may be all rounding.
      if (!is_double && change <= negligible_error) return Status::success;
      add_correction();
      // Corrections that are all rounding do not shrink steadily, but one may be small by chance.
      const bool may_be_rounding =
          i > 0 || (is_double && error_from_rounding(condition) > negligible_error);
      if (change <= (may_be_rounding ? negligible_error : small_correction)) return Status::success;
      if (change > last_change / 4) break;
      last_change = change;
    }
    return Status::inaccurate;
  }

  // There is no bound, but x can be exact for a matrix within a few rounding errors of A. A large
  // first correction is a null vector, and a large last one shows that A is ill-conditioned even
  // apart from its null space.
  Status refine_singular() {
    // CG's residual stays several times above the part that rounding has put outside A's range.
    const double rounding = (recurrence_.minimizes_error ? 16 : 4) * epsilon;
    find_residual();
    for (const auto& [backward_error, most_change] :
         {std::pair(400 * epsilon, 1.0), {rounding, small_correction}}) {
      const Norms length = lengths();
      const double share = backward_error * length.solution / length.residual;
      if (!(share < 1)) continue;
      if (find_error(take_right_side(false), share, Patience::brief) > most_change)
        return Status::inaccurate;
      add_correction();
    }
    return Status::success;
  }

  /// Solves for the error until that share of `b` is left. Returns its size relative to x's, or
  /// infinity if it was not found.
  double find_error(SquaredNorms b, double share, Patience patience) {
    const SquaredNorms goal{std::fmax(passed_.test.goal.plain, b.plain), share * share * b.scaled};
    return has_solved(solve_for(b, goal, patience)) ? largest_entries({}, 1).solution / size_
                                                    : infinity;
  }

  void add_correction() {
    frame_.submit_together([&] {
      frame_.template step<codelets::AddCorrection>({.constants = {passed_.x_scale}},
                                                    {in(job_.x), in_out(x_)});
    });
    find_residual();
  }

  /// Leaves the solution's true residual in r.
  void find_residual() {
    using namespace codelets;
    frame_.graph().set_value(frame_.state(), passed_);
    frame_.submit_together([&] {
      frame_.template step<Assign>({}, {in(x_), out(job_.x)});
      frame_.template step<ScaleSolution>({}, {in(x_), out(frame_.r)});
      frame_.template product<KeepProduct>({}, *frame_.a, frame_.r, {out(frame_.q)});
    });
    const Sums squares = sums_of<Residual>({.stage = FrameScalars::totals},
                                           {in(job_.b), in(frame_.q), in(frame_.u), out(frame_.r)});
    size_ = largest_entries({}, passed_.x_scale).solution;
    rr_ = {squares.size, squares.scaled};
    result_.relative_residual = passed_.relative(rr_.plain);
  }

  /// Copies r to `right_side_`. If a Hermitian A annihilates constants, only entries that add up to
  /// zero have a solution.
  SquaredNorms take_right_side(bool without_mean) {
    codelets::Wide mean{0, 0};
    if (without_mean) {
      const Sums sums = sums_of<codelets::SumOfEntries>({.stage = FrameScalars::totals},
                                                        {in(frame_.r), in(frame_.u)});
      mean = (1 / sums.size) * sums.dot;
    }
    const Sums squares = sums_of<codelets::SubtractMean>(
        {.stage = FrameScalars::totals, .constants = {mean.real, mean.imag}},
        {in(frame_.r), in(frame_.u), out(right_side_)});
    return {squares.size, squares.scaled};
  }

  [[nodiscard]] Patience usual_patience() const {
    return recurrence_.minimizes_error ? Patience::endless : Patience::while_it_gains;
  }

  /// For `right_side_`, whose norms are `b`. It overwrites the job's x.
  KrylovState solve_for(SquaredNorms b, SquaredNorms goal, Patience patience) {
    // Without multigrid, a residual may not fall until the iteration has crossed the mesh many
    // times.
    const Index plateau =
        4 * passed_.iterations +
        (job_.hierarchy != nullptr ? 30 : 200 + 20 * std::lround(std::sqrt(job_.a.cuts.extent())));
    double least = b.scaled;
    Index last_gain = 0;
    const Index before = result_.iterations + result_.confirming_iterations;
    const auto watch = [&](KrylovState& state) {
      constexpr double real_gain = 0.8;
      if (state.rr.scaled < real_gain * least) {
        least = state.rr.scaled;
        last_gain = state.iterations;
      }
      const Index allowed = plateau + (patience == Patience::brief ? plateau : 3 * last_gain);
      const bool has_stalled = patience != Patience::endless && state.iterations > allowed;
      const bool goes_on = frame_.may_go_on(before + state.iterations, result_.relative_residual);
      if ((has_stalled || !goes_on) && state.phase != codelets::Phase::done)
        state.stop(Status::not_converged);
    };
    KrylovState state = passed_;
    state.start_over(b, goal);
    if (job_.options.max_iterations < 0) state.settings.iteration_limit *= 3;
    if (frame_.is_cancelled()) {
      state.status = Status::cancelled;
      return state;
    }
    state = frame_.solve_again(recurrence_, right_side_, state, watch);
    result_.confirming_iterations += state.iterations;
    return state;
  }

  /// The recurrence has met its aim, and rounding has left the true residual at least one digit.
  static bool has_solved(const KrylovState& end) {
    return end.status == Status::success ||
           (end.status == Status::stagnated && end.rr.scaled <= 0.01 * end.bb.scaled);
  }

  KrylovFrame<T>& frame_;
  const KrylovJob<T>& job_;
  const Recurrence& recurrence_;
  const KrylovState& passed_;
  KrylovResult result_;
  SquaredNorms rr_ = passed_.rr;
  Blocks<T> x_;  // The solution, while the job's x serves other solves.
  Blocks<T> right_side_;
  double size_ = 0;  // Of the solution's largest entry, in the scaled system's units.
  double rounding_ = 0;
};

}  // namespace

template <Scalar T>
KrylovResult confirm(KrylovFrame<T>& frame, const KrylovJob<T>& job, const Recurrence& recurrence,
                     const KrylovState& passed) {
  return Confirmation<T>(frame, job, recurrence, passed).run();
}

STARLING_INSTANTIATE_FUNCTION(confirm)

}  // namespace starling::algorithms
