#include "api/distributed/cluster_state.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "runtime/affinity.hpp"
#include "runtime/mpi/tile_exchange.hpp"

namespace starling::api {
namespace {

// StarPU-MPI runs once in a process.
std::atomic<bool> a_cluster_lives = false;

std::size_t hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

std::string cause_of(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const std::bad_alloc&) {
  return "out of memory";
} catch (const std::exception& error) {
  return error.what();
} catch (...) {
  return "an unknown exception";
}

}  // namespace

ClusterState::ClusterState(std::optional<int> communicator) : process_(getpid()) {
  if (a_cluster_lives.exchange(true)) {
    throw ArgumentError("Cluster: another one, or one of its matrices, is still alive");
  }
  try {
    const NoTraps no_traps;
    network_ = runtime::Network::connect(communicator);
    start();
  } catch (...) {
    a_cluster_lives = false;
    throw;
  }
  network_->before_finalizing = [this] { leave(); };
}

ClusterState::~ClusterState() {
  if (!network_->is_busy) leave();
  network_->before_finalizing = nullptr;
  // MPI is the parent's, or still has our vote or our tiles to send.
  if (process_ != getpid() || is_unheard_ || network_->is_busy) {
    static_cast<void>(network_.release());  // NOLINT(bugprone-unused-return-value)
  }
  network_.reset();
  a_cluster_lives = false;
}

void ClusterState::start() {
  const runtime::NodePartition share = share_of_node();
  together("Cluster", [&] { engine_ = current_engine(share); });
  for (const auto& [cores, gpus] :
       from_each(std::array<Index, 2>{engine_->info().cpu_workers, engine_->gpu_count()})) {
    most_cores_ = std::max(most_cores_, cores);
    most_gpus_ = std::max(most_gpus_, gpus);
  }
  const auto start_messages = [&] {
    network_->start_messages();
    has_messages_ = true;
  };
  try {
    together("Cluster", [&] { runtime::check_variables_of(start_messages, [] {}); });
  } catch (...) {
    stop_messages();  // Collective, so not the task of a rank with a bad variable alone.
    throw;
  }
}

// Ranks that a launcher has given cores or GPUs of their own keep them all.
runtime::NodePartition ClusterState::share_of_node() const {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string cores;
  for (const runtime::Affinity mask = runtime::Affinity::of_this_process();
       const int cpu : mask.cpus()) {
    cores += fmt::format("{};", cpu);
  }
  std::string gpus;
  for (const char* variable : {"CUDA_VISIBLE_DEVICES", "STARPU_WORKERS_CUDAID"}) {
    const char* value = std::getenv(variable);
    gpus += fmt::format("{};", value != nullptr ? value : "all");
  }
  const std::array mine{hash_of(host.data()), hash_of(cores), hash_of(gpus)};
  const auto all = from_each(mine);
  const auto among_those_with_the_same = [&](std::size_t part) {
    runtime::Partition share{0, 0};
    for (int other = 0; other < size(); ++other) {
      if (all[other][0] != mine[0] || all[other][part] != mine[part]) continue;
      ++share.count;
      if (other < rank()) ++share.index;
    }
    return share;
  };
  return {among_those_with_the_same(1), among_those_with_the_same(2),
          among_those_with_the_same(0).count};
}

const std::shared_ptr<ClusterState>& ClusterState::of(const Cluster& cluster) {
  if (!cluster.state_) throw ArgumentError("this Cluster has been moved from");
  return cluster.state_;
}

void ClusterState::check_root(std::string_view call, int root) const {
  if (root < 0 || root >= size()) {
    Name{call, "root"}.refuse(fmt::format("is {}, and there are {} ranks", root, size()));
  }
}

void ClusterState::together(const std::string& call, const std::function<void()>& step) {
  if (process_ != getpid()) throw Error("a Cluster cannot be used in a forked child");
  if (!ended_why_.empty()) throw Error(ended_why_);
  if (settled_depth_ > 0) std::rethrow_exception(agreed_);
  std::exception_ptr failure;
  const Index depth = ++depth_;
  try {
    step();
  } catch (...) {
    failure = std::current_exception();
  }
  depth_ = depth - 1;
  if (settled_depth_ > 0) {
    if (settled_depth_ == depth) settled_depth_ = 0;
    std::rethrow_exception(failure ? agreed_ = failure : agreed_);
  }
  try {
    agree(call, failure);
  } catch (...) {
    agreed_ = std::current_exception();
    throw;
  }
}

void ClusterState::agree(const std::string& call, const std::exception_ptr& failure) {
  if (!ended_why_.empty()) throw Error(ended_why_);
  Verdict verdict = Verdict::fine;
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const ArgumentError&) {
    verdict = Verdict::bad_argument;
  } catch (const runtime::RemoteFailure&) {
    verdict = Verdict::hearsay;
  } catch (...) {
    verdict = Verdict::error;
  }

