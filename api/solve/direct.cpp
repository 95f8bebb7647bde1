// An attempt at A·X = B by a factorization: it equilibrates, factors a copy, refines and judges.
#include <fmt/format.h>

#include "algorithms/dense/refinement.hpp"
#include "api/dense/diagonal.hpp"
#include "api/dense/lu_checks.hpp"
#include "api/solve/conditioning.hpp"
#include "api/solve/equilibrated_system.hpp"
#include "api/solve/factors_of_copy.hpp"
#include "api/solve/system.hpp"
#include "api/solve/tiled_system_matrix.hpp"
#include "api/solve/weak_coupling.hpp"
#include "planning/direct_plan.hpp"

namespace starling::api {
namespace {

template <Scalar T>
bool is_finite_view(View<const T> v) {
  for (Index j = 0; j < v.columns; ++j) {
    if (!std::isfinite(algorithms::largest_of<T>(std::span(&v(0, j), v.rows)))) return false;
  }
  return true;
}

/// What can be said of A from the sizes of its rows or its columns.
std::optional<SolveResult> fault_in(const Sizes& sizes, const char* line) {
  for (std::size_t i = 0; i < sizes.sums.size(); ++i) {
    if (std::isinf(sizes.largest[i]) || std::isnan(sizes.sums[i])) {
      return failed(Status::not_finite,
                    fmt::format("the matrix has a NaN or an infinity in {} {}", line, i + 1));
    }
  }
  const auto empty = std::ranges::find(sizes.largest, 0);
  if (empty == sizes.largest.end()) return std::nullopt;
  return failed(Status::singular,
                fmt::format("the matrix is singular: {} {} is empty", line,
                            empty - sizes.largest.begin() + 1),
                {.reciprocal_condition = 0});
}

/// Partial pivoting lets entries grow only where it keeps making the same choice among equals.
Scaling with_ties_broken(Scaling scaling) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a system always gets one answer
  for (double& scale : scaling.rows) scale = std::ldexp(scale, -static_cast<int>(random() % 3));
  return {scaling.rows, scaling.columns};
}

template <Scalar T>
class DirectSolve {
 public:
  DirectSolve(System<T>& system, Method method, DirectChecks checks)
      : system_(system), method_(method), checks_(checks) {}

  SolveResult run() {
    if (system_.dense()) start();
    rows_ = a().row_sizes({});
    std::optional<SolveResult> fault = fault_in(rows_, "row");
    if (!fault && !system_.dense()) fault = fault_in(a().column_sizes({}), "column");
    if (!fault && !is_finite_view(system_.b)) {
      fault = failed(Status::not_finite, "the right-hand side has a NaN or an infinity");
    }
    if (!fault && !system_.dense()) start();
    SolveResult result = fault ? *fault : factor_and_solve();
    if (fault && method_ == Method::mixed) {
      result.fallback =
          result.status == Status::singular ? Fallback::zero_pivot : Fallback::out_of_range;
    }
    result.iterations = corrections_;
    if (graph_) system_.ledger.add_call(Call::submitted(*graph_));
    return result;
  }

 private:
  using Wide = Double<T>;
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

  /// One factorization, and the solution that came of it.
  struct Attempt {
    SolveResult result;
    bool is_stable = false;
    /// The factors tell A from a singular matrix, so a small residual means a small error.
    bool resolves_a = false;
    std::vector<T> x;
  };

