#include <array>

#include <starling/mixed.hpp>

#include "algorithms/copy.hpp"
#include "algorithms/equilibrate.hpp"
#include "algorithms/gemm.hpp"
#include "algorithms/gmres.hpp"
#include "algorithms/refinement.hpp"
#include "api/csr.hpp"
#include "api/factored_copy.hpp"
#include "api/mixed_plan.hpp"

namespace starling {
namespace api {
namespace {

template <Scalar T>
class MixedSolve {
 public:
  MixedSolve(View<const T> a, View<const T> b, View<T> x, const Options& options)
      : call_("solve_mixed", options),
        n_(a.rows),
        right_sides_(b.columns),
        a_at_(call_.locate("a", a)),
        b_at_(call_.locate("b", b)),
        x_at_(call_.locate("x", x)),
        b_(b, b_at_, {.columns = 64}),
        x_(x, x_at_, {.columns = 64}),
        plan_(plan_mixed<T>(planner_,
                            {n_, n_, a_at_.kind, is_on_host(), options.tile, Pivoting::partial},
                            right_sides_)),
        a_(a, a_at_, {.columns = plan_.low.width}),
        graph_(call_.graph(plan_.low.policy)) {}

  MixedResult run() {
    std::vector<T> room(2 * n_ * right_sides_);
    const View<T> b = view(room.data(), n_, right_sides_);
    const View<T> x = view(room.data() + n_ * right_sides_, n_, right_sides_);
    const auto copy = [&](const TiledMatrix<T>& from, const TiledMatrix<T>& to) {
      graph_.go_on_with({.placement = planner_.cores() > 0 ? Placement::cpu : Placement::gpu});
      algorithms::copy(graph_, {}, from, to, Result::goes_home);
      graph_.wait();
    };
    copy(b_, {b, {}, {.columns = 64}});
    const algorithms::RowSizes rows = measure_rows(a_);
    const algorithms::RefinementJob<T> job{
        b, x, rows.norm, [&](View<const T> v, View<T> product) { multiply(v, product); }};

    result_.fallback = !std::isfinite(rows.norm) || !has_numbers(b) ? Fallback::out_of_range
                       : !plan_.may_gain                            ? Fallback::no_gain
                                                                    : refine(job, rows.scales);
    if (result_.fallback != Fallback::none) result_.status = solve_in_double(job);
    if (result_.status != Status::singular) copy({x, {}, {.columns = 64}}, x_);
    result_.report = call_.finish(graph_);
    return result_;
  }

 private:
  using Low = algorithms::Single<T>;

  static bool has_numbers(View<const T> v) {
    return std::isfinite(algorithms::largest_of<T>(std::span(v.data, v.rows * v.columns)));
  }

  [[nodiscard]] bool is_on_host() const {
    return std::max({a_at_.kind, b_at_.kind, x_at_.kind}) != MemoryKind::device;
  }

  /// Of A, or of a copy that was made where A is read.
  template <Scalar U>
  algorithms::RowSizes measure_rows(const TiledMatrix<U>& a) {
    go_on_with_a();
    return algorithms::measure_rows(graph_, a, plan_.reads_a_on_gpu ? 1 : planner_.cores());
  }

  Fallback refine(algorithms::RefinementJob<T> job, const std::vector<double>& row_scales) {
    FactoredCopy<Low> low(planner_, n_, plan_.low);
    const std::vector<double> column_scales =
        algorithms::demote(graph_, a_, row_scales, low.columns);
    job.equilibrated = {row_scales, column_scales, measure_rows(low.columns).norm};
    const double start = now();
    if (!low.factor(graph_)) return Fallback::zero_pivot;
    job.fallback_seconds = plan_.low.schedule.updates == Placement::gpu
                               ? plan_.in_double.route.estimate
                               : 2 * (now() - start);
    // The rest is a margin, which keeps a fallback within twice the double solve.
    job.deadline = began_ + 0.7 * job.fallback_seconds;

    job.approximate_inverse = [&](View<const T> r, View<T> z) {
      std::vector<Low> room(n_ * r.columns);
      const View<Low> y = view(room, n_, r.columns);
      std::vector<double> scales;
      for (Index j = 0; j < r.columns; ++j) {
        for (Index i = 0; i < n_; ++i) z(i, j) = row_scales[i] * r(i, j);
        scales.push_back(codelets::scale_for(algorithms::largest_of<T>(std::span(&z(0, j), n_))));
        for (Index i = 0; i < n_; ++i) y(i, j) = static_cast<Low>(scales[j] * z(i, j));
      }
      low.solve(graph_, y);
      for (Index j = 0; j < r.columns; ++j) {
        for (Index i = 0; i < n_; ++i) z(i, j) = column_scales[i] * (T{y(i, j)} / scales[j]);
      }
    };
    return run_counted(job).converged ? Fallback::none : Fallback::stalled;
  }

