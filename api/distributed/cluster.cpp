#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <numeric>

#include "api/distributed/cluster_state.hpp"

namespace starling {

Cluster::Cluster() : state_(std::make_shared<api::ClusterState>(std::nullopt)) {}

Cluster::Cluster(int communicator) : state_(std::make_shared<api::ClusterState>(communicator)) {}

int Cluster::launched_ranks() noexcept {
  const auto number = [](const char* variable) {
    const char* const text = std::getenv(variable);
    return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : 0;
  };
  // Open MPI's, MPICH's and its relatives', and srun's with PMIx.
  const int by_slurm = std::getenv("PMIX_RANK") != nullptr ? number("SLURM_STEP_NUM_TASKS") : 0;
  for (const int ranks : {number("OMPI_COMM_WORLD_SIZE"), number("PMI_SIZE"), by_slurm}) {
    if (ranks > 0) return ranks;
  }
  return 0;
}

int Cluster::rank() const { return api::ClusterState::of(*this)->rank(); }

int Cluster::size() const { return api::ClusterState::of(*this)->size(); }

void Cluster::together(const std::function<void()>& step) const {
  api::ClusterState::of(*this)->together("together", step);
}

void Cluster::pass(Way way, const void* values, Index given, Index value_bytes, Index count,
                   int root, const Allocate& allocate) const {
  constexpr std::array names{"broadcast", "scatter", "gather", "all_gather"};
  const char* const name = names.at(static_cast<std::size_t>(way));
  api::ClusterState& cluster = *api::ClusterState::of(*this);
  const std::string call = fmt::format("{}({} bytes each, root {})", name, value_bytes, root);
  cluster.together(call, [&] {
    cluster.check_root(name, root);
    if (count < 0) api::Name{name, "count"}.refuse("is negative");
  });

  // The whole has a part for each rank. In a broadcast, only the root's is not empty.
  const int rank = cluster.rank();
  const Index own = way == Way::scatter ? count : way == Way::broadcast && rank != root ? 0 : given;
  const std::vector<Index> parts = cluster.from_each(own);
  const Index whole = std::accumulate(parts.begin(), parts.end(), Index{0});
  std::byte* target = nullptr;
  cluster.together(call, [&] {
    if (way == Way::scatter && rank == root && given != whole) {
      api::Name{name, "values"}.refuse(
          fmt::format("has {} entries, and the ranks ask for {}", given, whole));
    }
    const bool gets_nothing = way == Way::gather && rank != root;
    target = static_cast<std::byte*>(allocate(way == Way::scatter ? count
                                              : gets_nothing      ? 0
                                                                  : whole));
  });

  runtime::Network& network = cluster.network();
  const auto* const source = static_cast<const std::byte*>(values);
  Index at = 0;
  for (int other = 0; other < cluster.size(); at += parts[other++] * value_bytes) {
    const auto bytes = static_cast<std::size_t>(parts[other] * value_bytes);
    if (bytes == 0) continue;
    if (way == Way::broadcast || way == Way::all_gather) {
      if (other == rank) std::memcpy(target + at, source, bytes);
      network.broadcast({target + at, bytes}, other);
      continue;
    }
    const bool inwards = way == Way::gather;
    const int from = inwards ? other : root;
    const int to = inwards ? root : other;
    const auto sent = [&] { return source + (inwards ? 0 : at); };
    const auto received = [&] { return target + (inwards ? at : 0); };
    if (rank == from && rank == to) {
      std::memcpy(received(), sent(), bytes);
    } else if (rank == from) {
      network.send({sent(), bytes}, to);
    } else if (rank == to) {
      network.receive({received(), bytes}, from);
    }
  }
}

}  // namespace starling
