// The calls that make a `CholeskyFactor`.
#include "api/dense/cholesky_state.hpp"
#include "api/dense/diagonal.hpp"
#include "api/sparse/csr.hpp"
#include "planning/cholesky_plan.hpp"

namespace starling {
namespace api {
namespace {

template <Scalar T>
std::shared_ptr<CholeskyState<T>> state_over(std::string_view call, Triangle stored,
                                             View<const T> a) {
  check_enum({call, "stored"}, stored, Triangle::upper);
  check_dense_system(call, a);
  return std::make_shared<CholeskyState<T>>(stored, Factored<T>(a));
}

}  // namespace
}  // namespace api

template <Scalar T>
CholeskyFactor<T> cholesky(Triangle stored, View<T> a, const CholeskyOptions& options) {
  const CholeskyOptions settings = api::understood("cholesky", options);
  const auto state = api::state_over<T>("cholesky", stored, a);
  if (a.rows == 0) return state->handle(state);

  api::Call call("cholesky", settings);
  const runtime::Location location = call.locate("a", a);
  const api::TiledPlan plan =
      api::plan_cholesky<T>(call.planner(), {.order = a.rows,
                                             .memory = location.kind,
                                             .tile = settings.tile,
                                             .may_copy_inline = !settings.keep_on_gpu});
  const auto tiles = std::make_shared<const runtime::TiledMatrix<T>>(
      a, location, runtime::TileShape{plan.tile, plan.tile});
  if (plan.route == api::Route::resident) tiles->tile(0).data->triangle = stored;
  const algorithms::Hermitian<T> triangle{*tiles, stored};
  runtime::Graph graph = call.graph(plan.policy);
  for (Index j = 0; j < triangle.order() && plan.fits_gpu; ++j) {
    for (Index i = j; i < triangle.order(); ++i) graph.prefetch(triangle(i, j));
  }
  state->known =
      algorithms::outcome_of(graph, tiles->row_cuts(),
                             algorithms::cholesky(graph, triangle, algorithms::Result::goes_home));
  const bool is_typical = settings.tile == 0 && state->known.info == 0;
  state->report = call.finish(graph, is_typical ? plan.estimate : perfmodels::Estimate{});
  if (settings.keep_on_gpu && plan.fits_gpu && location.kind != MemoryKind::device)
    state->a.tiles = tiles;
  return state->handle(state);
}

template <Scalar T>
CholeskyFactor<T> cholesky(Triangle stored, Matrix<T>& a, const CholeskyOptions& options) {
  using State = api::CholeskyState<T>;
  const CholeskyOptions settings = api::understood("cholesky", options);
  api::check_enum({"cholesky", "stored"}, stored, Triangle::upper);
  auto& matrix = api::Internals::state({"cholesky", "a"}, a);
  api::check_square({"cholesky", "a"}, api::shape_of(a));
  if (a.rows() == 0) return cholesky(stored, View<T>{}, settings);

  api::Call call("cholesky", settings);
  call.note(matrix.memory());
  // Square tiles stay as they are. Another factorization may have left block columns.
  const Index side = matrix.tiles()->row_cuts()[0].size;
  const bool keeps_tiles = settings.tile == 0 && side == matrix.tiles()->column_cuts()[0].size;
  api::TiledPlan plan = api::plan_cholesky<T>(
      call.planner(), {a.rows(), matrix.memory(), keeps_tiles ? side : settings.tile});
  if (plan.policy.direct) plan.policy = {};  // Only tasks can reach a `Matrix`'s tiles.
  // The window steers the traffic, and would only hold up a call that has none.
  if (plan.fits_gpu) plan.policy.window = runtime::Policy{}.window;
  runtime::Graph graph = call.graph(plan.policy);
  if (!keeps_tiles) matrix.retile(graph, api::matrix_tiles<T>(call, api::shape_of(a), plan.tile));
  const auto records = std::make_shared<std::vector<runtime::Tile<codelets::CholeskyInfo>>>();
  matrix.written_by(graph, records);
  matrix.set_on_gpu(plan.fits_gpu);
  *records = algorithms::cholesky<T>(graph, {*matrix.tiles(), stored}, algorithms::Result::stays);
  const auto state = std::make_shared<State>(stored, api::Factored<T>(matrix));
  state->records = records;
  state->report = api::Call::submitted(graph);
  return state->handle(state);
}

template <Scalar T>
CholeskyFactor<T> cholesky_factor(Triangle stored, View<const T> a) {
  const auto state = api::state_over<T>("cholesky_factor", stored, a);
  if (a.rows == 0) return state->handle(state);
  const std::vector<T> diagonal = api::diagonal_of("cholesky_factor", a);
  for (Index i = 0; i < a.rows && state->known.info == 0; ++i) {
    const bool is_finite = std::isfinite(std::real(diagonal[i]));
    if (!is_finite || diagonal[i] == T{0}) state->known = {narrow(i + 1), is_finite ? 0 : 1};
  }
  return state->handle(state);
}

#define INSTANTIATE(T)                                                                  \
  template CholeskyFactor<T> cholesky<T>(Triangle, View<T>, const CholeskyOptions&);    \
  template CholeskyFactor<T> cholesky<T>(Triangle, Matrix<T>&, const CholeskyOptions&); \
  template CholeskyFactor<T> cholesky_factor<T>(Triangle, View<const T>);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
