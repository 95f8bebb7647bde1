// LU and its solves on block-cyclic columns.
#include <fmt/format.h>

#include "algorithms/dense/lu.hpp"
#include "algorithms/dense/lu_solve.hpp"
#include "api/dense/lu_checks.hpp"
#include "api/dense/lu_state.hpp"
#include "api/distributed/state.hpp"
#include "api/sparse/csr.hpp"
#include "codelets/blas/gemm.hpp"

namespace starling {
namespace api {

template <class T>
struct DistributedLuState {
  DistributedLuState(const DistributedDenseState<T>& factored, Pivoting pivoting)
      : a(factored), lu(factored.shape(), pivoting) {
    lu.width = std::min(a.grid().across.block, std::max<Index>(a.shape().columns, 1));
  }

  [[nodiscard]] Index panel_bytes() const { return a.shape().rows * lu.width * Index{sizeof(T)}; }
  /// The panel in use and the next two, so that a rank can look ahead.
  [[nodiscard]] Index room_for_messages() const { return 3 * panel_bytes() + (Index{1} << 20); }

  [[nodiscard]] TiledMatrix<T> block_columns(Call& call) const {
    return a.tiles(call, "a", a.grid().down.joined(runtime::TileShape::largest),
                   a.grid().across.in_order(lu.width));
  }

