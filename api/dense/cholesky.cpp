#include "algorithms/dense/cholesky.hpp"

#include <fmt/format.h>

#include <starling/cholesky.hpp>

#include "algorithms/dense/estimate_norm.hpp"
#include "api/dense/diagonal.hpp"
#include "api/sparse/csr.hpp"
#include "planning/cholesky_plan.hpp"

namespace starling {
namespace api {

template <class T>
struct CholeskyState {
  static std::shared_ptr<CholeskyState> checked(std::string_view call, Triangle stored,
                                                View<const T> a) {
    check_enum({call, "stored"}, stored, Triangle::upper);
    check_dense_system(call, a);
    return std::make_shared<CholeskyState>(CholeskyState{stored, a});
  }
  static CholeskyFactor<T> handle(std::shared_ptr<const CholeskyState> state) {
    return CholeskyFactor<T>(std::move(state));
  }
  static const CholeskyState& of(const CholeskyFactor<T>& factor) {
    if (!factor.state_) throw ArgumentError("this Cholesky factor has been moved from");
    return *factor.state_;
  }
  static const CholeskyState& definite(std::string_view call, const CholeskyFactor<T>& factor) {
    const CholeskyState& state = of(factor);
    if (state.info != 0) {
      Name{call, "the factored matrix"}.refuse(
          fmt::format("is not positive definite in its first {} rows", state.info));
    }
    return state;
  }

  /// Runs a loop that reads the factor, and overwrites B, which has as many rows. With
  /// `in_squares`, B is cut as the factor is.
  Report solve_by(decltype(algorithms::cholesky_solve<T>) loop, Name name, View<T> b,
                  bool in_squares, const Options& given) const {
    const Options options = understood(name.call, given);
    check(name, b);
    check_shape(name, shape_of(b), {a.rows, in_squares ? a.rows : b.columns});
    check_apart(name, b, "the factor", a);
    if (in_squares) check_ld(name, b.ld);
    if (shape_of(b).empty()) return {};

    Call call(name.call, options);
    const runtime::Location a_at = call.locate("the factored matrix", a);
    const runtime::Location b_at = call.locate(name.argument, b);
    const TiledPlan plan = plan_cholesky_solve<T>(
        call.planner(),
        {b.rows, a_at.kind, options.tile, b.columns, b_at.kind, kept_on_gpu != nullptr});
    const auto tiles = kept_on_gpu && plan.policy.placement == Placement::gpu
                           ? kept_on_gpu
                           : std::make_shared<const runtime::TiledMatrix<T>>(
                                 a, a_at, runtime::TileShape{plan.tile, plan.tile});
    const Index rows = tiles->row_cuts()[0].size;
    const Index least_width =
        divide_up(b.columns * tiles->row_cuts().count(), runtime::most_handles);
    const runtime::TiledMatrix<T> x(b, b_at,
                                    {rows, in_squares ? rows : std::max(plan.width, least_width)});
    runtime::Graph graph = call.graph(plan.policy);
    loop(graph, {*tiles, stored}, x);
    return call.finish(graph);
  }

