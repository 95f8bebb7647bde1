// Sparse matrices in row blocks over the ranks, and their solvers.
#include <fmt/format.h>

#include <numeric>

#include "api/distributed/state.hpp"
#include "api/sparse/csr.hpp"
#include "api/sparse/krylov_options.hpp"
#include "planning/krylov_problem.hpp"

namespace starling {
namespace api {

template <class T>
struct DistributedCsrState {
  DistributedCsrState(std::shared_ptr<ClusterState> ranks, const CsrView<T>& rows)
      : cluster(std::move(ranks)), local(rows) {}

  std::shared_ptr<ClusterState> cluster;
  CsrView<T> local;
  std::shared_ptr<const SparseData<T>> copy;  ///< Unless the rows are the caller's.
  std::string name;
  Index first_row = 0;
  std::optional<algorithms::RowBlocks<T>> blocks;
  mutable algorithms::KnownCondition condition;
};

namespace {

constexpr std::string_view spreading = "DistributedCsr";

/// This rank's rows, checked and cut as for a system of their own.
template <Scalar T>
algorithms::RowBlocks<T> own_blocks(const DistributedCsrState<T>& a, const Options& options) {
  Call call(spreading, options);
  CsrSource<T> source = locate_csr<T>(call, a.local, {spreading}, {});
  source.first_row = a.first_row;
  constexpr Index longest_block = Index{1} << 26;  // So that it fits in a message.
  const Index tile =
      a.local.rows > longest_block && options.tile == 0 ? longest_block : options.tile;
  const SparsePlan plan =
      plan_prepared<T>(call.planner(), facts_of(source), std::min(tile, longest_block));
  runtime::Graph graph = call.graph();
  algorithms::RowBlocks<T> blocks(graph, source, plan.layout, true);
  call.finish(graph);
  return blocks;
}

/// Stands in for the callers' `progress`, so that all ranks stop at once.
struct JointProgress {
  ClusterState& cluster;
  const KrylovOptions callers;
  runtime::Graph* graph = nullptr;

