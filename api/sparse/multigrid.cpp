#include "api/sparse/multigrid.hpp"

#include <fmt/format.h>

#include "api/solve/host_matrix.hpp"

namespace starling::api {
namespace {

template <Scalar T>
void require_host_room(const Call& call, const algorithms::CsrSource<T>& a, Index vectors) {
  const Name name{a.call, "options.preconditioner"};
  if (a.entries > codelets::Csr<T>::most_entries)
    name.refuse(
        fmt::format("is amg, which takes at most {} entries", codelets::Csr<T>::most_entries));
  const double memory = call.host_room();
  if (const double bytes = bytes_for_multigrid<T>(a.entries, vectors); bytes > memory) {
    name.refuse(fmt::format("is amg, whose set-up needs about {}, and memory has {} for it",
                            size_text(bytes), size_text(memory)));
  }
}

/// On the calling thread, from the caller's arrays or a copy of them.
template <Scalar T>
void set_up_on_host(const algorithms::CsrSource<T>& source, codelets::MultigridJob<T>& job) {
  const HostMatrix<T> a(source);
  std::vector<std::int32_t> starts;
  runtime::Cpu cpu;
  codelets::SetUpMultigrid<T>::cpu(cpu, a.as_block(starts), &job);
}

}  // namespace

template <Scalar T>
void Multigrid<T>::inherit(Multigrid& earlier) {
  const std::lock_guard lock(earlier.mutex_);
  vectors_ = earlier.vectors_;
  transfers_ = earlier.transfers_;
}

template <Scalar T>
std::shared_ptr<const algorithms::Hierarchy<T>> Multigrid<T>::hierarchy(
    Call& call, runtime::Graph& graph, const algorithms::CsrSource<T>& a,
    const algorithms::RowBlocks<T>& blocks, View<const T> near_null_space) {
  const Name name{a.call, "options.near_null_space"};
  if (call.locate(name.argument, near_null_space).kind == MemoryKind::device)
    name.refuse("must lie in host memory");
  std::vector<Double<T>> vectors;
  for (Index j = 0; j < near_null_space.columns; ++j)
    vectors.insert(vectors.end(), &near_null_space(0, j), &near_null_space(0, j) + a.view.rows);
  if (!std::ranges::all_of(vectors, [](auto entry) { return std::isfinite(std::abs(entry)); }))
    name.refuse("has a NaN or an infinity");
  codelets::MultigridJob<T> job{
      blocks.survey.shift, view(vectors, a.view.rows, near_null_space.columns), graph.team(),
      std::bind_front(&runtime::Engine::lend_on_gpu, call.engine()), keeps_prolongators_};
  {
    const std::lock_guard lock(mutex_);
    if (latest_ && vectors == vectors_) return latest_;
    if (vectors == vectors_) job.transfers = transfers_;
  }

  // A task needs all of A on one worker.
  const algorithms::RowBlock<T>& first = blocks.blocks.front();
  if (blocks.cuts.count() == 1 && a.entries <= codelets::Csr<T>::most_entries) {
    if (first.placement != Placement::gpu) require_host_room(call, a, near_null_space.columns);
    graph.submit<codelets::SetUpMultigrid<T>>({.placement = first.placement}, read(first.rows),
                                              &job);
    graph.wait();
  }
  if (job.levels.empty()) {
    require_host_room(call, a, near_null_space.columns);
    set_up_on_host(a, job);
  }
  const auto made =
      std::make_shared<const algorithms::Hierarchy<T>>(job.levels, job.location, blocks.cuts);
  const std::lock_guard lock(mutex_);
  vectors_ = std::move(vectors);
  transfers_ = std::move(job.transfers);
  return latest_ = made;
}

STARLING_INSTANTIATE(class Multigrid)

}  // namespace starling::api
