#include "algorithms/dense/cholesky.hpp"

#include <fmt/format.h>

#include <starling/cholesky.hpp>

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
  const auto& state = api::CholeskyState<T>::of(*this);
  const Options settings = api::understood("solve", options);
  const api::Name name{"solve", "b"};
  api::check(name, b);
  api::check_shape(name, api::shape_of(b), {state.a.rows, b.columns});
  api::check_apart(name, b, "the factor", state.a);
  if (state.info != 0) {
    api::Name{"solve", "the factored matrix"}.refuse(
        fmt::format("is not positive definite in its first {} rows", state.info));
  }
  if (api::shape_of(b).empty()) return {};

  api::Call call("solve", settings);
  const runtime::Location a_at = call.locate("the factored matrix", state.a);
  const runtime::Location b_at = call.locate("b", b);
  const api::TiledPlan plan = api::plan_cholesky_solve<T>(
      call.planner(),
      {b.rows, a_at.kind, settings.tile, b.columns, b_at.kind, state.kept_on_gpu != nullptr});
  const auto tiles = state.kept_on_gpu && plan.policy.placement == Placement::gpu
                         ? state.kept_on_gpu
                         : std::make_shared<const runtime::TiledMatrix<T>>(
                               state.a, a_at, runtime::TileShape{plan.tile, plan.tile});
  const Index rows = tiles->row_cuts()[0].size;
  const Index least_width = divide_up(b.columns * tiles->row_cuts().count(), runtime::most_handles);
  const runtime::TiledMatrix<T> x(b, b_at, {rows, std::max(plan.width, least_width)});
  runtime::Graph graph = call.graph(plan.policy);
  algorithms::cholesky_solve<T>(graph, {*tiles, state.stored}, x);
  return call.finish(graph);
}

template <Scalar T>
Report CholeskyFactor<T>::solve(VectorView<T> b, const Options& options) const {
  return solve(api::column_of({"solve", "b"}, b, api::CholeskyState<T>::of(*this).a.rows), options);
}

#define INSTANTIATE(T)                                                               \
  template class CholeskyFactor<T>;                                                  \
  template CholeskyFactor<T> cholesky<T>(Triangle, View<T>, const CholeskyOptions&); \
  template CholeskyFactor<T> cholesky_factor<T>(Triangle, View<const T>);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