  static bool report(Index iterations, double residual, void* context) {
    JointProgress& self = *static_cast<JointProgress*>(context);
    self.graph->ledger()->wait_for_tasks(0);  // No message may be under way.
    const runtime::Network::Busy idle(self.cluster.network(), false);
    bool goes_on = true;
    self.cluster.together("progress", [&] {
      if (self.callers.progress == nullptr) return;
      goes_on = self.callers.progress(iterations, residual, self.callers.context);
    });
    const std::vector<char> votes = self.cluster.from_each<char>(goes_on ? 1 : 0);
    return std::count(votes.begin(), votes.end(), 0) == 0;
  }
};

template <Scalar T>
KrylovResult iterate_spread(const KrylovMethod& method, algorithms::KrylovSolver<T> solver,
                            const DistributedCsrState<T>& a, VectorView<const T> b, VectorView<T> x,
                            const KrylovOptions& given) {
  ClusterState& cluster = *a.cluster;
  const algorithms::RowBlocks<T>& blocks = *a.blocks;
  std::optional<Call> call;
  KrylovOptions options;
  codelets::CallersRoutines<T> routines;
  algorithms::Blocks<T> b_tiles;
  algorithms::Blocks<T> x_tiles;
  cluster.together(fmt::format("{}({})", method.name, a.name), [&] {
    options = understood(method.name, given);
    routines = resolve_krylov_options<T>(method, options, a.local.columns, a.local.rows);
    if (options.preconditioner == Preconditioner::amg)
      Name{method.name, "options.preconditioner"}.refuse("is amg, which runs on one rank only");
    check_entries(method, blocks, options);
    const Name output{method.name, "x"};
    const View<const T> b_column = column_of({method.name, "b"}, b, a.local.rows);
    const View<T> x_column = column_of(output, x, a.local.rows);
    check_apart(output, x_column, "b", b_column);
    call.emplace(method.name, options);
    if (a.local.rows > 0) locate_csr(*call, a.local, output, x_column);
    b_tiles = blocks.vector_in(b_column, call->locate("b", b_column));
    x_tiles = blocks.vector_in(x_column, call->locate("x", x_column));
  });
  cluster.together(
      fmt::format(
          "{}(tolerances {} and {}, {} iterations, restart {}, preconditioner {}, first guess {}, "
          "confirm {})",
          method.name, options.tolerance, options.absolute_tolerance, options.max_iterations,
          options.restart, routines.any() ? -1 : static_cast<Index>(options.preconditioner),
          options.first_guess, options.confirm),
      [] {});
  if (a.local.columns == 0) {
    if (options.history != nullptr) *options.history = {0};
    return {};
  }

  JointProgress progress{cluster, options};
  const std::vector<char> wants = cluster.from_each<char>(options.progress != nullptr ? 1 : 0);
  const bool reports = std::count(wants.begin(), wants.end(), 1) > 0;
  options.progress = reports ? JointProgress::report : nullptr;
  options.context = &progress;
  // The halos of a few products, and some hundred short messages.
  const Index room = (Index{8} << 20) + 2 * a.local.rows * Index{sizeof(T)};
  KrylovResult result;
  const Report report = cluster.run(*call, {}, room, [&](runtime::Graph& graph) {
    progress.graph = &graph;
    algorithms::KrylovJob<T> job{blocks,      b_tiles, x_tiles, method.name,
                                 a.condition, options, routines};
    job.fence = [&] {
      graph.ledger()->wait_for_tasks(0);
      // Otherwise a rank that is ahead could send us a message that is still arriving afterwards.
      static_cast<void>(cluster.from_each<char>(0));
    };
    result = solver(graph, job);
  });
  result.report = report;
  return result;
}

/// The first row of each rank, and the end. A row weighs as much as a few entries.
template <Scalar T>
std::vector<Index> even_rows(const SparseData<T>& a, Index ranks) {
  if (a.rows < 0 || std::ssize(a.row_start) != a.rows + 1 || a.row_start.front() != 0 ||
      !std::is_sorted(a.row_start.begin(), a.row_start.end()) ||
      a.row_start.back() != std::ssize(a.values) || a.values.size() != a.column_index.size()) {
    Name{"scatter", "whole.row_start"}.refuse("must rise from 0 to the number of entries");
  }
  const auto work_before = [&](Index row) { return real_of(a.row_start[row] + 8 * row); };
  std::vector<Index> bounds{0};
  for (Index rank = 1, row = 0; rank < ranks; ++rank) {
    while (work_before(row) * real_of(ranks) < work_before(a.rows) * real_of(rank)) ++row;
    bounds.push_back(row);
  }
  bounds.push_back(a.rows);
  return bounds;
}

}  // namespace
}  // namespace api

template <Scalar T>
DistributedCsr<T>::DistributedCsr(const Cluster& cluster, const CsrView<T>& local,
                                  const Options& options)
    : state_(std::make_shared<api::DistributedCsrState<T>>(api::ClusterState::of(cluster), local)) {
  api::ClusterState& ranks = *state_->cluster;
  const std::string call =
      fmt::format("{}({}-matrix of {} columns, base {})", api::spreading,
                  perfmodels::precision_of<T>, local.columns, static_cast<Index>(local.base));
  ranks.together(call, [&] { api::check_csr(api::spreading, local); });
  const std::vector<Index> rows = ranks.from_each(local.rows);
  state_->first_row = std::accumulate(rows.begin(), rows.begin() + ranks.rank(), Index{0});

  std::optional<algorithms::RowBlocks<T>> own;
  ranks.together(call, [&] {
    api::check_square({api::spreading, "the matrix of all ranks' rows"},
                      {std::accumulate(rows.begin(), rows.end(), Index{0}), local.columns});
    if (std::ssize(rows) - std::count(rows.begin(), rows.end(), 0) > codelets::most_row_blocks) {
      throw ArgumentError(fmt::format("{}: at most {} ranks may have rows", api::spreading,
                                      codelets::most_row_blocks));
    }
    const Options settings = api::understood(api::spreading, options);
    if (local.rows > 0) own.emplace(api::own_blocks(*state_, settings));
  });
  algorithms::RowSurvey whole;
  for (const auto& part : ranks.from_each(own ? own->survey : whole)) whole.include(part);
  ranks.together(call, [&] {
    if (!own) return;
    const api::Call shifting(api::spreading, api::understood(api::spreading, options));
    runtime::Graph graph = shifting.graph();
    own->shift_into_range(graph, whole);
    shifting.finish(graph);
  });
  state_->blocks.emplace(own ? &*own : nullptr, ranks.rank(), local.base,
                         cluster.all_gather(own ? own->outlines(ranks.rank())
                                                : std::vector<algorithms::BlockOutline>{}));
  state_->name = fmt::format("matrix {}", ranks.next_serial());
}

template <Scalar T>
SparseData<T> detail::scatter_rows(const Cluster& cluster, const SparseData<T>& whole, int root) {
  std::vector<Index> bounds;
  std::vector<std::int64_t> lengths;
  cluster.together([&] {
    api::ClusterState::of(cluster)->check_root("scatter", root);
    if (cluster.rank() != root) return;
    bounds = api::even_rows(whole, cluster.size());
    bounds.push_back(whole.columns);
    for (Index i = 0; i < whole.rows; ++i)
      lengths.push_back(whole.row_start[i + 1] - whole.row_start[i]);
  });
  bounds = cluster.broadcast(bounds, root);
  SparseData<T> part{bounds[cluster.rank() + 1] - bounds[cluster.rank()], bounds.back()};
  for (const std::int64_t length : cluster.scatter(lengths, part.rows, root)) {
    part.row_start.push_back(part.row_start.back() + length);
  }
  part.column_index = cluster.scatter(whole.column_index, part.row_start.back(), root);
  part.values = cluster.scatter(whole.values, part.row_start.back(), root);
  return part;
}

template <Scalar T>
DistributedCsr<T> DistributedCsr<T>::scatter(const Cluster& cluster, const SparseData<T>& whole,
                                             int root, const Options& options) {
  const auto part = std::make_shared<SparseData<T>>(detail::scatter_rows(cluster, whole, root));
  DistributedCsr result(cluster, part->view(), options);
  result.state_->copy = part;
  return result;
}

template <Scalar T>
Index DistributedCsr<T>::rows() const {
  return local().columns;
}

template <Scalar T>
Index DistributedCsr<T>::first_row() const {
  return api::Distributed::state(*this).first_row;
}

template <Scalar T>
const CsrView<T>& DistributedCsr<T>::local() const {
  return api::Distributed::state(*this).local;
}

#define DEFINE(solver)                                                                         \
  template <Scalar T>                                                                          \
  KrylovResult solver(const DistributedCsr<T>& a, std::type_identity_t<VectorView<const T>> b, \
                      std::type_identity_t<VectorView<T>> x, const KrylovOptions& options) {   \
    return api::iterate_spread<T>(algorithms::solver##_method, algorithms::solver<T>,          \
                                  api::Distributed::state(a), b, x, options);                  \
  }                                                                                            \
  STARLING_INSTANTIATE_KRYLOV(solver, DistributedCsr, VectorView)
STARLING_FOR_EACH_KRYLOV_METHOD(DEFINE)
#undef DEFINE

STARLING_INSTANTIATE(class DistributedCsr)
STARLING_INSTANTIATE_FUNCTION(detail::scatter_rows)

}  // namespace starling
