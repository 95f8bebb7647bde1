// GEMM and copies on distributed matrices: how they are cut, which all ranks must do alike.
#include <fmt/format.h>

#include <cmath>

#include "algorithms/dense/elementwise.hpp"
#include "algorithms/dense/gemm.hpp"
#include "api/distributed/state.hpp"

namespace starling {
namespace api {
namespace {

// Of a tile. A message then stays below its limit, and a task within any GPU.
constexpr Index longest_side = 4096;

/// op(A), seen in its own rows and columns.
template <Scalar T>
struct SpreadFactor {
  const DistributedDenseState<T>& stored;
  Operation operation;

  [[nodiscard]] bool is_turned() const { return operation != Operation::none; }
  [[nodiscard]] const CyclicAxis& down() const {
    return is_turned() ? stored.grid().across : stored.grid().down;
  }
  [[nodiscard]] const CyclicAxis& across() const {
    return is_turned() ? stored.grid().down : stored.grid().across;
  }
  [[nodiscard]] Shape shape() const { return {down().extent, across().extent}; }
  [[nodiscard]] runtime::TiledMatrix<T> tiles(Call& call, std::string_view argument,
                                              const std::vector<Piece>& rows,
                                              const std::vector<Piece>& columns) const {
    return is_turned() ? stored.tiles(call, argument, columns, rows)
                       : stored.tiles(call, argument, rows, columns);
  }
};

/// Few and large, but enough for the workers of each rank.
algorithms::Box product_tile(const ClusterState& cluster, Shape local, Index wish) {
  if (wish > 0) {
    const Index side = std::min(wish, longest_side);
    return {side, side, side};
  }
  const Index cores = cluster.most_cores();
  const Index tiles = cluster.most_gpus() > 0 ? cluster.most_gpus() : cores > 1 ? 2 * cores : 1;
  const auto across = static_cast<Index>(std::ceil(std::sqrt(real_of(tiles))));
  const auto side = [](Index extent, Index count) {
    return even_piece(std::max<Index>(extent, 1),
                      std::clamp<Index>(divide_up(extent, count), 128, longest_side), 16);
  };
  return {side(local.rows, divide_up(tiles, across)), side(local.columns, across),
          cluster.most_gpus() > 0 ? 1024 : 512};
}

template <Scalar T>
std::string exactly(T value) {
  return is_complex<T> ? fmt::format("({}, {})", std::real(value), std::imag(value))
                       : fmt::format("{}", std::real(value));
}

template <Scalar T>
void check_distinct(Name name, const DistributedDenseState<T>& written, std::string_view input,
                    const DistributedDenseState<T>& read) {
  if (&written == &read) name.refuse("is " + std::string(input));
  check_apart(name, written.local, input, read.local);
}

template <Scalar T>
Report multiply_spread(T alpha, const SpreadFactor<T>& a, const SpreadFactor<T>& b, T beta,
                       const DistributedDenseState<T>& c, const Options& given) {
  ClusterState& cluster = c.cluster();
  const Distributed::Grid& grid = c.grid();
  std::optional<Call> call;
  std::vector<runtime::TiledMatrix<T>> tiles;
  algorithms::Box tile{};
  const auto prepare = [&] {
    const Options options = understood("gemm", given);
    check_enum({"gemm", "op_a"}, a.operation, Operation::adjoint);
    check_enum({"gemm", "op_b"}, b.operation, Operation::adjoint);
    check_shape({"gemm", "op(b)"}, b.shape(), {a.shape().columns, b.shape().columns});
    check_shape({"gemm", "c"}, c.shape(), {a.shape().rows, b.shape().columns});
    check_distinct({"gemm", "c"}, c, "a", a.stored);
    check_distinct({"gemm", "c"}, c, "b", b.stored);
    call.emplace("gemm", options);
    tile = product_tile(cluster, grid.local_shape(0), options.tile);
    tiles.push_back(a.tiles(*call, "a", a.down().paired_with(grid.down, tile.i),
                            a.across().paired_with(b.down(), tile.k)));
    tiles.push_back(b.tiles(*call, "b", b.down().paired_with(a.across(), tile.k),
                            b.across().paired_with(grid.across, tile.j)));
    tiles.push_back(c.tiles(*call, "c", grid.down.paired_with(a.down(), tile.i),
                            grid.across.paired_with(b.across(), tile.j)));
  };
  cluster.together(
      fmt::format("gemm(op_a {}, op_b {}, alpha {}, {}, {}, beta {}, {}, tile {})",
                  static_cast<Index>(a.operation), static_cast<Index>(b.operation), exactly(alpha),
                  a.stored.name, b.stored.name, exactly(beta), c.name, given.tile),
      prepare);
  if (c.shape().empty()) return {};

  // Layer by layer along k, as SUMMA goes, with the next two on their way.
  const Shape local = grid.local_shape(0);
  const Index layer = (local.rows + local.columns) * tile.k * Index{sizeof(T)};
  const Index gpus = call->planner().gpus();
  const algorithms::GemmSchedule schedule{.order = {.last_steps = 1},
                                          .result = algorithms::Result::goes_home,
                                          .owners = gpus > 1 ? gpus * grid.across.places : 1};
  return cluster.run(*call, distributed_policy<T>(*call), 2 * layer, [&](runtime::Graph& graph) {
    if (alpha == T{0} || a.shape().empty()) {
      if (beta != T{1}) algorithms::scale(graph, {}, beta, tiles[2], schedule.result);
      return;
    }
    algorithms::gemm<T>(graph, alpha, {tiles[0], a.operation}, {tiles[1], b.operation}, beta,
                        tiles[2], schedule);
  });
}

}  // namespace
}  // namespace api

template <Scalar T>
Report gemm(Operation op_a, Operation op_b, std::type_identity_t<T> alpha,
            const DistributedMatrix<T>& a, const DistributedMatrix<T>& b,
            std::type_identity_t<T> beta, const DistributedMatrix<T>& c, const Options& options) {
  return api::multiply_spread<T>(alpha, {api::Distributed::state(a), op_a},
                                 {api::Distributed::state(b), op_b}, beta,
                                 api::Distributed::state(c), options);
}

template <Scalar T>
Report copy(const DistributedMatrix<T>& source, const DistributedMatrix<T>& target) {
  const auto& from = api::Distributed::state(source);
  const auto& to = api::Distributed::state(target);
  std::optional<api::Call> call;
  std::vector<runtime::TiledMatrix<T>> tiles;
  to.cluster().together(fmt::format("copy({}, {})", from.name, to.name), [&] {
    api::check_shape({"copy", "target"}, to.shape(), from.shape());
    api::check_distinct({"copy", "target"}, to, "source", from);
    call.emplace("copy", Options{});
    const auto cut = [&](const auto& one, std::string_view argument, const auto& other) {
      constexpr Index side = 1024;
      tiles.push_back(one.tiles(*call, argument,
                                one.grid().down.paired_with(other.grid().down, side),
                                one.grid().across.paired_with(other.grid().across, side)));
    };
    cut(from, "source", to);
    cut(to, "target", from);
  });
  constexpr Index room = Index{32} << 20;
  return to.cluster().run(*call, {}, room, [&](runtime::Graph& graph) {
    algorithms::copy(graph, {.placement = Placement::cpu}, tiles[0], tiles[1],
                     algorithms::Result::goes_home);
  });
}

#define INSTANTIATE(T)                                                                 \
  template Report gemm<T>(Operation, Operation, T, const DistributedMatrix<T>&,        \
                          const DistributedMatrix<T>&, T, const DistributedMatrix<T>&, \
                          const Options&);                                             \
  template Report copy<T>(const DistributedMatrix<T>&, const DistributedMatrix<T>&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
