#include <fmt/format.h>

#include "api/dense/lu_checks.hpp"
#include "api/dense/lu_state.hpp"
#include "planning/lu_plan.hpp"

namespace starling {
namespace api {
namespace {

// The cores and the GPU's BLAS both index a column with 32 bits.
void check_height(Shape shape) {
  if (shape.rows > runtime::TileShape::largest) {
    Name{"lu", "a"}.refuse(
        fmt::format("has {} rows; the most is {}", shape.rows, runtime::TileShape::largest));
  }
}

}  // namespace
}  // namespace api

template <Scalar T>
LuFactors<T> lu(View<T> a, const LuOptions& options) {
  const LuOptions settings = api::checked_lu_options(options);
  api::check({"lu", "a"}, a);
  api::check_height(api::shape_of(a));
  auto state = std::make_shared<api::LuState<T>>(a, settings.pivoting);
  if (state->a.shape.empty()) return api::Internals::factors(state);

  api::Call call("lu", settings);
  runtime::Location location = call.locate("a", a);
  // Tiles that are kept would outlast the pinning.
  const bool may_pin = location.kind == MemoryKind::pageable && !settings.keep_on_gpu;
  const Index tile = api::TiledMatrix<T>::widest_tile(a.ld, {}) == 1 ? 1 : settings.tile;
  api::LuPlan plan = api::plan_lu<T>(
      call.planner(),
      {a.rows, a.columns, location.kind, true, tile, settings.pivoting,
       settings.mode == Mode::hybrid, may_pin ? real_of(runtime::as_bytes(a).span()) : 0,
       !settings.keep_on_gpu || location.kind == MemoryKind::device});
  plan.schedule.result = api::Result::goes_home;
  if (plan.route == api::Route::pinning) call.pin(location, runtime::as_bytes(a));
  const auto columns = std::make_shared<const api::TiledMatrix<T>>(
      a, location, runtime::TileShape{.columns = plan.width});
  state->width = columns->column_cuts()[0].size;
  const auto pivots = state->pivot_tiles();
  runtime::Graph graph = call.graph(plan.policy);
  algorithms::lu(graph, *columns, pivots->tiles(), plan.schedule);
  state->report = call.finish(graph, tile == 0 ? plan.estimate : perfmodels::Estimate{});
  if (settings.keep_on_gpu && location.kind != MemoryKind::device && !plan.policy.direct) {
    state->a.tiles = columns;
    state->on_gpu = plan.stays_on_gpu();
  }
  return api::Internals::factors(state);
}

template <Scalar T>
LuFactors<T> lu(Matrix<T>& a, const LuOptions& options) {
  const LuOptions settings = api::checked_lu_options(options);
  auto& matrix = api::Internals::state({"lu", "a"}, a);
  api::check_height(api::shape_of(a));
  auto state = std::make_shared<api::LuState<T>>(api::shape_of(a), settings.pivoting);
  if (state->a.shape.empty()) return api::Internals::factors(state);

  api::Call call("lu", settings);
  const MemoryKind memory = matrix.memory();
  call.note(memory);
  const api::LuPlan plan =
      api::plan_lu<T>(call.planner(), {a.rows(), a.columns(), memory, false, settings.tile,
                                       settings.pivoting, settings.mode == Mode::hybrid});
  runtime::Graph graph = call.graph(plan.policy);
  matrix.retile(graph, {.columns = plan.width});
  state->on_gpu = plan.stays_on_gpu();
  matrix.set_on_gpu(state->on_gpu);
  state->width = plan.width;
  const auto pivots = state->pivot_tiles();
  matrix.written_by(graph, pivots);
  state->a = api::Factored<T>(matrix);
  algorithms::lu(graph, *state->a.tiles, pivots->tiles(), plan.schedule);
  state->report = api::Call::submitted(graph);
  return api::Internals::factors(state);
}

#define INSTANTIATE(T)                                    \
  template LuFactors<T> lu<T>(View<T>, const LuOptions&); \
  template LuFactors<T> lu<T>(Matrix<T>&, const LuOptions&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
