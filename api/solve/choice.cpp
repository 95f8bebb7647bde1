// Which method takes a system, and why.
#include <fmt/format.h>

#include <array>

#include <starling/tuning.hpp>

#include "api/solve/system.hpp"
#include "api/sparse/multigrid.hpp"
#include "planning/krylov_problem.hpp"

namespace starling {
namespace api {
namespace {

// Dense LU of the first order takes milliseconds. Of the second it is 43 Gflop, about a second on a
// laptop however much the factors fill, and it needs no luck to converge.
constexpr Index largest_dense_lu = 1000;
constexpr Index largest_quick_lu = 4000;

// In seconds. An iteration that will end this soon is left alone, so that a passing delay does not
// change the method. A factorization that is this quick is better than a doubtful iteration.
constexpr double quick_seconds = 0.8;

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
      fmt::format("solve: the preconditioner {} divides by the diagonal, which is zero in row {}; "
                  "use LU, or the preconditioner none",
                  to_string(preconditioner), row + 1));
}

/// With A itself, if that is dense and on the host, and with the vectors of the refinement.
template <Scalar T>
double bytes_for_factors(const System<T>& system) {
  const bool is_here = system.dense() && system.dense()->values.kind != MemoryKind::device;
  return (is_here ? 2 : 1) * bytes_of(shape<T>(system.n(), system.n())) +
         system.bytes_for_vectors();
}

template <Scalar T>
bool has_room_for_lu(const System<T>& system) {
  return bytes_for_factors(system) <= system.memory();
}

struct Factoring {
  Method method;
  double seconds;
};

/// The quickest LU of a sparse matrix that memory holds. Nothing if there is none, or if finding
/// out would take over `seconds`.
template <Scalar T>
std::optional<Factoring> best_factoring(System<T>& system, double seconds = HUGE_VAL) {
  if (system.only_iterates) return {};
  SparseFactorization<T>& lu = system.sparse_lu();
  if (!lu.analyse(seconds)) return {};
  std::optional<Factoring> best;
  if (lu.fits()) best = {Method::sparse_direct, lu.seconds_for(system.b.columns)};
  // Factors that fill this far are little smaller than dense ones, which all workers can make.
  const Index n = system.n();
  if (lu.size().entries < real_of(n) * real_of(n) / 8 || !has_room_for_lu(system)) return best;
  constexpr double bytes_per_second = 2e9;  // For one thread to make the dense copy.
  const double dense = expected_seconds<T>(Routine::lu, n, n) +
                       expected_seconds<T>(Routine::lu_solve, n, system.b.columns) +
                       bytes_of(shape<T>(n, n)) / bytes_per_second;
  return !best || dense < best->seconds ? Factoring{Method::lu, dense} : best;
}

/// With the solve for the error. Infinite if the solver may not turn to it.
template <Scalar T>
double seconds_for_multigrid(System<T>& system) {
  if (system.has_tried_multigrid || system.only_iterates || system.options.preconditioner ||
      system.ranks != nullptr || system.dense() != nullptr)
    return HUGE_VAL;
  const Planner planner = system.call.planner();
  const MatrixFacts a = facts_of(std::get<1>(system.a));
  const SparsePlan plan = plan_sparse(
      planner,
      krylov_problem<T>(algorithms::cg_method, a, {.preconditioner = Preconditioner::amg}));
  if (plan.fused && plan.layout.gpu_rows > 0)
    return plan.estimate.seconds * (1 + real_of(system.b.columns));

  const Index cores = planner.cores();
  const Index entries = a.entries;
  if (cores == 0 || bytes_for_multigrid<T>(entries) > system.call.host_room() / 2) return HUGE_VAL;
  // For each entry, as measured on meshes. Memory bounds the cycles beyond a few cores.
  constexpr double set_up = 0.25e-6;
  constexpr double cycles = 0.5e-6;
  return real_of(entries) *
         (set_up + cycles * real_of(system.b.columns) / real_of(std::min<Index>(cores, 8)));
}

/// In place of an iteration that may well fail.
template <Scalar T>
Choice factoring_if_quick(System<T>& system, const Choice& iteration) {
  const std::optional<Choice> direct = factoring_within(system, 0);
  return direct ? Choice{direct->method, iteration.reason} : iteration;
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
      const std::optional<Factoring> best = best_factoring(system);
      if (!best) refuse_zero_diagonal(preconditioner, *row);
      return {best->method, cause + ", which rules out " + to_string(preconditioner)};
    }
    return factoring_if_quick(system,
                              {Method::bicgstab, "the matrix is large and sparse, and " + cause});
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
    if (needs_hermitian(options.method)) require_symmetry(system, options.method);
    const auto row = find_in(system.on_host().diagonal(), [](T entry) { return entry == T{0}; });
    const bool suits_saddle_points =
        options.method == Method::minres || options.method == Method::gmres;
    const Preconditioner preconditioner = options.preconditioner.value_or(
        row && suits_saddle_points ? Preconditioner::none : Preconditioner::jacobi);
    if (row && preconditioner != Preconditioner::none) refuse_zero_diagonal(preconditioner, *row);
    return {options.method, "as asked", preconditioner};
  }
  if (options.method != Method::automatic) return {options.method, "as asked"};
  if (options.mode != Mode::automatic) return {Method::lu, "a mode of LU is given"};
  if (system.dense()) return {Method::lu, "the matrix is dense"};
  if (system.n() > largest_quick_lu) return choose_for_large_and_sparse(system);
  const auto best = system.n() > largest_dense_lu ? best_factoring(system) : std::nullopt;
  return {best ? best->method : Method::lu, "the matrix is small"};
}

