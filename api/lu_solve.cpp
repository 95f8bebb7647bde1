#include <fmt/core.h>

#include "algorithms/lu_solve.hpp"
#include "api/lu_solve_plan.hpp"
#include "api/lu_state.hpp"

namespace starling {
namespace api {
namespace {

/// Checks a solve, and holds the tiles that its tasks read.
template <Scalar T>
class Solve {
 public:
  Solve(LuState<T>& state, Shape b, const Options& given)
      : options_(understood("solve", given)),
        factors_(checked(state, b)),
        call_("solve", options_) {}

  Report of_view(View<T> b) {
    check_apart({"solve", "b"}, b, "the factors", factors_.borrowed);
    const runtime::Location location = call_.locate("b", b);
    const SolvePlan plan = prepare({b.rows, b.columns, location.kind, true, options_.tile});
    const TiledMatrix<T> tiles(b, location, {.columns = plan.width});
    runtime::Graph graph = call_.graph(plan.policy);
    algorithms::lu_solve(graph, *columns_, pivots_->tiles(), tiles, Result::goes_home);
    return call_.finish(graph);
  }

  Report of_matrix(MatrixState<T>& b) {
    if (b.tiles() == factors_.tiles) Name{"solve", "b"}.refuse("is the factored matrix");
    const SolvePlan plan =
        prepare({b.tiles()->rows(), b.tiles()->columns(), matrix_memory(), false, options_.tile});
    runtime::Graph graph = call_.graph(plan.policy);
    b.to_block_columns(graph, plan.width);
    b.written_by(graph, pivots_);
    algorithms::lu_solve(graph, *columns_, pivots_->tiles(), *b.tiles(), Result::stays);
    if (!factors_.tiles) return call_.finish(graph);
    b.written_by(graph, columns_);
    return Call::submitted(graph);
  }

 private:
  static const LuState<T>& checked(LuState<T>& state, Shape b) {
    const Name a{"solve", "the factored matrix"};
    if (state.shape.rows != state.shape.columns) a.refuse("is not square: " + state.shape.text());
    if (state.tiles_intact && !*state.tiles_intact) a.refuse("has been overwritten since");
    check_shape({"solve", "b"}, b, {state.shape.rows, b.columns});
    if (const Index info = state.settled().info; info != 0) {
      a.refuse(fmt::format("is singular: U({0}, {0}) is zero", info));
    }
    return state;
  }

  /// A `Matrix` is taken to lie where it was last worked on.
  [[nodiscard]] MemoryKind matrix_memory() const {
    return factors_.report.cuda().flops > factors_.report.cpu().flops ? MemoryKind::device
                                                                      : MemoryKind::pageable;
  }

  SolvePlan prepare(const SolveOperand& right_sides) {
    const runtime::Location location = call_.locate("the factored matrix", factors_.borrowed);
    const bool is_view = !factors_.tiles;
    columns_ = is_view
                   ? std::make_shared<const TiledMatrix<T>>(
                         factors_.borrowed, location, runtime::TileShape{.columns = factors_.width})
                   : factors_.tiles;
    pivots_ = factors_.pivot_tiles();
    const Index n = factors_.shape.rows;
    return plan_lu_solve<T>(
        call_.planner(), {n, n, is_view ? location.kind : matrix_memory(), is_view, factors_.width},
        right_sides);
  }

  Options options_;
  const LuState<T>& factors_;
  Call call_;
  std::shared_ptr<const TiledMatrix<T>> columns_;
  std::shared_ptr<const TiledMatrix<Pivot>> pivots_;
};

}  // namespace
}  // namespace api

template <Scalar T>
Report LuFactors<T>::solve(View<T> b, const Options& options) const {
  api::check({"solve", "b"}, b);
  api::Solve<T> solve(api::present(state_), api::shape_of(b), options);
  return api::shape_of(b).empty() ? Report() : solve.of_view(b);
}

template <Scalar T>
Report LuFactors<T>::solve(Matrix<T>& b, const Options& options) const {
  auto& matrix = api::Internals::state({"solve", "b"}, b);
  api::Solve<T> solve(api::present(state_), api::shape_of(b), options);
  return api::shape_of(b).empty() ? Report() : solve.of_matrix(matrix);
}

#define INSTANTIATE(T)                                                \
  template Report LuFactors<T>::solve(View<T>, const Options&) const; \
  template Report LuFactors<T>::solve(Matrix<T>&, const Options&) const;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
