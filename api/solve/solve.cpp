// The public calls of the checked solver: their checks, and B's and X's way to and from the host.
#include <fmt/format.h>

#include <array>

#include <starling/elementwise.hpp>

#include "api/dense/lu_checks.hpp"
#include "api/solve/system.hpp"
#include "api/sparse/csr.hpp"
#include "api/sparse/krylov_options.hpp"

namespace starling {
namespace api {
namespace {

/// Settles the placement that a mode implies.
template <Scalar T>
SolveOptions checked_solve_options(const SolveOptions& given, Index n, bool has_ranks) {
  SolveOptions options = understood("solve", given);
  const Name method{"solve", "options.method"};
  check_enum(method, options.method, static_cast<Method>(methods.size() - 1));
  check_enum({"solve", "options.mode"}, options.mode, Mode::cpu);
  check_enum({"solve", "options.preconditioner"},
             options.preconditioner.value_or(Preconditioner::none), Preconditioner::amg);
  if (options.near_null_space.index() != 0 && !options.preconditioner)
    options.preconditioner = Preconditioner::amg;
  checked_near_null_space<T>("solve", options.near_null_space,
                             options.preconditioner.value_or(Preconditioner::none), n);
  if (has_ranks && options.preconditioner == Preconditioner::amg)
    Name{"solve", "options.preconditioner"}.refuse("is amg, which runs on one rank only");
  check_tolerances("solve", options);
  if (options.restart < 0) Name{"solve", "options.restart"}.refuse("is negative");
  const auto refuse_method = [&](std::string_view why) {
    method.refuse(fmt::format("is {}, which {}", to_string(options.method), why));
  };
  if (options.method == Method::mixed && !DoubleScalar<T>) {
    refuse_method("gives double precision, and the matrix is in single");
  }
  if (has_ranks && !method_facts(options.method).runs_on_ranks) {
    refuse_method("runs on one rank only; use LU");
  }
  if (options.mode == Mode::automatic) return options;
  if (options.method > Method::lu_without_pivoting) refuse_method("takes no options.mode");
  options.placement =
      checked_lu_options({.placement = options.placement, .mode = options.mode}).placement;
  return options;
}

template <class T>
View<T> sized(Columns<T> columns, Index n) {
  return columns.has_size ? columns.view : view(columns.view.data, n, 1);
}

template <Scalar T>
void check_matrix(std::string_view call, const View<const T>& a, View<T> x) {
  check_dense_system(call, a);
  check_apart({call, "x"}, x, "a", a);
}

template <Scalar T>
void check_matrix(std::string_view call, const CsrView<T>& a, View<T> /*x*/) {
  check_csr(call, a);
  check_square({call, "a"}, shape_of(a));
}

template <Scalar T, class A>
void check_system(std::string_view call, const A& a, View<const T> b, View<T> x) {
  check({call, "b"}, b);
  check({call, "x"}, x);
  check_matrix<T>(call, a, x);
  check_shape({call, "b"}, shape_of(b), {a.rows, b.columns});
  check_shape({call, "x"}, shape_of(x), shape_of(b));
}

/// From its checked arguments to its result. The solvers see B in host memory, and an X of their
/// own.
template <Scalar T>
class SolveCall {
 public:
  template <class A>
  SolveCall(std::string_view name, const A& a, View<const T> b, View<T> x,
            const SolveOptions& options)
      : call_(name, options),
        x_(x),
        own_x_(b.rows * b.columns, std::numeric_limits<Real<T>>::quiet_NaN()),
        a_(locate(name, a)),
        b_is_on_gpu_(call_.locate("b", b).kind == MemoryKind::device),
        system{call_, options, a_, b, view(own_x_, b.rows, b.columns), *ledger_} {
    if (!b_is_on_gpu_) return;
    own_b_.resize(own_x_.size());
    cross_bus(b, view(own_b_, b.rows, b.columns), false);
    system.b = view(own_b_, b.rows, b.columns);
  }

  Report finish(bool writes_x) {
    if (writes_x && x_is_on_gpu_) {
      cross_bus(system.x, x_, true);
    } else if (writes_x) {
      runtime::copy_on_host(runtime::as_bytes(system.x), runtime::as_bytes(x_));
    }
    ledger_->close();
    return Report(ledger_);
  }

 private:
  algorithms::DenseSource<T> locate(std::string_view /*name*/, const View<const T>& a) {
    return {a, call_.locate("a", a)};
  }
  algorithms::CsrSource<T> locate(std::string_view name, const CsrView<T>& a) {
    return locate_csr(call_, a, {name, "x"}, x_);
  }