  void start() {
    require_room(system_, method_);
    if (method_ == Method::sparse_direct) return;
    const SolveOptions& options = system_.options;
    lu_options_ = checked_lu_options(
        {.tile = options.tile,
         .placement = options.placement,
         .mode = options.mode,
         .pivoting = method_ == Method::lu_without_pivoting ? Pivoting::none : Pivoting::partial,
         .arithmetic = options.arithmetic});
    const MemoryKind memory = system_.dense() ? system_.dense()->values.kind : MemoryKind::pageable;
    is_small_ = method_ == Method::lu && system_.dense() && memory != MemoryKind::device &&
                std::max(n_, system_.b.columns) <= SmallLuOfCopy<T>::largest && options.tile == 0 &&
                options.mode != Mode::hybrid && system_.ranks == nullptr && planner_.cores() > 0 &&
                !system_.call.engine()->recorder().has_listeners();  // A trace shows only tasks.
    if (is_small_) return;
    plan_ = system_.ranks != nullptr
                ? DirectPlan{.width = Ranks<T>::copy_width, .reads_a_on_gpu = planner_.cores() == 0}
                : plan_direct<T>(planner_, method_,
                                 {n_, n_, memory, false, options.tile, lu_options_.pivoting,
                                  options.mode == Mode::hybrid},
                                 system_.b.columns);
    graph_.reset(new runtime::Graph(system_.call.graph(plan_.policy)));
    if (!system_.dense()) return;
    tiles_.emplace(*graph_, planner_, *system_.dense(), plan_.width, plan_.reads_a_on_gpu);
  }

  SystemMatrix<T>& a() {
    if (tiles_) return *tiles_;
    return system_.on_host();
  }

  SolveResult factor_and_solve() {
    if (method_ == Method::cholesky) {
      std::vector<double> sizes;
      for (const T entry : diagonal()) sizes.push_back(std::abs(std::real(entry)));
      CholeskyOfCopy<T> factors(*graph_, n_, plan_.cholesky);
      return deliver(attempt(factors, algorithms::symmetric_scaling(sizes)));
    }
    const std::vector<Scaling> scalings = algorithms::equilibrate(a(), rows_);
    is_badly_scaled_ = scalings.size() > 1;
    Fallback fallback = Fallback::none;
    if constexpr (DoubleScalar<T>) {
      if (method_ == Method::mixed) {
        fallback = Fallback::no_gain;
        if (plan_.single_may_gain) {
          LuOfCopy<T, Single<T>> factors(*graph_, planner_, n_, plan_.in_single, copies_on_gpu(),
                                         system_.options.tile == 0);
          const Attempt quick = attempt(factors, scalings.front(), true);
          if (quick.resolves_a) return deliver(quick);
          fallback =
              quick.result.status == Status::zero_pivot ? Fallback::zero_pivot : Fallback::stalled;
        }
      }
    }
    SolveResult result = deliver(best_by_lu(scalings));
    result.fallback = fallback;
    return result;
  }

  std::vector<T> diagonal() {
    return system_.dense() ? diagonal_of("solve", system_.dense()->view, system_.options.stream)
                           : system_.on_host().diagonal();
  }

  [[nodiscard]] bool copies_on_gpu() const { return tiles_ && plan_.reads_a_on_gpu; }

  std::unique_ptr<Factors<T>> lu_factors() {
    if (method_ == Method::sparse_direct)
      return std::make_unique<SparseLuOfCopy<T>>(system_.sparse_lu(), system_.ledger);
    if (system_.ranks != nullptr)
      return std::make_unique<LuOnRanks<T>>(*system_.ranks, n_, lu_options_);
    if (is_small_) return std::make_unique<SmallLuOfCopy<T>>(system_.on_host(), system_.ledger);
    return std::make_unique<LuOfCopy<T>>(*graph_, planner_, n_, plan_.lu, copies_on_gpu());
  }

  // A matrix may look singular only for the way it is scaled, so other scalings get a turn. One of
  // them counts only if it shows that A is regular: it might hide that a system has no solution.
  Attempt best_by_lu(const std::vector<Scaling>& scalings) {
    const auto factors = lu_factors();
    Attempt best = attempt(*factors, scalings.front());
    const bool has_grown = !best.is_stable && !best.x.empty();
    if (has_grown && lu_options_.pivoting == Pivoting::partial) {
      Attempt other = attempt(*factors, with_ties_broken(scalings.front()));
      if (other.is_stable) best = std::move(other);
    }
    if (best.resolves_a || !is_badly_scaled_) return best;
    Attempt other = attempt(*factors, scalings.back());
    if (!other.resolves_a && best.is_stable && is_finite_view<T>(view(best.x, n_, 1))) {
      std::vector<double> sizes;
      for (const T entry : std::span(best.x).first(n_)) sizes.push_back(std::abs(entry));
      other = attempt(*factors, algorithms::scaling_for_solution(a(), sizes));
    }
    return other.resolves_a ? other : best;
  }

