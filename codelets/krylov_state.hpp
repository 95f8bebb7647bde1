// The scalars of the Krylov solvers, and every decision that they lead to. They live in a tile, so
// a GPU never waits for the host.
#pragma once

#include "codelets/partial_sums.hpp"
#include "codelets/stopping_test.hpp"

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

/// What a step's sums are. r̂ is BiCGSTAB's shadow residual, and z = M⁻¹r. Where `size` is rᴴr,
/// `scaled` is the same in the scaled norm.
enum class Stage {
  none,
  largest_entry,         ///< See `LargestEntry`
  right_side,            ///< See `RightSide`
  true_residual,         ///< size = rᴴr
  change,                ///< See `Change`
  power_start,           ///< size = vᴴ|D|v
  power,                 ///< The same, one step of the power method later
  cg_start,              ///< dot = rᴴz
  cg_curvature,          ///< dot = pᴴAp
  cg_residual,           ///< size = rᴴr
  cg_turn,               ///< dot = rᴴz
  cg_residual_and_turn,  ///< Both
  symmetry_probe,        ///< dot = rᴴAp, size = Σ|rᵢ||(Ap)ᵢ|
  symmetry_verdict,      ///< The same with r and p exchanged
  bicgstab_start,        ///< size = rᴴr
  bicgstab_projection,   ///< dot = r̂ᴴv, size = Σ|r̂ᵢ||vᵢ|
  bicgstab_stabilizer,   ///< dot = tᴴs, size = tᴴt, with t times `product_scale`
  bicgstab_residual,     ///< dot = r̂ᴴr, size = rᴴr
};

constexpr Reduction reduction_for(Stage stage) {
  return stage == Stage::largest_entry || stage == Stage::change ? Reduction::maximum
                                                                 : Reduction::sum;
}

/// Each iteration has one such stage.
constexpr bool tests_convergence(Stage stage) {
  return stage == Stage::cg_residual || stage == Stage::cg_residual_and_turn ||
         stage == Stage::bicgstab_residual;
}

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
  Index near_since = 0;  ///< The first iteration that came within two digits of the goal.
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
  StoppingTest test;
  double rr_at_start = 0;  ///< In the scaled norm.

  Wide rho{};
  Wide alpha{};
  Wide beta{};
  Wide omega{};
  double product_scale = 1;  ///< About 1 / ‖AM⁻¹‖.

  double largest_eigenvalue = 1;  ///< Of D⁻¹A, as far as the power method has come.
  double power_size = 0;
  Sums probe;  ///< Of the last stage that only keeps its sums.
};

struct KrylovState : KrylovScalars {
  static constexpr Index remembered = 512;

  /// rᴴr after iteration i is at i % `remembered`.
  std::array<double, remembered> recent_rr;
  double first_rr;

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

  /// In place of `advance`, for a step whose gate was shut.
  STARLING_ANYWHERE void pass_over(Stage stage) {
    if (stage == Stage::cg_curvature || stage == Stage::bicgstab_projection) stepping = false;
  }

  STARLING_ANYWHERE void advance(Stage stage, const Sums& sums) {
    switch (stage) {
      case Stage::none:
        return;
      case Stage::largest_entry:
        return choose_scales(sums);
      case Stage::right_side:
        return set_goal(sums);
      case Stage::true_residual:
        return check({sums.size, sums.scaled});
      case Stage::power:
        if (const double growth = std::sqrt(sums.size / power_size);
            growth > 0 && std::isfinite(growth)) {
          largest_eigenvalue *= growth;
        }
        [[fallthrough]];
      case Stage::power_start:
        power_size = sums.size;
        return;
      case Stage::cg_start:
        phase = Phase::iterating;
        return cg_turn(sums.dot.real);
      case Stage::cg_curvature:
        return cg_step(sums.dot.real);
      case Stage::cg_residual:
        return count_iteration(sums);
      case Stage::cg_residual_and_turn:
        count_iteration(sums);
        [[fallthrough]];
      case Stage::cg_turn:
        return cg_turn(sums.dot.real);
      case Stage::change:
      case Stage::symmetry_probe:
        probe = sums;
        return;
      case Stage::symmetry_verdict:
        return judge_symmetry(sums);
      case Stage::bicgstab_start:
        phase = Phase::iterating;
        restarted = true;
        rho = {rr_at_start = sums.scaled, 0};
        return;
      case Stage::bicgstab_projection:
        return bicgstab_step(sums);
      case Stage::bicgstab_stabilizer:
        return bicgstab_stabilize(sums);
      case Stage::bicgstab_residual:
        count_iteration(sums);
        return bicgstab_turn(sums.dot);
    }
  }

