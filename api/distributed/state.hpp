// What stands behind the distributed matrices.
#pragma once

#include <starling/distributed.hpp>

#include "api/distributed/cluster_state.hpp"
#include "api/distributed/cyclic_axis.hpp"

namespace starling {

struct Distribution::State {
  std::shared_ptr<api::ClusterState> cluster;
  api::CyclicAxis down;
  api::CyclicAxis across;

  [[nodiscard]] Index grid_row(Index rank) const { return rank / across.places; }
  [[nodiscard]] Index grid_column(Index rank) const { return rank % across.places; }
  [[nodiscard]] api::Shape local_shape(Index rank) const {
    return {down.local_extent(grid_row(rank)), across.local_extent(grid_column(rank))};
  }
};

namespace api {

/// The way into the public classes.
struct Distributed {
  using Grid = Distribution::State;

  template <class Handle>
  static auto& state(const Handle& handle) {
    if (!handle.state_) throw ArgumentError("a distributed object has been moved from");
    return *handle.state_;
  }

  template <Scalar T>
  static DistributedLu<T> factors(std::shared_ptr<DistributedLuState<T>> state) {
    DistributedLu<T> handle;
    handle.state_ = std::move(state);
    return handle;
  }

  template <Scalar T, class... Outcome>
  static DistributedCholesky<T> factor(const DistributedMatrix<T>& a, Outcome... outcome) {
    return {a, outcome...};
  }
};

template <class T>
struct DistributedDenseState {
  Distribution distribution;
  View<T> local;
  std::shared_ptr<std::byte> memory;  ///< Unless it is the caller's.
  std::string name;                   ///< For the ranks to compare, and for messages.

  [[nodiscard]] const Distributed::Grid& grid() const { return Distributed::state(distribution); }
  [[nodiscard]] ClusterState& cluster() const { return *grid().cluster; }
  [[nodiscard]] Shape shape() const { return {grid().down.extent, grid().across.extent}; }

  /// For one graph.
  [[nodiscard]] runtime::TiledMatrix<T> tiles(Call& call, std::string_view argument,
                                              const std::vector<Piece>& rows,
                                              const std::vector<Piece>& columns) const;
};

/// Each task goes to the faster kind of worker, unless the cores are a match for the GPU.
template <Scalar T>
runtime::Policy distributed_policy(const Call& call);

/// Refuses device memory.
void require_host_memory(Name name, const runtime::Location& location);

}  // namespace api
}  // namespace starling
