// A dense solve to double precision, from factors in single precision.
#pragma once

#include <starling/options.hpp>
#include <starling/report.hpp>
#include <starling/view.hpp>

namespace starling {

template <class T>
concept DoubleScalar = Scalar<T> && sizeof(Real<T>) == sizeof(double);

/// Why A was factored in double precision after all. Later releases may add values.
enum class Fallback : std::int64_t {
  none,
  no_gain,       ///< A is too small for this machine, or B too wide, for refinement to be faster.
  out_of_range,  ///< A or B holds a NaN or an infinity.
  zero_pivot,    ///< A is singular in single precision.
  stalled,       ///< The factors in single precision gave no solution that can be trusted.
};

STARLING_API const char* to_string(Fallback fallback) noexcept;

struct MixedResult {
  /// `success` means a backward error under 1e-13, and `stagnated` that X misses it. Otherwise
  /// `singular`, for a zero pivot or no solution, or `not_finite`. X is then untouched, unless it
  /// overflowed.
  Status status = Status::success;
  Fallback fallback = Fallback::none;
  /// Corrections with the factors of either precision, those within GMRES included.
  Index iterations = 0;
  Index gmres_iterations = 0;
  /// ‖b − Ax‖∞ / (‖A‖∞‖x‖∞ + ‖b‖∞) of the worst column.
  double backward_error = 0;
  Report report;
};

/// Solves A·X = B, and leaves A unchanged. X may be B itself, and must not overlap A. A given
/// `options.tile` is the width of a block column, and rules out `Fallback::no_gain`.
template <DoubleScalar T>
[[nodiscard]] STARLING_API MixedResult solve_mixed(std::type_identity_t<View<const T>> a,
                                                   std::type_identity_t<View<const T>> b, View<T> x,
                                                   const Options& options = {});

}  // namespace starling