  DistributedDenseState<T> a;
  LuState<T> lu;
};

namespace {

template <Scalar T>
void check_whole_columns(Name name, const DistributedDenseState<T>& a) {
  if (a.grid().down.places == 1) return;
  name.refuse(fmt::format("lies on a grid of {} rows; copy it to a layout with grid_rows = 1",
                          a.grid().down.places));
}

template <Scalar T>
algorithms::LuSchedule spread_schedule(const Call& call, const DistributedLuState<T>& state,
                                       const LuOptions& options) {
  const Planner planner = call.planner();
  const Index panels = divide_up(std::ssize(*state.lu.records), state.lu.width);
  algorithms::LuSchedule schedule{.pivoting = options.pivoting,
                                  .swap_period = std::max<Index>(divide_up(3 * panels, 4), 1),
                                  .owners = state.a.cluster().size()};
  if (options.mode == Mode::hybrid) {
    schedule.steps.assign(panels, {.panel = Placement::cpu});
    schedule.updates = Placement::gpu;
  }
  if (options.mode == Mode::hybrid || planner.gpu_dominates(codelets::Gemm<T>::kernel)) {
    schedule.owners *= std::max<Index>(planner.gpus(), 1);
    const double fit = planner.gpu_capacity() / 4 / real_of(state.panel_bytes());
    schedule.widest_task = static_cast<Index>(std::clamp(fit, 1.0, real_of(schedule.widest_task)));
  } else {
    schedule.workers = planner.cores();
    schedule.widest_task = divide_up(1024, state.lu.width);
  }
  return schedule;
}

/// Each rank has the records of its own panels, and zeros for the others'.
void share_pivots(const ClusterState& cluster, const CyclicAxis& columns,
                  std::vector<Pivot>& records) {
  const CyclicAxis axis{std::ssize(records), columns.block, columns.places};
  std::vector<Pivot> of_one;
  for (int rank = 0; rank < cluster.size(); ++rank) {
    of_one.resize(axis.local_extent(rank));
    for (Index i = 0; i < std::ssize(of_one); ++i) of_one[i] = records[axis.global(rank, i)];
    cluster.network().broadcast(std::as_writable_bytes(std::span(of_one)), rank);
    for (Index i = 0; i < std::ssize(of_one); ++i) records[axis.global(rank, i)] = of_one[i];
  }
}

/// `make_b(call)` checks B and cuts it into `b`, where X ends up.
template <Scalar T, class MakeB>
Report solve_spread(DistributedLuState<T>& state, Operation operation, const std::string& b_name,
                    Shape b_shape, const Options& given, std::optional<TiledMatrix<T>>& b,
                    MakeB make_b) {
  ClusterState& cluster = state.a.cluster();
  std::optional<Call> call;
  std::optional<TiledMatrix<T>> factors;
  runtime::Tile<std::int32_t> order;
  const auto prepare = [&] {
    check_enum({"solve", "operation"}, operation, Operation::adjoint);
    check_square({"solve", "the factored matrix"}, state.a.shape());
    check_shape({"solve", "b"}, b_shape, {state.a.shape().rows, b_shape.columns});
    check_regular(state.lu.info, state.lu.pivoting);
    call.emplace("solve", understood("solve", given));
    b.emplace(make_b(*call));
    factors.emplace(state.block_columns(*call));
    order = RowOrder::tile_for(state.lu.pivots);
  };
  cluster.together(
      fmt::format("solve({}, {}, {})", state.a.name, static_cast<Index>(operation), b_name),
      prepare);
  if (b_shape.empty()) return {};
  const runtime::Policy policy = distributed_policy<T>(*call);
  return cluster.run(*call, policy, state.room_for_messages(), [&](runtime::Graph& graph) {
    algorithms::lu_solve(graph, operation, *factors, order, *b,
                         {.group = b->block_columns(), .result = Result::goes_home});
  });
}

}  // namespace
}  // namespace api

template <Scalar T>
DistributedLu<T> lu(const DistributedMatrix<T>& a, const LuOptions& options) {
  const auto& matrix = api::Distributed::state(a);
  api::ClusterState& cluster = matrix.cluster();
  std::shared_ptr<api::DistributedLuState<T>> state;
  std::optional<api::Call> call;
  std::optional<api::TiledMatrix<T>> columns;
  std::shared_ptr<const api::TiledMatrix<api::Pivot>> pivots;
  LuOptions settings;
  const auto prepare = [&] {
    settings = api::checked_lu_options(options);
    if (settings.tile != 0) api::Name{"lu", "options.tile"}.refuse("must be 0: the layout decides");
    api::check_whole_columns({"lu", "a"}, matrix);
    state = std::make_shared<api::DistributedLuState<T>>(matrix, settings.pivoting);
    if (state->lu.width > codelets::widest_panel ||
        state->panel_bytes() >= runtime::Network::Message::longest) {
      api::Name{"lu", "a"}.refuse(
          fmt::format("has blocks of {} columns; a panel may have {} columns and 2047 MiB at most",
                      state->lu.width, codelets::widest_panel));
    }
    call.emplace("lu", settings);
    columns.emplace(state->block_columns(*call));
    pivots = state->lu.pivot_tiles();
    for (Index k = 0; k < pivots->block_columns(); ++k) {
      owned_by(narrow(k % cluster.size()), pivots->tile(k));
    }
  };
  // An older header's options may end before `pivoting`, so this is a step of its own.
  cluster.together("lu(" + matrix.name + ")", prepare);
  cluster.together(settings.pivoting == Pivoting::none ? "lu without pivoting" : "lu with pivoting",
                   [] {});
  if (!matrix.shape().empty()) {
    const algorithms::LuSchedule schedule = api::spread_schedule(*call, *state, settings);
    state->lu.report = cluster.run(*call, api::distributed_policy<T>(*call),
                                   state->room_for_messages(), [&](runtime::Graph& graph) {
                                     algorithms::lu(graph, *columns, pivots->tiles(), schedule);
                                     deliver(graph, columns->tiles(), api::Result::goes_home);
                                   });
    api::share_pivots(cluster, matrix.grid().across, *state->lu.records);
  }
  state->lu.settled();
  return api::Distributed::factors(state);
}

template <Scalar T>
Status DistributedLu<T>::status() const {
  return api::Distributed::state(*this).lu.status();
}

template <Scalar T>
Index DistributedLu<T>::info() const {
  return api::Distributed::state(*this).lu.info;
}

template <Scalar T>
std::span<const std::int32_t> DistributedLu<T>::pivots() const {
  return api::Distributed::state(*this).lu.pivots;
}

template <Scalar T>
Report DistributedLu<T>::report() const {
  return api::Distributed::state(*this).lu.report;
}

template <Scalar T>
Report DistributedLu<T>::solve(Operation operation, View<T> b, const Options& options) const {
  auto& state = api::Distributed::state(*this);
  std::optional<api::TiledMatrix<T>> x;
  const auto make_x = [&](api::Call& call) {
    const api::Name name{"solve", "b"};
    api::check(name, b);
    api::check_apart(name, b, "the factors", state.a.local);
    api::require_host_memory(name, call.locate("b", b));
    const runtime::Cuts columns(b.columns, state.lu.width);
    return api::TiledMatrix<T>::of(runtime::Cuts(b.rows, b.rows), columns, [&](Index, Index j) {
      auto tile = owned_by(0, runtime::make_scratch<T>(b.rows, columns[j].size));
      tile.data->owner.roams = true;
      runtime::copy_on_host(runtime::as_bytes(b.block(0, columns[j].first, b.rows, tile.columns)),
                            tile.data->home());
      return tile;
    });
  };
  const api::Shape shape = api::shape_of(b);
  Report report = api::solve_spread(state, operation, shape.text(), shape, options, x, make_x);
  for (Index j = 0; j < x->block_columns(); ++j) {
    const runtime::TileData& tile = *x->column(j).data;
    const runtime::Range columns = x->column_cuts()[j];
    state.a.cluster().network().broadcast(std::span(tile.home().data, tile.home().size()),
                                          tile.owner.rank);
    runtime::copy_on_host(tile.home(),
                          runtime::as_bytes(b.block(0, columns.first, b.rows, columns.size)));
  }
  return report;
}

template <Scalar T>
Report DistributedLu<T>::solve(Operation operation, const DistributedMatrix<T>& b,
                               const Options& options) const {
  auto& state = api::Distributed::state(*this);
  const auto& matrix = api::Distributed::state(b);
  std::optional<api::TiledMatrix<T>> x;
  return api::solve_spread(
      state, operation, matrix.name, matrix.shape(), options, x, [&](api::Call& call) {
        api::check_whole_columns({"solve", "b"}, matrix);
        if (matrix.name == state.a.name) api::Name{"solve", "b"}.refuse("is the factored matrix");
        api::check_apart({"solve", "b"}, matrix.local, "the factors", state.a.local);
        const Index workers = std::max<Index>(matrix.cluster().most_cores(), 1);
        const Index width =
            std::clamp<Index>(divide_up(matrix.grid().across.local_extent(0), workers), 32, 1024);
        return matrix.tiles(call, "b", matrix.grid().down.joined(runtime::TileShape::largest),
                            matrix.grid().across.joined(width));
      });
}

#define INSTANTIATE(T)             \
  template class DistributedLu<T>; \
  template DistributedLu<T> lu<T>(const DistributedMatrix<T>&, const LuOptions&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