  Triangle stored;
  View<const T> a;
  Status status = Status::success;
  Index info = 0;
  Report report;
  std::shared_ptr<const runtime::TiledMatrix<T>> kept_on_gpu;
};

}  // namespace api

template <Scalar T>
CholeskyFactor<T> cholesky(Triangle stored, View<T> a, const CholeskyOptions& options) {
  const CholeskyOptions settings = api::understood("cholesky", options);
  const auto state = api::CholeskyState<T>::checked("cholesky", stored, a);
  if (a.rows == 0) return state->handle(state);

  api::Call call("cholesky", settings);
  const runtime::Location location = call.locate("a", a);
  const api::TiledPlan plan =
      api::plan_cholesky<T>(call.planner(), {a.rows, location.kind, settings.tile});
  const auto tiles = std::make_shared<const runtime::TiledMatrix<T>>(
      a, location, runtime::TileShape{plan.tile, plan.tile});
  const algorithms::Hermitian<T> triangle{*tiles, stored};
  runtime::Graph graph = call.graph(plan.policy);
  for (Index j = 0; j < triangle.order() && plan.fits_gpu; ++j) {
    for (Index i = j; i < triangle.order(); ++i) graph.prefetch(triangle(i, j));
  }
  const auto [info, not_finite] =
      algorithms::cholesky(graph, triangle, algorithms::Result::goes_home);
  state->info = info;
  if (info != 0) state->status = Status::not_positive_definite;
  if (not_finite != 0) state->status = Status::not_finite;
  const bool is_typical = settings.tile == 0 && state->info == 0;
  state->report = call.finish(graph, is_typical ? plan.estimate : perfmodels::Estimate{});
  if (settings.keep_on_gpu && plan.fits_gpu && location.kind != MemoryKind::device) {
    state->kept_on_gpu = tiles;
  }
  return state->handle(state);
}

template <Scalar T>
CholeskyFactor<T> cholesky_factor(Triangle stored, View<const T> a) {
  const auto state = api::CholeskyState<T>::checked("cholesky_factor", stored, a);
  if (a.rows == 0) return state->handle(state);
  const std::vector<T> diagonal = api::diagonal_of("cholesky_factor", a);
  for (Index i = 0; i < a.rows && state->info == 0; ++i) {
    const bool is_finite = std::isfinite(std::real(diagonal[i]));
    if (is_finite && diagonal[i] != T{0}) continue;
    state->info = i + 1;
    state->status = is_finite ? Status::not_positive_definite : Status::not_finite;
  }
  return state->handle(state);
}

template <Scalar T>
Status CholeskyFactor<T>::status() const {
  return api::CholeskyState<T>::of(*this).status;
}

template <Scalar T>
Index CholeskyFactor<T>::info() const {
  return api::CholeskyState<T>::of(*this).info;
}

template <Scalar T>
Report CholeskyFactor<T>::report() const {
  return api::CholeskyState<T>::of(*this).report;
}

template <Scalar T>
Report CholeskyFactor<T>::solve(View<T> b, const Options& options) const {
  return api::CholeskyState<T>::definite("solve", *this)
      .solve_by(algorithms::cholesky_solve<T>, {"solve", "b"}, b, false, options);
}

template <Scalar T>
Report CholeskyFactor<T>::solve(VectorView<T> b, const Options& options) const {
  return solve(api::column_of({"solve", "b"}, b, api::CholeskyState<T>::of(*this).a.rows), options);
}

template <Scalar T>
double CholeskyFactor<T>::reciprocal_condition(double norm_of_a, const Options& options) const {
  constexpr std::string_view name = "reciprocal_condition";
  const Options settings = api::understood(name, options);
  const Index n = api::CholeskyState<T>::definite(name, *this).a.rows;
  if (norm_of_a < 0) api::Name{name, "norm_of_a"}.refuse("is negative");
  if (std::isnan(norm_of_a)) return norm_of_a;
  if (n == 0) return 1;
  if (norm_of_a == 0 || std::isinf(norm_of_a)) return 0;
  return algorithms::estimate_reciprocal_condition<T>(
      n, norm_of_a,
      [&](Operation /*operation*/, std::span<T> x) { solve(view(x.data(), n, 1), settings); });
}

template <Scalar T>
double CholeskyFactor<T>::log_determinant() const {
  constexpr std::string_view name = "log_determinant";
  const View<const T> a = api::CholeskyState<T>::definite(name, *this).a;
  double log = 0;
  if (a.rows == 0) return log;
  for (const T pivot : api::diagonal_of(name, a)) log += 2 * std::log(double{std::abs(pivot)});
  return log;
}

template <Scalar T>
Report CholeskyFactor<T>::invert(View<T> inverse, const Options& options) const {
  return api::CholeskyState<T>::definite("invert", *this)
      .solve_by(algorithms::cholesky_invert<T>, {"invert", "inverse"}, inverse, true, options);
}

#define INSTANTIATE(T)                                                               \
  template class CholeskyFactor<T>;                                                  \
  template CholeskyFactor<T> cholesky<T>(Triangle, View<T>, const CholeskyOptions&); \
  template CholeskyFactor<T> cholesky_factor<T>(Triangle, View<const T>);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