  /// With `in_single`, it is one that double precision can replace.
  Attempt attempt(Factors<T>& factors, const Scaling& scaling, bool in_single = false) {
    const double began = now();
    const Index bad_pivot = factors.factor(a(), scaling, 0);
    if (bad_pivot == Factors<T>::given_up)
      return {failed(Status::inaccurate, "the pivots fall too fast")};
    if (bad_pivot != 0) {
      if (in_single || lu_options_.pivoting == Pivoting::none) {
        return {failed(Status::zero_pivot,
                       fmt::format("LU without pivoting failed: pivot {} is zero", bad_pivot))};
      }
      // A singular system may still have solutions, and the factors of a matrix that is a few
      // roundings away find one.
      const double shift = 4 * std::sqrt(real_of(n_)) * epsilon;
      if (!checks_.solves_singular || factors.factor(a(), scaling, shift) != 0) {
        return {refusal_at(bad_pivot)};
      }
    }
    const EquilibratedSystem<T> scaled(a(), rows_, scaling, system_.b);
    const Index columns = system_.b.columns;
    std::vector<Wide> room(2 * n_ * columns);
    const View<Wide> y = view(room.data(), n_, columns);
    const View<Wide> residual = view(room.data() + n_ * columns, n_, columns);
    algorithms::RefinementJob<Wide> job = refinement_for(scaled, factors, y, in_single);
    if (in_single) set_deadline(job, now() - began);
    const algorithms::Refined refined = algorithms::refine(job, residual);
    corrections_ += refined.steps;
    system_.gmres_corrections += refined.gmres_steps;
    // Cholesky has seen one triangle only. If the other differs, that shows here.
    if (method_ == Method::cholesky &&
        (refined.steps > 2 || !refined.converged || bad_pivot != 0)) {
      require_symmetry(system_, method_);
    }

    Attempt outcome{.x = std::vector<T>(n_ * columns)};
    const Accuracy accuracy = scaled.unscale(y, residual, view(outcome.x, n_, columns));
    accuracy.enter_in(outcome.result);
    // The second is HPL's bound for a passing run.
    outcome.is_stable =
        in_single ? refined.converged : refined.backward_error <= 16 * real_of(n_) * epsilon;
    if (!outcome.is_stable) {
      outcome.result = failed(Status::inaccurate,
                              fmt::format("{} was unstable: its backward error is {:.2e}",
                                          title_of(method_), refined.backward_error),
                              outcome.result);
      return outcome;
    }
    if (bad_pivot != 0) {
      outcome.result.reciprocal_condition = 0;
    } else if (checks_.estimates_condition || accuracy.scaled_residual > default_tolerance<T>) {
      const double one_norm =
          scaling.one_norm ? *scaling.one_norm : std::ranges::max(a().column_sizes(scaling).sums);
      const double precision = in_single ? std::numeric_limits<float>::epsilon() : epsilon;
      outcome.result.reciprocal_condition =
          estimate_reciprocal_condition(factors, n_, one_norm, precision);
      outcome.resolves_a =
          resolves(factors, outcome.result.reciprocal_condition, job.norm_of_a, precision) &&
          !(accuracy.scaled_residual > useless && is_in_range(accuracy));
      // Sparse LU accepts growth for the sake of sparsity.
      if (outcome.resolves_a && method_ == Method::sparse_direct &&
          outcome.result.reciprocal_condition < std::sqrt(epsilon))
        outcome.resolves_a = refinement_contracts(factors, scaled);
    } else {
      outcome.resolves_a = true;
    }
    judge(outcome, accuracy, bad_pivot);
    return outcome;
  }