  algorithms::Refined run_counted(const algorithms::RefinementJob<T>& job) {
    const algorithms::Refined refined = algorithms::refine(job);
    result_.iterations += refined.steps;
    result_.gmres_iterations += refined.gmres_steps;
    result_.backward_error = refined.backward_error;
    return refined;
  }

  Status solve_in_double(algorithms::RefinementJob<T> job) {
    FactoredCopy<T> copy(planner_, n_, plan_.in_double);
    go_on_with_a();
    algorithms::copy(graph_, {}, a_, copy.columns, Result::stays);
    result_.backward_error = std::numeric_limits<double>::quiet_NaN();
    if (!copy.factor(graph_)) return Status::singular;
    job.approximate_inverse = [&](View<const T> r, View<T> z) {
      runtime::copy_on_host(runtime::as_bytes(r), runtime::as_bytes(z));
      copy.solve(graph_, z);
    };
    job.approximate_inverse(job.b, job.x);
    const double plain = result_.backward_error = algorithms::backward_error(job);
    if (!has_numbers(job.x) || !std::isfinite(plain)) return Status::not_finite;

    // Partial pivoting let the entries grow.
    if (plain > algorithms::accepted_error(n_) && !(run_counted(job).backward_error <= plain)) {
      job.approximate_inverse(job.b, job.x);
      result_.backward_error = plain;
    }
    constexpr double promised = 1e-13;
    return result_.backward_error < promised ? Status::success : Status::stagnated;
  }

  void multiply(View<const T> v, View<T> product) {
    const TiledMatrix<T> in(v, {}, {.columns = 256});
    const TiledMatrix<T> out(product, {}, {.columns = 256});
    const bool on_gpu = plan_.reads_a_on_gpu;
    const auto steps = [&] {
      algorithms::gemm<T>(graph_, 1, {a_, Operation::none}, {in, Operation::none}, 0, out,
                          {.workers = on_gpu ? 1 : planner_.cores()});
    };
    go_on_with_a();
    if (on_gpu && FactoredCopy<T>::is_one_task(planner_, a_)) {
      graph_.fuse({}, {}, steps);
    } else {
      steps();
    }
    deliver(graph_, out.tiles(), Result::goes_home);
    graph_.wait();
    graph_.drop_kept();
  }

  void go_on_with_a() {
    graph_.go_on_with({.placement = plan_.reads_a_on_gpu ? Placement::gpu : Placement::cpu,
                       .prefetch = plan_.reads_a_on_gpu});
  }

  double began_ = now();
  Call call_;
  Planner planner_ = call_.planner();
  Index n_;
  Index right_sides_;
  runtime::Location a_at_;
  runtime::Location b_at_;
  runtime::Location x_at_;
  TiledMatrix<T> b_;
  TiledMatrix<T> x_;
  MixedPlan plan_;
  TiledMatrix<T> a_;
  runtime::Graph graph_;
  MixedResult result_;
};

}  // namespace
}  // namespace api

const char* to_string(Fallback fallback) noexcept {
  constexpr std::array names{"none", "no_gain", "out_of_range", "zero_pivot", "stalled"};
  const auto at = static_cast<std::size_t>(fallback);
  return at < names.size() ? names[at] : "unknown";
}

template <DoubleScalar T>
MixedResult solve_mixed(std::type_identity_t<View<const T>> a,
                        std::type_identity_t<View<const T>> b, View<T> x, const Options& options) {
  constexpr std::string_view call = "solve_mixed";
  const Options settings = api::understood(call, options);
  api::check_dense_system(call, a);
  api::check({call, "b"}, b);
  api::check({call, "x"}, x);
  api::check_shape({call, "b"}, api::shape_of(b), {a.rows, b.columns});
  api::check_shape({call, "x"}, api::shape_of(x), api::shape_of(b));
  api::check_apart({call, "x"}, x, "a", a);
  if (api::shape_of(b).empty()) return {};
  return api::MixedSolve<T>(a, b, x, settings).run();
}

#define INSTANTIATE(T) \
  template MixedResult solve_mixed<T>(View<const T>, View<const T>, View<T>, const Options&);
STARLING_FOR_EACH_DOUBLE(INSTANTIATE)

}  // namespace starling
