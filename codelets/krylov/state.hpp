// The scalars that all Krylov solvers have, and the decisions on when to stop. They live in a tile,
// so a GPU never waits for the host.
//
// A method or a preconditioner keeps its own in a slot of that tile. They start as zeros, and are a
// struct with a `slot`, an enum `Stage` that says what a step's sums are, `role_of(stage)` and
// `advance(stage, sums, state)`.
#pragma once

#include <cstddef>

#include "codelets/krylov/partial_sums.hpp"
#include "codelets/krylov/stopping_test.hpp"

namespace starling::codelets {

/// A solve goes round `starting`, `iterating` and `checking` until a check of the true residual
/// ends it.
enum class Phase { starting, iterating, checking, done };

/// When a step acts. Otherwise it changes nothing, so steps can be queued before that is known.
enum class Gate {
  always,
  zeroing,  ///< The first guess is of no use.
  starting,
  iterating,
  stepping,  ///< This iteration has a step length, and must finish its step even as the last.
  checking,
};

/// What the frame must know of a stage.
enum class Role {
  none,  ///< The step sums nothing.
  sums,
  maxima,
  step_length,  ///< Its sums open `Gate::stepping`, which closes if it is passed over.
  convergence,  ///< Its sums end an iteration. Each iteration has one.
};

constexpr Reduction reduction_for(Role role) {
  return role == Role::maxima ? Reduction::maximum : Reduction::sum;
}

/// What a step is told when it is submitted.
struct StepControl {
  Gate gate = Gate::always;
  int stage = 0;                      ///< Of the step's `Scalars`, which get its sums. 0 for none.
  std::array<double, 2> constants{};  ///< For the step to interpret.
  // The frame sets these.
  Role role = Role::none;
  Index first_row = 0;
  /// The block is the only one, so the step itself advances the scalars by its sums.
  bool concludes = false;
};

/// Where in the state a struct of scalars lies.
enum class Slot { method, preconditioner };

/// Makes any binary exponent of a product of two numbers positive, so that it can be a `Sums` size.
inline constexpr double exponent_offset = 4096;

struct KrylovSettings {
  Tolerances tolerances;
  Index iteration_limit = 0;
  bool first_guess = false;
  bool weighs_rows = false;
  int largest_exponent = 0;  ///< Of the vectors' precision.
  int matrix_exponent = 0;   ///< The products are with A times this power of two.
  int row_exponent = 0;      ///< That matrix's rows have sizes around this power of two.
};

/// The iteration works on a system that is scaled by powers of two, so that its vectors and its
/// sums of squares stay in range. Only x itself is in the caller's units.
struct KrylovScalars {
  KrylovSettings settings;
  Phase phase = Phase::starting;
  Status status = Status::success;
  Index iterations = 0;
  bool stepping = false;
  bool restarted = false;  ///< No step has been taken since the last start.
  bool claimed = false;    ///< The recurrence has met its aim.
  bool zeroing = false;
  unsigned arrivals = 0;  ///< Counts the thread blocks of a kernel as they end.

  double scale = 1;       ///< For b.
  double x_scale = 1;     ///< From the scaled system's solution to x.
  double plain_unit = 1;  ///< Brings the scaled b's largest entry near 1.
  double row_unit = 1;    ///< Brings the middle one of the rows' inverse sizes near 1.
  // Of the two parts of the scaled norm; see `Weigh`.
  double row_share = 0;
  double diagonal_share = 0;

  SquaredNorms bb;
  SquaredNorms rr;
  double first_rr = 0;
  StoppingTest test;

  Sums probe;  ///< Of the last stage that only keeps its sums.

  static constexpr std::size_t slot_bytes = 96;
  alignas(double) std::byte slots[2][slot_bytes] = {};

  /// ‖r‖ / ‖b‖, from rᴴr.
  [[nodiscard]] double relative(double size) const {
    return bb.plain == 0 ? 0 : std::sqrt(size / bb.plain);
  }

  [[nodiscard]] STARLING_ANYWHERE bool allows(Gate gate) const {
    switch (gate) {
      case Gate::zeroing:
        return zeroing;
      case Gate::starting:
        return phase == Phase::starting;
      case Gate::iterating:
        return phase == Phase::iterating;
      case Gate::stepping:
        return stepping;
      case Gate::checking:
        return phase == Phase::checking;
      default:
        return true;
    }
  }

  template <class Scalars>
  STARLING_ANYWHERE Scalars& own() {
    static_assert(sizeof(Scalars) <= slot_bytes);
    return *reinterpret_cast<Scalars*>(slots[static_cast<int>(Scalars::slot)]);
  }

  template <class Scalars>
  STARLING_ANYWHERE void advance(int stage, const Sums& sums) {
    own<Scalars>().advance(static_cast<typename Scalars::Stage>(stage), sums, *this);
  }

