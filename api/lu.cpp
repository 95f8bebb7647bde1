#include <fmt/core.h>

#include <mutex>

#include "api/lu_plan.hpp"
#include "api/matrix_state.hpp"

namespace starling {
namespace api {

using algorithms::Pivot;
using algorithms::Result;
using runtime::TiledMatrix;

template <class T>
struct LuState {
  explicit LuState(Shape size)
      : shape(size),
        records(std::make_shared<std::vector<Pivot>>(std::min(size.rows, size.columns))) {}

  /// New tiles over the records for each call, so that calls on several threads share no tile.
  [[nodiscard]] std::shared_ptr<const TiledMatrix<Pivot>> pivot_tiles() const {
    return std::make_shared<const TiledMatrix<Pivot>>(view(*records, std::ssize(*records), 1),
                                                      runtime::Location{},
                                                      runtime::TileShape{.rows = width}, records);
  }

  /// Waits for the factorization, and puts its pivots in LAPACK's form.
  const LuState& settled() {
    report.wait();
    std::call_once(once, [&] {
      for (Index i = 0; i < std::ssize(*records); ++i) {
        const Pivot& record = (*records)[i];
        pivots.push_back(narrow(i - i % width + record.row + 1));
        if (record.is_zero != 0 && info == 0) info = i + 1;
      }
    });
    return *this;
  }

  Shape shape;
  Index width = 1;
  View<const T> borrowed;                       // Either this,
  std::shared_ptr<const TiledMatrix<T>> tiles;  // or a Matrix's block columns.
  std::shared_ptr<const bool> tiles_intact;
  std::shared_ptr<std::vector<Pivot>> records;
  Report report;

  std::once_flag once;
  std::vector<std::int32_t> pivots;
  Index info = 0;
};

namespace {

// The cores and the GPU's BLAS both index a column with 32 bits.
void check_height(Shape shape) {
  if (shape.rows > runtime::TileShape::largest) {
    Name{"lu", "a"}.refuse(
        fmt::format("has {} rows; the most is {}", shape.rows, runtime::TileShape::largest));
  }
}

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
    const LuPlan plan = prepare({b.rows, b.columns, location.kind, true, options_.tile});
    const TiledMatrix<T> tiles(b, location, {.columns = plan.width});
    runtime::Graph graph = call_.graph(plan.policy);
    algorithms::lu_solve(graph, *columns_, pivots_->tiles(), tiles, Result::goes_home);
    return call_.finish(graph);
  }

  Report of_matrix(MatrixState<T>& b) {
    if (b.tiles() == factors_.tiles) Name{"solve", "b"}.refuse("is the factored matrix");
    const LuPlan plan =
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

  LuPlan prepare(const LuProblem& right_sides) {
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

template <class T>
LuState<T>& present(const std::shared_ptr<LuState<T>>& state) {
  if (!state) throw ArgumentError("these LU factors have been moved from");
  return *state;
}

}  // namespace
}  // namespace api

template <Scalar T>
LuFactors<T> lu(View<T> a, const LuOptions& options) {
  const LuOptions settings = api::understood("lu", options);
  api::check({"lu", "a"}, a);
  api::check_height(api::shape_of(a));
  auto state = std::make_shared<api::LuState<T>>(api::shape_of(a));
  if (state->shape.empty()) return api::Internals::factors(state);

  api::Call call("lu", settings);
  const runtime::Location location = call.locate("a", a);
  api::LuPlan plan =
      api::plan_lu<T>(call.planner(), {a.rows, a.columns, location.kind, true, settings.tile});
  plan.schedule.result = api::Result::goes_home;
  const api::TiledMatrix<T> columns(a, location, {.columns = plan.width});
  state->borrowed = a;
  state->width = columns.column_cuts()[0].size;
  const auto pivots = state->pivot_tiles();
  runtime::Graph graph = call.graph(plan.policy);
  algorithms::lu(graph, columns, pivots->tiles(), plan.schedule);
  state->report = call.finish(graph, settings.tile == 0 ? plan.route : perfmodels::Route{});
  return api::Internals::factors(state);
}

template <Scalar T>
LuFactors<T> lu(Matrix<T>& a, const LuOptions& options) {
  const LuOptions settings = api::understood("lu", options);
  auto& matrix = api::Internals::state({"lu", "a"}, a);
  api::check_height(api::shape_of(a));
  auto state = std::make_shared<api::LuState<T>>(api::shape_of(a));
  if (state->shape.empty()) return api::Internals::factors(state);

  const api::Call call("lu", settings);
  api::LuPlan plan = api::plan_lu<T>(
      call.planner(), {a.rows(), a.columns(), api::MemoryKind::pageable, false, settings.tile});
  plan.policy.prefetch = false;
  runtime::Graph graph = call.graph(plan.policy);
  matrix.to_block_columns(graph, plan.width);
  state->tiles = matrix.tiles();
  state->width = plan.width;
  const auto pivots = state->pivot_tiles();
  matrix.written_by(graph, pivots);
  state->tiles_intact = matrix.watch();
  algorithms::lu(graph, *state->tiles, pivots->tiles(), plan.schedule);
  state->report = api::Call::submitted(graph);
  return api::Internals::factors(state);
}

template <Scalar T>
Status LuFactors<T>::status() const {
  return info() == 0 ? Status::success : Status::singular;
}

template <Scalar T>
Index LuFactors<T>::info() const {
  return api::present(state_).settled().info;
}

template <Scalar T>
std::span<const std::int32_t> LuFactors<T>::pivots() const {
  return api::present(state_).settled().pivots;
}

template <Scalar T>
Report LuFactors<T>::report() const {
  return api::present(state_).report;
}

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

#define INSTANTIATE(T)                                    \
  template class LuFactors<T>;                            \
  template LuFactors<T> lu<T>(View<T>, const LuOptions&); \
  template LuFactors<T> lu<T>(Matrix<T>&, const LuOptions&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