template <Scalar T>
std::optional<Choice> choose_fallback(System<T>& system, SolveResult& attempt) {
  if (std::optional<Choice> next = std::exchange(system.quicker, {})) {
    system.has_tried_multigrid |= next->preconditioner == Preconditioner::amg;
    next->reason = attempt.failure;
    return next;
  }
  // LU meets the same rounding. It only helps where the rows' sizes were what held the iteration
  // up.
  const bool lacks_digits =
      !DoubleScalar<T> && attempt.scaled_residual > std::sqrt(default_tolerance<T>);
  if (attempt.status == Status::stagnated && (system.has_tolerance() || lacks_digits)) return {};
  if (attempt.status == Status::inaccurate && !DoubleScalar<T>) return {};

  const std::string reason =
      fmt::format("{} failed: {}", title_of(attempt.method), attempt.failure);
  // Multigrid was only expected to be quicker, and Jacobi may yet get there.
  if (attempt.preconditioner == Preconditioner::amg && !system.options.preconditioner)
    return factoring_if_quick(system, {Method::cg, reason, Preconditioner::jacobi});
  if (attempt.method == Method::cg && (attempt.status == Status::not_positive_definite ||
                                       attempt.status == Status::not_symmetric)) {
    return factoring_if_quick(system, {Method::bicgstab, reason, attempt.preconditioner});
  }
  if (const auto best = best_factoring(system)) return Choice{best->method, reason};
  attempt.failure += system.only_iterates
                         ? "; memory does not hold another method"
                         : "; sparse LU would need " + size_text(system.sparse_lu().bytes());
  return {};
}

template <Scalar T>
std::optional<Choice> choose_quicker(System<T>& system, Method iteration, double seconds,
                                     double seconds_left) {
  if (seconds_left < quick_seconds) return {};
  // Multigrid's time is far less certain than a factorization's.
  const double by_multigrid =
      iteration == Method::cg ? 2 * seconds_for_multigrid(system) : HUGE_VAL;
  const double to_analyse = by_multigrid < seconds_left ? std::max(seconds, by_multigrid / 2) / 3
                                                        : std::min(seconds, seconds_left) / 3;
  const std::optional<Factoring> best = best_factoring(system, to_analyse);
  if (best && best->seconds < std::min(seconds_left, by_multigrid))
    return Choice{best->method, title_of(best->method)};
  if (by_multigrid < seconds_left) return Choice{Method::cg, "multigrid", Preconditioner::amg};
  return {};
}

template <Scalar T>
std::optional<Choice> factoring_within(System<T>& system, double seconds) {
  const double most = std::max(seconds, quick_seconds);
  const std::optional<Factoring> best = best_factoring(system, most / 4);
  if (!best || best->seconds >= most) return {};
  return Choice{best->method, title_of(best->method)};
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
void require_room(System<T>& system, Method method) {
  if (method == Method::sparse_direct) {
    SparseFactorization<T>& lu = system.sparse_lu();
    if (lu.analyse() && lu.fits()) return;
    throw ArgumentError(
        fmt::format("solve: sparse LU of {0} x {0} needs {1}, and memory has {2} for it",
                    system.n(), size_text(lu.bytes()), size_text(lu.room())));
  }
  if (has_room_for_lu(system)) return;
  throw ArgumentError(
      fmt::format("solve: dense {0} of {1} x {1} needs {2}; memory holds {3}", title_of(method),
                  system.n(), size_text(bytes_for_factors(system)), size_text(system.memory())));
}

STARLING_INSTANTIATE_FUNCTION(choose_method)
STARLING_INSTANTIATE_FUNCTION(choose_fallback)
STARLING_INSTANTIATE_FUNCTION(choose_quicker)
STARLING_INSTANTIATE_FUNCTION(factoring_within)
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
  constexpr std::array names{"none", "jacobi", "chebyshev", "amg"};
  const auto at = static_cast<std::size_t>(preconditioner);
  return at < names.size() ? names[at] : "unknown";
}

}  // namespace starling
