#include <fmt/format.h>

#include "api/distributed/state.hpp"
#include "codelets/blas/gemm.hpp"

namespace starling {
namespace api {
namespace {

using Grid = Distributed::Grid;

Index squarest_grid_rows(Index ranks) {
  Index rows = 1;
  for (Index each = 1; each * each <= ranks; ++each) {
    if (ranks % each == 0) rows = each;
  }
  return rows;
}

runtime::Cuts cuts_of(const std::vector<Piece>& pieces) {
  std::vector<Index> sizes;
  sizes.reserve(pieces.size());
  for (const Piece& piece : pieces) sizes.push_back(piece.local.size);
  return runtime::Cuts(sizes);
}

template <Scalar T>
std::shared_ptr<DistributedDenseState<T>> make_dense(const Distribution& distribution,
                                                     const View<T>* borrowed) {
  const Grid& grid = Distributed::state(distribution);
  const std::string description =
      fmt::format("{}-matrix of {} x {} in blocks of {} x {} on {} x {} ranks",
                  perfmodels::precision_of<T>, grid.down.extent, grid.across.extent,
                  grid.down.block, grid.across.block, grid.down.places, grid.across.places);
  auto state = std::make_shared<DistributedDenseState<T>>(DistributedDenseState<T>{distribution});
  grid.cluster->together("DistributedMatrix(" + description + ")", [&] {
    const Shape shape = grid.local_shape(grid.cluster->rank());
    if (borrowed == nullptr) {
      if (real_of(shape.rows) * real_of(shape.columns) * sizeof(T) > 0x1p62) throw std::bad_alloc();
      state->memory = runtime::allocate_zeros(shape.rows * shape.columns * Index{sizeof(T)});
      state->local = view(reinterpret_cast<T*>(state->memory.get()), shape.rows, shape.columns);
      return;
    }
    const Name name{"DistributedMatrix", "local"};
    check(name, *borrowed);
    check_shape(name, shape_of(*borrowed), shape);
    if (borrowed->ld > runtime::TileShape::largest) name.refuse("has an ld beyond 32 bits");
    state->local = *borrowed;
  });
  state->name = fmt::format("matrix {}", grid.cluster->next_serial());
  return state;
}

/// Calls `visit(part of a local column, the same entries of whole)` for some local columns of
/// `rank`.
template <class T, class Visit>
void for_each_run(const Grid& grid, int rank, Index first_column, View<T> columns, View<T> whole,
                  Visit visit) {
  for (Index j = 0; j < columns.columns; ++j) {
    const Index column = grid.across.global(grid.grid_column(rank), first_column + j);
    for (Index i = 0; i < columns.rows; i += grid.down.block) {
      const Index row = grid.down.global(grid.grid_row(rank), i);
      visit(&columns(i, j), &whole(row, column), std::min(grid.down.block, columns.rows - i));
    }
  }
}

/// Between the root's whole matrix and the ranks' local ones, a few columns at a time.
template <Scalar T>
void deal(const DistributedDenseState<T>& a, View<T> whole, int root, bool gathers) {
  const char* const name = gathers ? "gather" : "scatter";
  const Grid& grid = a.grid();
  ClusterState& cluster = a.cluster();
  const Index tallest = std::max<Index>(grid.down.local_extent(0), 1);
  const Index width = divide_up(Index{1} << 18, tallest);
  std::vector<T> buffer;
  cluster.together(fmt::format("{}({}, root {})", name, a.name, root), [&] {
    cluster.check_root(name, root);
    Call call(name, Options{});
    require_host_memory({name, "the local matrix"}, call.locate("the local matrix", a.local));
    buffer.resize(tallest * width);
    if (cluster.rank() != root) return;
    check({name, "whole"}, whole);
    check_shape({name, "whole"}, shape_of(whole), a.shape());
    check_apart({name, "whole"}, whole, "the local matrix", a.local);
    require_host_memory({name, "whole"}, call.locate("whole", whole));
  });

  for (int other = 0; other < cluster.size(); ++other) {
    const bool is_root = cluster.rank() == root;
    const bool is_holder = cluster.rank() == other;
    const Shape shape = grid.local_shape(other);
    if ((!is_root && !is_holder) || shape.empty()) continue;
    for (Index j = 0; j < shape.columns; j += width) {
      const View<T> packed = view(buffer.data(), shape.rows, std::min(width, shape.columns - j));
      const auto with_whole = [&] {
        for_each_run(grid, other, j, packed, whole, [&](T* mine, T* its, Index count) {
          gathers ? std::copy_n(mine, count, its) : std::copy_n(its, count, mine);
        });
      };
      const auto held = [&] {
        return runtime::as_bytes(a.local.block(0, j, packed.rows, packed.columns));
      };
      const auto bytes =
          std::as_writable_bytes(std::span(packed.data, packed.rows * packed.columns));
      if (gathers && is_holder) runtime::copy_on_host(held(), runtime::as_bytes(packed));
      if (!gathers && is_root) with_whole();
      if (other != root) {
        const int peer = is_root ? other : root;
        gathers == is_root ? cluster.network().receive(bytes, peer)
                           : cluster.network().send(bytes, peer);
      }
      if (gathers && is_root) with_whole();
      if (!gathers && is_holder) runtime::copy_on_host(runtime::as_bytes(packed), held());
    }
  }
}

}  // namespace

void require_host_memory(Name name, const runtime::Location& location) {
  if (location.kind == MemoryKind::device) name.refuse("lies on a GPU, and must lie on the host");
}

template <Scalar T>
runtime::Policy distributed_policy(const Call& call) {
  if (call.planner().gpu_dominates(codelets::Gemm<T>::kernel)) return {.longest_task = 0};
  return {};
}

template <class T>
runtime::TiledMatrix<T> DistributedDenseState<T>::tiles(Call& call, std::string_view argument,
                                                        const std::vector<Piece>& rows,
                                                        const std::vector<Piece>& columns) const {
  // Each takes tens of kilobytes.
  if (std::ssize(rows) * std::ssize(columns) > 8 * runtime::most_handles * cluster().size()) {
    throw ArgumentError(
        fmt::format("{} would be cut into {} x {} tiles, which is too many; take larger blocks or "
                    "tiles, or one "
                    "layout for all matrices",
                    argument, rows.size(), columns.size()));
  }
  const runtime::Location location = call.locate(argument, local);
  return runtime::TiledMatrix<T>::of(cuts_of(rows), cuts_of(columns), [&](Index i, Index j) {
    const int rank = narrow(rows[i].place * grid().across.places + columns[j].place);
    const runtime::Range down = rows[i].local;
    const runtime::Range across = columns[j].local;
    if (rank != cluster().rank()) return runtime::make_remote<T>(rank, down.size, across.size);
    return owned_by(
        rank, make_tile(local.block(down.first, across.first, down.size, across.size), location));
  });
}

}  // namespace api

using api::Distributed;

Distribution::Distribution(const Cluster& cluster, Index rows, Index columns,
                           const BlockCyclic& layout) {
  const auto& state = api::ClusterState::of(cluster);
  const BlockCyclic chosen = api::understood("Distribution", layout);
  for (const auto& [argument, value, least] :
       {std::tuple("rows", rows, 0), std::tuple("columns", columns, 0),
        std::tuple("layout.block_rows", chosen.block_rows, 1),
        std::tuple("layout.block_columns", chosen.block_columns, 1)}) {
    if (value >= least && value <= runtime::TileShape::largest) continue;
    api::Name{"Distribution", argument}.refuse(
        fmt::format("is {}, and must be from {} to {}", value, least, runtime::TileShape::largest));
  }
  const Index ranks = state->size();
  const Index down = chosen.grid_rows == 0 ? api::squarest_grid_rows(ranks) : chosen.grid_rows;
  if (down < 0 || ranks % down != 0) {
    api::Name{"Distribution", "layout.grid_rows"}.refuse(
        fmt::format("is {}, and must divide the {} ranks", down, ranks));
  }
  state_ = std::make_shared<const State>(
      State{state, {rows, chosen.block_rows, down}, {columns, chosen.block_columns, ranks / down}});
}

Index Distribution::rows() const { return Distributed::state(*this).down.extent; }
Index Distribution::columns() const { return Distributed::state(*this).across.extent; }
Index Distribution::grid_rows() const { return Distributed::state(*this).down.places; }
Index Distribution::grid_columns() const { return Distributed::state(*this).across.places; }

Index Distribution::local_rows() const {
  const State& grid = Distributed::state(*this);
  return grid.local_shape(grid.cluster->rank()).rows;
}

Index Distribution::local_columns() const {
  const State& grid = Distributed::state(*this);
  return grid.local_shape(grid.cluster->rank()).columns;
}

Index Distribution::global_row(Index local_row) const {
  const State& grid = Distributed::state(*this);
  return grid.down.global(grid.grid_row(grid.cluster->rank()), local_row);
}

Index Distribution::global_column(Index local_column) const {
  const State& grid = Distributed::state(*this);
  return grid.across.global(grid.grid_column(grid.cluster->rank()), local_column);
}

template <Scalar T>
DistributedMatrix<T>::DistributedMatrix(const Distribution& distribution)
    : state_(api::make_dense<T>(distribution, nullptr)) {}

template <Scalar T>
DistributedMatrix<T>::DistributedMatrix(const Distribution& distribution, View<T> local)
    : state_(api::make_dense<T>(distribution, &local)) {}

template <Scalar T>
const Distribution& DistributedMatrix<T>::distribution() const {
  return Distributed::state(*this).distribution;
}

template <Scalar T>
View<T> DistributedMatrix<T>::local() const {
  return Distributed::state(*this).local;
}

template <Scalar T>
void DistributedMatrix<T>::fill(const std::function<T(Index, Index)>& entry) const {
  const auto& a = Distributed::state(*this);
  a.cluster().together("fill(" + a.name + ")", [&] {
    if (!entry) api::Name{"fill", "entry"}.refuse("is empty");
    api::require_host_memory({"fill", "the local matrix"},
                             api::Call("fill", Options{}).locate("the local matrix", a.local));
    std::vector<Index> rows(a.local.rows);
    for (Index i = 0; i < a.local.rows; ++i) rows[i] = a.distribution.global_row(i);
    for (Index j = 0; j < a.local.columns; ++j) {
      const Index column = a.distribution.global_column(j);
      for (Index i = 0; i < a.local.rows; ++i) a.local(i, j) = entry(rows[i], column);
    }
  });
}

template <Scalar T>
void DistributedMatrix<T>::scatter(View<const T> whole, int root) const {
  api::deal(Distributed::state(*this),
            view(const_cast<T*>(whole.data), whole.rows, whole.columns, whole.ld), root, false);
}

template <Scalar T>
void DistributedMatrix<T>::gather(View<T> whole, int root) const {
  api::deal(Distributed::state(*this), whole, root, true);
}

#define INSTANTIATE(T)                                                   \
  template runtime::Policy api::distributed_policy<T>(const api::Call&); \
  template struct api::DistributedDenseState<T>;                         \
  template class DistributedMatrix<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