  const std::vector<Vote> votes = from_each(Vote{hash_of(call), verdict, depth_ + 1});
  const Index outermost = std::ranges::min(votes, {}, &Vote::depth).depth;
  if (outermost <= depth_) settled_depth_ = outermost;
  const auto worst = std::max_element(votes.begin(), votes.end(),
                                      [](Vote a, Vote b) { return a.verdict < b.verdict; });
  const int culprit = narrow(worst - votes.begin());
  if (worst->verdict >= Verdict::leaving) {
    ended_why_ = fmt::format("rank {} has left the cluster{}", culprit,
                             worst->verdict == Verdict::unwinding ? ", by an exception" : "");
    throw Error(ended_why_);
  }
  if (worst->verdict != Verdict::fine) {
    const std::string message =
        fmt::format("rank {}: {}", culprit, text_of(culprit, failure ? cause_of(failure) : ""));
    if (verdict > Verdict::hearsay) std::rethrow_exception(failure);
    if (worst->verdict == Verdict::bad_argument) throw ArgumentError(message);
    throw Error(message);
  }
  for (int other = 1; other < size(); ++other) {
    if (votes[other].call == votes[0].call && votes[other].depth == votes[0].depth) continue;
    const std::string first = text_of(0, call);
    throw ArgumentError(fmt::format("the ranks disagree: rank 0 calls {}, and rank {} calls {}",
                                    first, other, text_of(other, call)));
  }
}

std::string ClusterState::text_of(int rank, std::string mine) const {
  std::size_t length = mine.size();
  network_->broadcast(std::as_writable_bytes(std::span(&length, 1)), rank);
  mine.resize(length);
  network_->broadcast(std::as_writable_bytes(std::span(mine)), rank);
  return mine;
}

Report ClusterState::run(Call& call, const runtime::Policy& policy, Index room_for_messages,
                         const std::function<void(runtime::Graph&)>& submit) {
  const runtime::Network::Busy busy(*network_, true);
  runtime::Graph graph = call.graph(policy);
  std::exception_ptr hearsay;
  try {
    graph.span(*network_, room_for_messages);
    submit(graph);
  } catch (const runtime::RemoteFailure&) {
    hearsay = std::current_exception();  // All ranks have stopped at this point.
  } catch (...) {
    if (std::current_exception() == agreed_) throw;
    // The others wait for messages that only the rest of the graph would send.
    network_->abort(cause_of(std::current_exception()).c_str());
  }
  Report report;
  together("its tasks", [&] {
    report = call.finish(graph);
    if (hearsay) std::rethrow_exception(hearsay);
  });
  return report;
}

// This meets the other ranks' next step, whichever that is, so none of them waits for ever.
void ClusterState::leave() noexcept try {
  if (process_ != getpid()) return;
  if (ended_why_.empty()) {
    ended_why_ = "the Cluster cannot be used after MPI_Finalize";
    // The handler of an exception must get its turn, whatever the others are waiting for.
    constexpr double patience = 3;
    const bool unwinds = std::uncaught_exceptions() > 0;
    const Vote last{0, unwinds ? Verdict::unwinding : Verdict::leaving, depth_ + 1};
    is_unheard_ = !network_->say_last(std::as_bytes(std::span(&last, 1)),
                                      unwinds ? patience : std::numeric_limits<double>::infinity());
  }
  stop_messages();
} catch (const std::exception&) {
  // MPI has failed, and nobody is left to tell.
}

void ClusterState::stop_messages() {
  if (!std::exchange(has_messages_, false)) return;
  const runtime::Activity activity(*engine_);
  network_->stop_messages();
}

}  // namespace starling::api