  /// Sparse LU takes its pivots in an order that would tell the caller nothing.
  [[nodiscard]] std::string singular_at(Index pivot) const {
    return method_ == Method::sparse_direct
               ? "the matrix is singular: a pivot is zero"
               : fmt::format("the matrix is singular: pivot {} is zero", pivot);
  }

  SolveResult refusal_at(Index pivot) {
    if (method_ != Method::cholesky) {
      return failed(Status::singular, singular_at(pivot), {.reciprocal_condition = 0});
    }
    require_symmetry(system_, method_);
    return failed(
        Status::not_positive_definite,
        fmt::format("the matrix is not positive definite: pivot {} is not positive", pivot));
  }

  algorithms::RefinementJob<Wide> refinement_for(const EquilibratedSystem<T>& scaled,
                                                 Factors<T>& factors, View<Wide> y,
                                                 bool in_single) {
    const double accepted = algorithms::accepted_error(n_, epsilon);
    // Residuals in double precision can make every digit of a solution in single right.
    double aim = DoubleScalar<T> ? epsilon : epsilon / 1000;
    // A correction of many columns costs as much as their solve. One of few is cheap, and makes the
    // error small in each entry, where the scaling may have left it small only in norm.
    constexpr Index few = 16;
    if (y.columns > few && !in_single) aim = accepted;
    // The point of single precision is speed, and LU in double would do no better than this.
    if (in_single) aim = std::max(aim, accepted / 8);
    if (is_badly_scaled_) aim = 0;
    const std::optional<double> known = scaled.scaling().infinity_norm;
    return {scaled.b(),
            y,
            known ? *known : std::ranges::max(a().row_sizes(scaled.scaling()).sums),
            [&scaled](View<const Wide> v, View<Wide> product) { scaled.multiply(v, product); },
            [&factors](View<const Wide> r, View<Wide> z) {
              runtime::copy_on_host(runtime::as_bytes(r), runtime::as_bytes(z));
              factors.solve(Operation::none, z);
            },
            aim,
            accepted};
  }

  void set_deadline(algorithms::RefinementJob<Wide>& job, double factoring_seconds) const {
    job.fallback_seconds = plan_.in_single.schedule.updates == Placement::gpu
                               ? plan_.lu.estimate.seconds
                               : 2 * factoring_seconds;
    // The rest is a margin, which keeps a fallback within twice the double solve.
    job.deadline = began_ + 0.7 * job.fallback_seconds;
  }

  /// `precision` is the factors' epsilon.
  bool resolves(Factors<T>& factors, double reciprocal_condition, double infinity_norm,
                double precision) const {
    if (reciprocal_condition >= precision / useless) return true;
    return reciprocal_condition >= std::numeric_limits<double>::epsilon() &&
           likely_error(factors, n_, infinity_norm, precision) <= useless;
  }

  /// Of a stable solve: whether X has kept enough digits of the scaled system's solution.
  [[nodiscard]] bool is_in_range(const Accuracy& accuracy) const {
    return accuracy.backward_error <= std::max(16 * real_of(n_) * epsilon, default_tolerance<T>);
  }

  /// The solve was stable, so whatever is wrong now is the data's fault, or the precision's.
  void judge(Attempt& outcome, const Accuracy& accuracy, Index bad_pivot) const {
    SolveResult& result = outcome.result;
    const auto fail = [&](Status status, const std::string& cause) {
      result = failed(status, DoubleScalar<T> ? cause : cause + "; use double precision", result);
    };
    if (!std::isfinite(accuracy.backward_error)) {
      return fail(Status::not_finite, "the solution overflows");
    }
    if (!is_in_range(accuracy)) return fail(Status::inaccurate, "the solution underflows");
    if (!outcome.resolves_a) {
      const std::string state =
          bad_pivot != 0 ? singular_at(bad_pivot)
                         : fmt::format(
                               "the matrix is nearly singular: its reciprocal condition number is "
                               "about {:.1e}",
                               result.reciprocal_condition);
      if (accuracy.scaled_residual > default_tolerance<T>) {
        return fail(Status::singular,
                    fmt::format("{}, and no solution was found: the relative residual is {:.2e}",
                                state, accuracy.scaled_residual));
      }
      result.warnings.push_back(state + (bad_pivot != 0
                                             ? ", so this solution is one of many"
                                             : ", so the solution may have no correct digit"));
    }
    const SolveOptions& options = system_.options;
    const double tolerance = system_.has_tolerance() ? options.tolerance : default_tolerance<T>;
    const double missed = accuracy.relative_residual_beyond(options.absolute_tolerance);
    if (missed <= tolerance) return;
    const std::string cause = fmt::format(
        "the relative residual {:.2e} exceeds {}, though {} was stable; this precision allows no "
        "better",
        missed,
        tolerance > 0 ? fmt::format("the tolerance {:g}", tolerance)
                      : "what the absolute tolerance allows",
        title_of(method_));
    system_.has_tolerance() ? fail(Status::inaccurate, cause) : result.warnings.push_back(cause);
  }

