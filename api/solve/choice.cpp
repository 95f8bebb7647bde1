// Which method takes a system, and why.
#include <fmt/format.h>

#include <array>

#include <starling/tuning.hpp>

#include "api/solve/system.hpp"

namespace starling {
namespace api {
namespace {

// LU of this order is 43 Gflop, about a second on a laptop, and it needs no luck to converge.
constexpr Index largest_quick_lu = 4000;

template <Scalar T>
constexpr const char* symmetric = is_complex<T> ? "Hermitian" : "symmetric";

template <Scalar T>
std::string describe(const Asymmetry& at) {
  const std::string entries =
      at.row == at.column
          ? fmt::format("entry ({0}, {0}) differs from its conjugate", at.row + 1)
          : fmt::format("entries ({0}, {1}) and ({1}, {0}) differ", at.row + 1, at.column + 1);
  return fmt::format("not {}: {} by {:.1e} of their size", symmetric<T>, entries, at.size);
}

template <Scalar T, class Test>
std::optional<Index> find_in(const std::vector<T>& diagonal, Test test) {
  const auto found = std::find_if(diagonal.begin(), diagonal.end(), test);
  return found != diagonal.end() ? std::optional(found - diagonal.begin()) : std::nullopt;
}

[[noreturn]] void refuse_zero_diagonal(Preconditioner preconditioner, Index row) {
  throw ArgumentError(
      fmt::format("solve: {} divides by the diagonal, which is zero in row {}; use LU, or BiCGSTAB "
                  "without a preconditioner",
                  preconditioner == Preconditioner::jacobi ? "Jacobi" : "Chebyshev", row + 1));
}

std::string in_gibibytes(double bytes) { return fmt::format("{:.1f} GiB", bytes / (1 << 30)); }

/// With A itself, if that is dense and on the host, and with the vectors of the refinement.
template <Scalar T>
double bytes_for_factors(const System<T>& system) {
  const bool is_here = system.dense() && system.dense()->values.kind != MemoryKind::device;
  return (is_here ? 2 : 1) * bytes_of(shape<T>(system.n(), system.n())) +
         6 * bytes_of(shape<Double<T>>(system.n(), system.b.columns));
}

template <Scalar T>
double memory_of(const System<T>& system) {
  return real_of(system.call.engine()->info().memory_bytes);
}

template <Scalar T>
bool has_room_for_lu(const System<T>& system) {
  return bytes_for_factors(system) <= memory_of(system);
}

template <Scalar T>
Choice choose_for_large_and_sparse(System<T>& system) {
  const std::optional<Preconditioner> wish = system.options.preconditioner;
  const Preconditioner preconditioner = wish.value_or(Preconditioner::jacobi);
  HostMatrix<T>& a = system.on_host();
  const std::vector<T> diagonal = a.diagonal();
  if (const auto row = find_in(diagonal, [](T entry) { return entry == T{0}; })) {
    // Such a matrix is singular, which LU reports at once, and an iteration may not notice.
    for (const Sizes& sizes : {a.row_sizes({}), a.column_sizes({})}) {
      if (std::ranges::count(sizes.sums, 0) > 0) return {Method::lu, "a row or a column is empty"};
    }
    const std::string cause = fmt::format("the diagonal is zero in row {}", *row + 1);
    if (wish && preconditioner != Preconditioner::none) {
      if (!has_room_for_lu(system)) refuse_zero_diagonal(preconditioner, *row);
      return {Method::lu, cause + ", which rules out " + to_string(preconditioner)};
    }
    return {Method::bicgstab, "the matrix is large and sparse, and " + cause};
  }
  // Assembly leaves mirror images a few roundings apart, which does CG no harm.
  if (const Asymmetry worst = a.asymmetry(); worst.size > default_tolerance<T>) {
    return {Method::bicgstab, "the matrix is large, sparse and " + describe<T>(worst),
            preconditioner};
  }
  if (const auto row = find_in(diagonal, [](T entry) { return !(std::real(entry) > 0); })) {
    return {
        Method::bicgstab,
        fmt::format("the matrix is large and sparse, and the diagonal is not positive in row {}",
                    *row + 1),
        preconditioner};
  }
  return {Method::cg,
          fmt::format("the matrix is large, sparse and {}, with a positive diagonal", symmetric<T>),
          preconditioner};
}

}  // namespace

template <Scalar T>
Choice choose_method(System<T>& system) {
  const SolveOptions& options = system.options;
  if (is_iteration(options.method)) {
    if (options.method == Method::cg) require_symmetry(system, Method::cg);
    const auto row = find_in(system.on_host().diagonal(), [](T entry) { return entry == T{0}; });
    const Preconditioner preconditioner = options.preconditioner.value_or(Preconditioner::jacobi);
    if (row && preconditioner != Preconditioner::none) refuse_zero_diagonal(preconditioner, *row);
    return {options.method, "as asked", preconditioner};
  }
  if (options.method != Method::automatic) return {options.method, "as asked"};
  if (options.mode != Mode::automatic) return {Method::lu, "a mode of LU is given"};
  if (system.dense()) return {Method::lu, "the matrix is dense"};
  if (system.n() <= largest_quick_lu) return {Method::lu, "the matrix is small"};
  return choose_for_large_and_sparse(system);
}

template <Scalar T>
std::optional<Choice> choose_fallback(const System<T>& system, SolveResult& attempt) {
  // LU meets the same rounding. It only helps where the rows' sizes were what held the iteration
  // up.
  const bool lacks_digits =
      !DoubleScalar<T> && attempt.scaled_residual > std::sqrt(default_tolerance<T>);
  if (attempt.status == Status::stagnated && (system.has_tolerance() || lacks_digits)) return {};
  if (attempt.status == Status::inaccurate && !DoubleScalar<T>) return {};

  const std::string reason =
      fmt::format("{} failed: {}", title_of(attempt.method), attempt.failure);
  if (has_room_for_lu(system)) return Choice{Method::lu, reason};
  if (attempt.method == Method::cg && (attempt.status == Status::not_positive_definite ||
                                       attempt.status == Status::not_symmetric)) {
    return Choice{Method::bicgstab, reason, attempt.preconditioner};
  }
  attempt.failure += "; LU would need " + in_gibibytes(bytes_for_factors(system));
  return {};
}

template <Scalar T>
double seconds_allowed(const System<T>& system) {
  if (system.options.method != Method::automatic || !has_room_for_lu(system)) return HUGE_VAL;
  constexpr double least = 1;               // So that a passing delay does not change the method.
  constexpr double bytes_per_second = 2e9;  // For one thread to make the dense copy.
  const Index n = system.n();
  return std::max(least, expected_seconds<T>(Routine::lu, n, n) +
                             expected_seconds<T>(Routine::lu_solve, n, system.b.columns) +
                             bytes_of(shape<T>(n, n)) / bytes_per_second);
}

// The solution is checked against A as it is, so this only has to rule out a hopeless attempt.
template <Scalar T>
void require_symmetry(System<T>& system, Method method) {
  const Asymmetry worst = system.on_host().asymmetry();
  if (worst.size <= std::sqrt(default_tolerance<T>)) return;
  throw ArgumentError(
      fmt::format("solve: {} does not apply, because the matrix is {}; use BiCGSTAB or LU",
                  title_of(method), describe<T>(worst)));
}

template <Scalar T>
void require_room(const System<T>& system, Method method) {
  if (has_room_for_lu(system)) return;
  throw ArgumentError(fmt::format(
      "solve: dense {0} of {1} x {1} needs {2}; memory holds {3}", title_of(method), system.n(),
      in_gibibytes(bytes_for_factors(system)), in_gibibytes(memory_of(system))));
}

STARLING_INSTANTIATE_FUNCTION(choose_method)
STARLING_INSTANTIATE_FUNCTION(choose_fallback)
STARLING_INSTANTIATE_FUNCTION(seconds_allowed)
STARLING_INSTANTIATE_FUNCTION(require_symmetry)
STARLING_INSTANTIATE_FUNCTION(require_room)

}  // namespace api

const char* to_string(Method method) noexcept {
  return static_cast<std::size_t>(method) < api::methods.size() ? api::method_facts(method).name
                                                                : "unknown";
}

bool is_iteration(Method method) noexcept {
  return static_cast<std::size_t>(method) < api::methods.size() &&
         api::method_facts(method).is_iteration;
}

const char* to_string(Preconditioner preconditioner) noexcept {
  constexpr std::array names{"none", "jacobi", "chebyshev"};
  const auto at = static_cast<std::size_t>(preconditioner);
  return at < names.size() ? names[at] : "unknown";
}

}  // namespace starling