  /// Ends the solve with that status, unless the true residual turns out to pass.
  STARLING_ANYWHERE void stop(Status reason) {
    status = reason;
    phase = Phase::checking;
  }

 private:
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

  STARLING_ANYWHERE void count_iteration(const Sums& sums) {
    rr = {sums.size, sums.scaled};
    recent_rr[++iterations % remembered] = rr.plain;
    restarted = false;
    claimed = rr.within(test.aim);
    if (near_since == 0 && test.is_two_digits_away(rr)) near_since = iterations;
    if (!rr.are_finite()) return stop(Status::not_finite);
    if (test.has_diverged(rr)) return stop(Status::not_converged);
    if (claimed || iterations >= settings.iteration_limit) phase = Phase::checking;
  }

  STARLING_ANYWHERE void cg_step(double curvature) {
    alpha = {rho.real / curvature, 0};
    if (curvature <= 0) {
      stop(Status::not_positive_definite);
    } else if (!std::isfinite(curvature) || !is_finite(alpha)) {
      stop(Status::not_finite);
    }
    stepping = phase == Phase::iterating;
  }

  STARLING_ANYWHERE void cg_turn(double rz) {
    if (phase != Phase::iterating) return;
    if (!std::isfinite(rz)) return stop(Status::not_finite);
    if (rz <= 0) return stop(Status::not_positive_definite);
    beta = {rz / rho.real, 0};
    rho = {rz, 0};
  }

  // For a Hermitian A the two products are conjugates. A few wrong digits in its entries, as from
  // a file, do CG no harm.
  STARLING_ANYWHERE void judge_symmetry(const Sums& mirrored) {
    const double gap = magnitude(probe.dot - Wide{mirrored.dot.real, -mirrored.dot.imag});
    const double harmless = std::fmax(1e-6, 100 * settings.tolerances.epsilon);
    if (gap > harmless * (probe.size + mirrored.size)) {
      status = Status::not_symmetric;
      if (phase != Phase::done) phase = Phase::checking;
    }
  }

  // α·v must not dwarf r so much that nothing of r is left in their difference.
  STARLING_ANYWHERE void bicgstab_step(const Sums& sums) {
    alpha = quotient(rho, sums.dot);
    const double cosine = magnitude(rho) / std::sqrt(rr_at_start * rr.scaled);
    if (!is_finite(sums.dot)) {
      stop(Status::not_finite);
    } else if (magnitude(sums.dot) <= 4 * settings.tolerances.epsilon * cosine * sums.size ||
               !is_finite(alpha)) {
      stop(restarted ? Status::breakdown : Status::success);
    }
    stepping = phase == Phase::iterating;
    product_scale = 1 / inverse_power_of_two(magnitude(alpha));
  }

  // Where the half step has solved the system, t is 0.
  STARLING_ANYWHERE void bicgstab_stabilize(const Sums& sums) {
    omega = sums.size == 0 ? Wide{} : product_scale * quotient(sums.dot, Wide{sums.size, 0});
    if (is_finite(omega)) return;
    stop(Status::not_finite);
    stepping = false;
  }

  STARLING_ANYWHERE void bicgstab_turn(Wide new_rho) {
    if (phase != Phase::iterating) return;
    const double tiny = squared_modulus(settings.tolerances.epsilon);
    beta = quotient(new_rho, rho) * quotient(alpha, omega);
    rho = new_rho;
    const bool broke_down =
        !is_finite(beta) || magnitude(rho) <= tiny * std::sqrt(rr_at_start * rr.scaled);
    if (broke_down) phase = Phase::checking;
  }
};

}  // namespace starling::codelets