  SolveResult deliver(const Attempt& best) {
    std::ranges::copy(best.x, system_.x.data);
    if constexpr (!DoubleScalar<T>) {
      const Status status = best.result.status;
      const bool looks_singular =
          status == Status::singular || (status == Status::success && !best.resolves_a);
      if (looks_singular && !is_singular_in_double()) {
        SolveResult result = best.result;
        result.warnings.clear();
        return failed(
            Status::inaccurate,
            "the matrix is too ill-conditioned for single precision; use double precision", result);
      }
    }
    if (best.result.status != Status::success || best.resolves_a) return best.result;
    std::optional<std::string> cause = hidden_error(system_.on_host(), rows_.largest);
    if (!cause && is_regular_by_dominance(system_.on_host()))
      cause = "the matrix is not singular, but so nearly that rounding would decide the solution";
    if (!cause) return best.result;
    SolveResult result = failed(Status::inaccurate, *cause, best.result);
    result.warnings.clear();
    return result;
  }

  /// Any solution of a singular system is as good as another. But a regular one has just one, which
  /// a small residual in single precision may be far from.
  bool is_singular_in_double() {
    const bool is_sparse = method_ == Method::sparse_direct;
    const double bytes =
        is_sparse ? 2 * system_.sparse_lu().bytes() : bytes_of(shape<Wide>(n_, n_));
    if (3 * bytes > system_.call.host_room()) return false;
    const auto solve_with = [&](const auto& wide) {
      std::vector<Wide> x(&system_.b(0, 0), &system_.b(0, 0) + n_);
      const SolveResult second = starling::solve(wide, x, x,
                                                 {.placement = system_.options.placement,
                                                  .method = is_sparse ? method_ : Method::lu,
                                                  .arithmetic = system_.options.arithmetic});
      system_.ledger.add_call(second.report);
      return second.reciprocal_condition < std::numeric_limits<double>::epsilon();
    };
    if (is_sparse) {
      const SparseData<T> rows = system_.on_host().compressed();
      const std::vector<Wide> values(rows.values.begin(), rows.values.end());
      return solve_with(csr(n_, n_, rows.row_start, rows.column_index, values));
    }
    std::vector<Wide> wide(n_ * n_);
    system_.on_host().for_each_entry([&](Index i, Index j, T value) { wide[i + j * n_] = value; });
    return solve_with(view(wide, n_, n_));
  }

  double began_ = now();
  System<T>& system_;
  Method method_;
  DirectChecks checks_;
  Index n_ = system_.n();
  Planner planner_ = system_.call.planner();
  LuOptions lu_options_;
  DirectPlan plan_{};
  std::unique_ptr<runtime::Graph> graph_;
  std::optional<TiledSystemMatrix<T>> tiles_;
  Sizes rows_;
  bool is_small_ = false;
  bool is_badly_scaled_ = false;
  Index corrections_ = 0;
};

}  // namespace

template <Scalar T>
SolveResult solve_directly(System<T>& system, Method method, DirectChecks checks) {
  return DirectSolve<T>(system, method, checks).run();
}

STARLING_INSTANTIATE_FUNCTION(solve_directly)

}  // namespace starling::api