  /// In place of `advance`, for a step whose gate was shut.
  STARLING_ANYWHERE void pass_over(Role role) {
    if (role == Role::step_length) stepping = false;
  }

  /// For a method that has set out from the true residual.
  STARLING_ANYWHERE void start_iterating() {
    phase = Phase::iterating;
    restarted = true;
  }

  /// For a method that has no step length. It starts again, unless it has just done so.
  STARLING_ANYWHERE void break_down() { stop(restarted ? Status::breakdown : Status::success); }

  /// Ends the solve with that status, unless the true residual turns out to pass.
  STARLING_ANYWHERE void stop(Status reason) {
    status = reason;
    phase = Phase::checking;
  }

  [[nodiscard]] STARLING_ANYWHERE double in_range(double exponent) const {
    const double most = settings.largest_exponent;
    return std::fmax(std::fmin(exponent, most), -most);
  }

  [[nodiscard]] STARLING_ANYWHERE double inverse_power_of_two(double size) const {
    return size == 0 || !std::isfinite(size) ? 1 : std::exp2(in_range(-std::logb(size)));
  }

  // A row of the middle size gets entries of b near 1, which leaves room for all others.
  STARLING_ANYWHERE void choose_scales(const Sums& largest) {
    if (largest.size == 0 || !std::isfinite(largest.size)) return;
    const double wanted = settings.weighs_rows
                              ? largest.scaled - exponent_offset + settings.row_exponent
                              : std::logb(largest.size);
    const double of_x = in_range(in_range(wanted) + settings.matrix_exponent);
    x_scale = std::exp2(of_x);
    scale = std::exp2(settings.matrix_exponent - of_x);
    plain_unit = inverse_power_of_two(largest.size * scale);
    row_unit = std::exp2(static_cast<double>(settings.row_exponent));
  }

  STARLING_ANYWHERE void set_goal(const Sums& b) {
    bb = {b.size, b.scaled};
    if (settings.weighs_rows && b.scaled > 0) {
      row_share = 1 / b.scaled;
      diagonal_share = b.dot.real > 0 ? 1 / b.dot.real : 0;
      bb.scaled = 1;  // In each of the two parts.
    }
    test.start(settings.tolerances, bb, scale * plain_unit);
    zeroing = bb.plain == 0;
    if (settings.first_guess && !zeroing) {
      phase = Phase::checking;
    } else {
      check(bb);
    }
  }

  /// For another right-hand side, which is in the scaled system's units and has the norms `b`. The
  /// weights of the norms stay, as does what a method and its preconditioner have set up.
  void start_over(SquaredNorms b, SquaredNorms goal) {
    settings.first_guess = false;
    phase = Phase::checking;
    status = Status::success;
    iterations = 0;
    claimed = zeroing = false;
    scale = x_scale = 1;
    bb = b;
    test = {.goal = goal, .acceptable = goal, .aim = goal};
  }

  // The recurrence's residual drifts from the true one, so only the true one decides. If that fails
  // the test, the iteration starts again from it.
  STARLING_ANYWHERE void check(SquaredNorms true_rr) {
    rr = true_rr;
    if (iterations == 0) {
      // Beside the residual of such a guess, b is lost in rounding.
      const bool is_wild = !(squared_modulus(settings.tolerances.epsilon) * rr).within(bb);
      if (settings.first_guess && is_wild && !std::exchange(zeroing, true)) return;
      first_rr = rr.plain;
      test.limit_growth(settings.tolerances, larger(rr, bb));
    }
    phase = Phase::done;
    if (!rr.are_finite()) {
      status = Status::not_finite;
    } else if (rr.within(test.goal)) {
      status = Status::success;
    } else if (status != Status::success) {
      return;
    } else if (std::exchange(claimed, false) && !test.aims_again(rr)) {
      if (!rr.within(test.acceptable)) status = Status::stagnated;
    } else if (iterations >= settings.iteration_limit) {
      status = Status::not_converged;
    } else {
      phase = Phase::starting;
    }
  }

  /// `sums` has the squared norms of the new residual.
  STARLING_ANYWHERE void count_iteration(const Sums& sums) {
    rr = {sums.size, sums.scaled};
    ++iterations;
    restarted = false;
    claimed = rr.within(test.aim);
    if (!rr.are_finite()) return stop(Status::not_finite);
    if (test.has_diverged(rr)) return stop(Status::not_converged);
    if (claimed || iterations >= settings.iteration_limit) phase = Phase::checking;
  }
};

struct KrylovState : KrylovScalars {
  static constexpr Index remembered = 512;

  /// rᴴr after iteration i is at i % `remembered`.
  std::array<double, remembered> recent_rr;

  /// After `scalars` have been advanced by a stage with that role.
  STARLING_ANYWHERE void remember(Role role, const KrylovScalars& scalars) {
    if (role == Role::convergence) recent_rr[scalars.iterations % remembered] = scalars.rr.plain;
  }
};

}  // namespace starling::codelets
