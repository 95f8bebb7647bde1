// The members of `CholeskyFactor`: what it tells, the solves, and what follows from those.
#include "algorithms/dense/estimate_norm.hpp"
#include "api/dense/cholesky_state.hpp"
#include "api/dense/diagonal.hpp"
#include "api/dense/matrix_argument.hpp"
#include "planning/cholesky_plan.hpp"

namespace starling {
namespace api {
namespace {

template <Scalar T>
const CholeskyState<T>& definite(std::string_view call, const CholeskyFactor<T>& factor) {
  const CholeskyState<T>& state = CholeskyState<T>::of(factor);
  state.a.check_intact(call);
  check_definite(call, state.outcome().status(), state.outcome().info);
  return state;
}

/// Overwrites B with A⁻¹·B, or if it `inverts` with A⁻¹.
template <Scalar T>
Report apply_inverse(const CholeskyFactor<T>& factor, Name name, const Operand<T>& output,
                     bool inverts, const Options& given) {
  using Tiles = runtime::TiledMatrix<T>;
  const CholeskyState<T>& state = definite(name.call, factor);
  const Factored<T>& a = state.a;
  const Options options = understood(name.call, given);
  MatrixArgument<T> b(name, output);
  const Index n = a.shape.rows;
  const Index columns = b.shape().columns;
  check_shape(name, b.shape(), {n, inverts ? n : columns});
  check_apart(name, output.view, "the factor", a.view);
  if (!b.is_view() && b.state()->tiles() == a.tiles) name.refuse("is the factored matrix");
  if (inverts) check_ld(name, output.view.ld);
  if (b.shape().empty()) return {};

  Call call(name.call, options);
  const runtime::Location a_at = a.locate(call);
  b.locate(call);
  const Index of_b = b.is_view() || options.tile > 0 ? options.tile : b.matrix_tile().rows;
  const Index tile = a.is_view() ? of_b : a.tiles->row_cuts()[0].size;
  const TiledPlan plan = plan_cholesky_solve<T>(
      call.planner(), {n, a_at.kind, tile, columns, b.memory(), a.is_view() && a.tiles != nullptr});
  const bool has_tiles = !a.is_view() || (a.tiles && plan.policy.placement == Placement::gpu);
  const auto whole = has_tiles ? a.tiles
                               : std::make_shared<const Tiles>(
                                     a.view, a_at, runtime::TileShape{plan.tile, plan.tile});
  const runtime::Cuts& own = whole->row_cuts();
  const Index least_width = divide_up(columns * own.count(), runtime::most_handles);
  const Tiles x = b.cut({own[0].size, inverts ? own[0].size : std::max(plan.width, least_width)});
  const runtime::Cuts rows(own, x.row_cuts());

  runtime::Graph graph = call.graph(plan.policy);
  if (!b.is_view()) {
    b.state()->written_by(graph, a.is_view() ? nullptr : whole);
    b.state()->set_on_gpu(plan.fits_gpu);
  }
  const auto loop = inverts ? algorithms::cholesky_invert<T> : algorithms::cholesky_solve<T>;
  loop(graph, {whole->recut(rows, rows), state.stored},
       x.recut(rows, inverts ? rows : x.column_cuts()),
       b.is_view() ? algorithms::Result::goes_home : algorithms::Result::stays);
  return a.is_view() || b.is_view() ? call.finish(graph) : Call::submitted(graph);
}

}  // namespace
}  // namespace api

template <Scalar T>
Status CholeskyFactor<T>::status() const {
  return api::CholeskyState<T>::of(*this).outcome().status();
}

template <Scalar T>
Index CholeskyFactor<T>::info() const {
  return api::CholeskyState<T>::of(*this).outcome().info;
}

template <Scalar T>
Report CholeskyFactor<T>::report() const {
  return api::CholeskyState<T>::of(*this).report;
}

template <Scalar T>
Report CholeskyFactor<T>::solve(View<T> b, const Options& options) const {
  return api::apply_inverse<T>(*this, {"solve", "b"}, b, false, options);
}

template <Scalar T>
Report CholeskyFactor<T>::solve(Matrix<T>& b, const Options& options) const {
  return api::apply_inverse<T>(*this, {"solve", "b"}, b, false, options);
}

template <Scalar T>
Report CholeskyFactor<T>::solve(VectorView<T> b, const Options& options) const {
  return solve(api::column_of({"solve", "b"}, b, api::CholeskyState<T>::of(*this).a.shape.rows),
               options);
}

template <Scalar T>
double CholeskyFactor<T>::reciprocal_condition(double norm_of_a, const Options& options) const {
  constexpr std::string_view name = "reciprocal_condition";
  const Options settings = api::understood(name, options);
  const Index n = api::definite(name, *this).a.shape.rows;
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
  const api::Factored<T>& a = api::definite(name, *this).a;
  double log = 0;
  if (a.shape.empty()) return log;
  for (const T pivot : api::diagonal_of(name, a)) log += 2 * std::log(double{std::abs(pivot)});
  return log;
}

template <Scalar T>
Report CholeskyFactor<T>::invert(View<T> inverse, const Options& options) const {
  return api::apply_inverse<T>(*this, {"invert", "inverse"}, inverse, true, options);
}

STARLING_INSTANTIATE(class CholeskyFactor)

}  // namespace starling
