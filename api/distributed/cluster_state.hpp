// What stands behind a `Cluster`: the ranks' agreement that a step has gone well.
#pragma once

#include <starling/cluster.hpp>

#include "api/call.hpp"
#include "runtime/mpi/network.hpp"

namespace starling::api {

class ClusterState : Immovable {
 public:
  explicit ClusterState(std::optional<int> communicator);
  ~ClusterState();

  static const std::shared_ptr<ClusterState>& of(const Cluster& cluster);

  [[nodiscard]] int rank() const { return network_->rank(); }
  [[nodiscard]] int size() const { return network_->size(); }
  /// Only between a step that has gone well and the next.
  [[nodiscard]] runtime::Network& network() const { return *network_; }

  /// Runs `step` here, and waits for the other ranks' own. Throws on all of them if it threw on
  /// any, or if they give different `call`s. So every collective call begins with one, whose `call`
  /// spells out all that must be the same on all ranks.
  void together(const std::string& call, const std::function<void()>& step);

  /// Runs `submit`, which does the same on all ranks, and waits for the tasks of all. Submission
  /// waits at `room_for_messages`; see `Post`.
  Report run(Call& call, const runtime::Policy& policy, Index room_for_messages,
             const std::function<void(runtime::Graph&)>& submit);

  template <class T>
  [[nodiscard]] std::vector<T> from_each(const T& mine) const {
    std::vector<T> all(size());
    network_->all_gather(std::as_bytes(std::span(&mine, 1)),
                         reinterpret_cast<std::byte*>(all.data()));
    return all;
  }

  void check_root(std::string_view call, int root) const;

  /// The same on all ranks, for objects that they make together.
  Index next_serial() { return ++serial_; }
  /// On the rank that has most.
  [[nodiscard]] Index most_cores() const { return most_cores_; }
  [[nodiscard]] Index most_gpus() const { return most_gpus_; }

 private:
  enum class Verdict : std::int64_t { fine, hearsay, error, bad_argument, leaving, unwinding };
  struct Vote {
    std::size_t call;
    Verdict verdict;
    Index depth;
  };

  void start();
  [[nodiscard]] runtime::NodePartition share_of_node() const;
  void agree(const std::string& call, const std::exception_ptr& failure);
  [[nodiscard]] std::string text_of(int rank, std::string mine) const;
  void leave() noexcept;
  void stop_messages();

  std::unique_ptr<runtime::Network> network_;
  std::shared_ptr<runtime::Engine> engine_;
  int process_;
  bool has_messages_ = false;
  std::string ended_why_;      // Empty while collective calls can be made.
  std::exception_ptr agreed_;  // The last exception that all ranks threw.
  Index depth_ = 0;            // Of steps within steps.
  // If not 0, the steps from this depth on have had their vote, since another rank ended one early.
  Index settled_depth_ = 0;
  bool is_unheard_ = false;  // The others have yet to learn that this rank has left.
  Index serial_ = 0;
  Index most_cores_ = 0;
  Index most_gpus_ = 0;
};

}  // namespace starling::api