  void cross_bus(View<const T> from, View<T> to, bool to_gpu) {
    // Up to this size, waking the workers takes longer than the driver's own copy.
    constexpr Index few_bytes = Index{1} << 20;
    const Index bytes = from.rows * Index{sizeof(T)};
    if (from.columns == 1 && bytes <= few_bytes && call_.planner().may_drive_gpu_directly()) {
      call_.engine()->copy_with_gpu(from.data, to.data, bytes);
      return ledger_->add_transfer(to_gpu, bytes);
    }
    ledger_->add_call(starling::copy<T>(
        from, to, {.placement = system.options.placement, .stream = system.options.stream}));
  }

  Call call_;
  View<T> x_;
  std::vector<T> own_b_;
  std::vector<T> own_x_;
  decltype(System<T>::a) a_;
  bool b_is_on_gpu_;
  bool x_is_on_gpu_ = call_.locate("x", x_).kind == MemoryKind::device;
  std::shared_ptr<runtime::Ledger> ledger_ = call_.ledger();  // Once all arrays are located.

 public:
  System<T> system;
};

template <Scalar T>
SolveResult attempt_by(System<T>& system, const Choice& choice) {
  if (is_iteration(choice.method)) return solve_by_iteration(system, choice);
  if (!system.report({choice.method})) return failed(Status::cancelled, "the solve was cancelled");
  return solve_directly(system, choice.method);
}

/// Nothing if the method was only the solver's way to save time, and has run out of memory.
template <Scalar T>
std::optional<SolveResult> attempt_if_memory_lasts(System<T>& system, const Choice& choice) {
  const bool is_optional =
      system.options.method == Method::automatic &&
      (choice.method == Method::sparse_direct ||
       (choice.preconditioner == Preconditioner::amg && !system.options.preconditioner));
  try {
    return attempt_by(system, choice);
  } catch (const std::bad_alloc&) {
    if (!is_optional) throw;
  } catch (const codelets::LacksMemory&) {
    if (!is_optional) throw;
  } catch (const ArgumentError&) {  // Refused beforehand, for the memory that it would take.
    if (!is_optional) throw;
  }
  system.factorization.reset();
  system.only_iterates = true;
  return {};
}

template <Scalar T>
SolveResult solve_with_fallbacks(System<T>& system) {
  for (Choice choice = choose_method(system);;) {
    std::optional<SolveResult> attempt = attempt_if_memory_lasts(system, choice);
    if (!attempt) {
      choice = choose_method(system);
      continue;
    }
    SolveResult result = std::move(*attempt);
    result.method = choice.method;
    result.reason = choice.reason;
    result.preconditioner = choice.preconditioner;
    const bool may_go_on = system.options.method == Method::automatic &&
                           is_iteration(choice.method) && result.status != Status::success &&
                           result.status != Status::cancelled;
    const std::optional<Choice> next = may_go_on ? choose_fallback(system, result) : std::nullopt;
    if (!next) return result;
    choice = *next;
  }
}

/// On rank 0, if there is a cluster.
template <Scalar T, class A>
SolveResult solve_checked(const A& a, Columns<const T> given_b, Columns<T> given_x,
                          const SolveOptions& given, const Cluster* cluster = nullptr,
                          bool is_transposed = false) {
  const SolveOptions options = checked_solve_options<T>(given, a.rows, cluster != nullptr);
  const View<const T> b = sized(given_b, a.rows);
  const View<T> x = sized(given_x, a.rows);
  check_system<T>("solve", a, b, x);
  if (shape_of(b).empty()) {
    return {.method = options.method == Method::automatic ? Method::lu : options.method,
            .reason = "there is nothing to solve",
            .relative_residual = 0,
            .absolute_residual = 0,
            .scaled_residual = 0,
            .backward_error = 0};
  }
  SolveCall<T> call("solve", a, b, x, options);
  if (is_transposed) std::get<0>(call.system.a).is_transposed = true;
  std::optional<Ranks<T>> ranks;
  if (cluster != nullptr) call.system.ranks = &ranks.emplace(*cluster, call.system.ledger);
  SolveResult result = solve_with_fallbacks(call.system);
  result.report = call.finish(result.status == Status::success);
  return result;
}

template <Scalar T, class A>
SolveResult solve_on_ranks(const Cluster& cluster, const A& a, Columns<const T> b, Columns<T> x,
                           const SolveOptions& options) {
  SolveResult result;
  cluster.together([&] {
    const auto ledger = std::make_shared<runtime::Ledger>(now());
    Ranks<T> ranks(cluster, *ledger);
    if (cluster.rank() == 0)
      return ranks.dismiss(result = solve_checked<T>(a, b, x, options, &cluster));
    result = ranks.serve();
    ledger->close();
    result.report = Report(ledger);
  });
  return result;
}

}  // namespace
}  // namespace api

#define DEFINE(Matrix)                                                                            \
  template <Scalar T>                                                                             \
  SolveResult solve(const Matrix& a, std::type_identity_t<Columns<const T>> b,                    \
                    std::type_identity_t<Columns<T>> x, const SolveOptions& options) {            \
    return api::solve_checked<T>(a, b, x, options);                                               \
  }                                                                                               \
  template <Scalar T>                                                                             \
  SolveResult solve(const Cluster& cluster, const Matrix& a,                                      \
                    std::type_identity_t<Columns<const T>> b, std::type_identity_t<Columns<T>> x, \
                    const SolveOptions& options) {                                                \
    return api::solve_on_ranks<T>(cluster, a, b, x, options);                                     \
  }
DEFINE(View<const T>)
DEFINE(CsrView<T>)
#undef DEFINE

template <Scalar T>
SolveResult solve(const RowMajorView<const T>& a, std::type_identity_t<Columns<const T>> b,
                  std::type_identity_t<Columns<T>> x, const SolveOptions& options) {
  const SolveOptions settings = api::understood("solve", options);
  const View<const T> stored = a.transpose;
  api::check_square({"solve", "a"}, {stored.columns, stored.rows});
  if (!is_iteration(settings.method))
    return api::solve_checked<T>(stored, b, x, settings, nullptr, true);
  api::check_system<T>("solve", stored, api::sized(b, stored.rows), api::sized(x, stored.rows));
  std::vector<T> by_columns(stored.rows * stored.rows);
  const View<T> turned = view(by_columns, stored.rows, stored.rows);
  copy<T>(transposed(stored), turned, {.stream = settings.stream});
  return solve(turned, b, x, settings);
}

const char* to_string(Fallback fallback) noexcept {
  constexpr std::array names{"none", "no_gain", "out_of_range", "zero_pivot", "stalled"};
  const auto at = static_cast<std::size_t>(fallback);
  return at < names.size() ? names[at] : "unknown";
}

template <DoubleScalar T>
MixedResult solve_mixed(std::type_identity_t<View<const T>> a,
                        std::type_identity_t<View<const T>> b, View<T> x, const Options& options) {
  constexpr std::string_view name = "solve_mixed";
  const Options given = api::understood(name, options);
  api::check_system<T>(name, a, b, x);
  if (api::shape_of(b).empty()) return {};
  const SolveOptions settings{.tile = given.tile,
                              .placement = given.placement,
                              .stream = given.stream,
                              .arithmetic = given.arithmetic};
  api::SolveCall<T> call(name, a, b, x, settings);
  const SolveResult found = api::solve_directly(
      call.system, Method::mixed, {.estimates_condition = false, .solves_singular = false});
  constexpr double promised = 1e-13;
  const bool misses = found.status == Status::inaccurate ||
                      (found.status == Status::success && found.backward_error >= promised);
  const Status status = misses ? Status::stagnated : found.status;
  return {.status = status,
          .fallback = found.fallback,
          .iterations = found.iterations,
          .gmres_iterations = call.system.gmres_corrections,
          .backward_error = found.backward_error,
          .report =
              call.finish(status != Status::singular && found.fallback != Fallback::out_of_range)};
}

#define FOR_MATRIX(T, Matrix)                                                                      \
  template SolveResult solve<T>(const Matrix&, Columns<const T>, Columns<T>, const SolveOptions&); \
  template SolveResult solve<T>(const Cluster&, const Matrix&, Columns<const T>, Columns<T>,       \
                                const SolveOptions&);
#define INSTANTIATE(T)                                                                      \
  FOR_MATRIX(T, View<const T>)                                                              \
  FOR_MATRIX(T, CsrView<T>)                                                                 \
  template SolveResult solve<T>(const RowMajorView<const T>&, Columns<const T>, Columns<T>, \
                                const SolveOptions&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)
#undef FOR_MATRIX
#define MIXED(T) \
  template MixedResult solve_mixed<T>(View<const T>, View<const T>, View<T>, const Options&);
STARLING_FOR_EACH_DOUBLE(MIXED)

}  // namespace starling
