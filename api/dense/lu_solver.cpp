#include "api/dense/lu_solver.hpp"

#include "algorithms/dense/norm.hpp"

namespace starling::api {

template <Scalar T>
const LuState<T>& solvable(std::string_view call, LuState<T>& state) {
  const Name a{call, "the factored matrix"};
  if (state.shape.rows != state.shape.columns) a.refuse("is not square: " + state.shape.text());
  if (state.tiles_intact && !*state.tiles_intact) a.refuse("has been overwritten since");
  return state.settled();
}

template <Scalar T>
Report LuSolver<T>::solve(Operation operation, View<T> b) {
  const runtime::Location location = call_.locate("b", b);
  prepare({b.columns, location.kind, true}, 1);
  return run(operation, row_order(), b, location);
}

template <Scalar T>
Report LuSolver<T>::solve(Operation operation, MatrixState<T>& b) {
  const MemoryKind memory = b.memory();
  call_.note(memory);
  prepare({b.tiles()->columns(), memory, false}, 1);
  const runtime::Tile<std::int32_t> order = row_order();
  runtime::Graph graph = call_.graph(plan_.policy);
  b.to_block_columns(graph, plan_.width);
  b.written_by(graph, order.data);
  b.set_on_gpu(plan_.stays_on_gpu);
  algorithms::lu_solve(graph, operation, *columns_, order, *b.tiles(), plan_.schedule);
  // The caller may free a view as soon as we return.
  if (factors_.borrowed.data != nullptr) return call_.finish(graph);
  b.written_by(graph, columns_);
  return Call::submitted(graph);
}

template <Scalar T>
void LuSolver<T>::expect_vectors(Index count) {
  prepare({1, MemoryKind::pageable, true}, count);
}

template <Scalar T>
void LuSolver<T>::apply_inverse(Operation operation, std::span<T> x) {
  run(operation, {}, view(x.data(), std::ssize(x), 1), {});
}

template <Scalar T>
bool LuSolver<T>::factors_hold_nan() {
  runtime::Graph graph = call_.graph(plan_.policy);
  return std::isnan(algorithms::norm(graph, {}, Norm::max, *columns_));
}

template <Scalar T>
void LuSolver<T>::prepare(const SolveOperand& right_sides, Index solves) {
  const bool is_view = factors_.borrowed.data != nullptr;
  const bool on_gpu = factors_.tiles && factors_.on_gpu;
  const runtime::Location location = call_.locate("the factored matrix", factors_.borrowed);
  const SolveOperand factors{factors_.shape.columns,
                             !is_view && on_gpu ? MemoryKind::device : location.kind, is_view,
                             is_view && on_gpu};
  call_.note(factors.memory);
  const bool has_tiles = factors_.tiles && !factors.is_used_in_place();
  plan_ = plan_lu_solve<T>(call_.planner(),
                           {factors, right_sides, factors_.width, has_tiles, tile_, solves});

  // The cores read a view where it lies, which a forked child can do too.
  if (has_tiles && (!is_view || plan_.policy.placement == Placement::gpu)) {
    columns_ = factors_.tiles;
    if (plan_.stays_on_gpu) factors_.on_gpu = true;
  } else {
    columns_ = std::make_shared<const TiledMatrix<T>>(
        factors_.borrowed, location, runtime::TileShape{.columns = plan_.factor_width});
  }
}

template <Scalar T>
runtime::Tile<std::int32_t> LuSolver<T>::row_order() const {
  return uses_kept_tiles() ? factors_.row_order.kept_for(factors_.pivots)
                           : RowOrder::tile_for(factors_.pivots);
}

template <Scalar T>
Report LuSolver<T>::run(Operation operation, const runtime::Tile<std::int32_t>& order, View<T> b,
                        const runtime::Location& location) {
  const TiledMatrix<T> tiles(b, location, {.columns = plan_.width});
  runtime::Graph graph = call_.graph(plan_.policy);
  plan_.schedule.result = Result::goes_home;
  algorithms::lu_solve(graph, operation, *columns_, order, tiles, plan_.schedule);
  return call_.finish(graph);
}

STARLING_INSTANTIATE_FUNCTION(solvable)
STARLING_INSTANTIATE(class LuSolver)

}  // namespace starling::api
