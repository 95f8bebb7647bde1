#include "planning/dry_run.hpp"

#include <mutex>

namespace starling::planning {
namespace {

/// Adds `weight` times `part`, and returns the codelet's place.
std::size_t include(TaskCounts& counts, const TaskCounts::OfCodelet& part, double weight) {
  auto found = std::ranges::find(counts.codelets, part.variants, &TaskCounts::OfCodelet::variants);
  if (found == counts.codelets.end()) found = counts.codelets.insert(found, {part.variants});
  counts.tasks += weight * part.tasks;
  found->tasks += weight * part.tasks;
  found->on_critical_path += weight * part.on_critical_path;
  for (const auto member : {&Cost::flops, &Cost::bytes, &Cost::steps})
    found->cost.*member += weight * part.cost.*member;
  return found - counts.codelets.begin();
}

}  // namespace

void DryRun::add(const runtime::Variants& variants) {
  const runtime::Task& task = *variants.front();
  TaskCounts::OfCodelet one{.tasks = 1, .cost = task.cost()};
  for (const auto& variant : variants) one.variants.push_back(&variant->kernel());
  Chain chain;
  for (const runtime::Access& access : task.accesses()) {
    if (const Chain& before = tiles_[access.tile].writers; before.size() > chain.size())
      chain = before;
  }
  chain.push_back(include(counts_, one, 1));
  for (const runtime::Access& access : task.accesses()) {
    TileRecord& tile = tiles_[access.tile];
    const double bytes = tile.is_in_a ? real_of(access.tile->home().size()) : 0;
    if (!std::exchange(tile.was_read, true)) counts_.bytes_read += bytes;
    if (access.mode == runtime::Mode::read) continue;
    if (std::exchange(tile.writers, chain).empty()) counts_.bytes_written += bytes;
  }
  if (chain.size() > longest_.size()) longest_ = chain;
}

TaskCounts DryRun::run(Loop loop, Index side, Index tile, Index width, Index more_rows) {
  constexpr std::size_t most_remembered = 4096;
  static std::mutex mutex;
  // Never freed, since another thread may be here while the process exits.
  static auto& known = *new std::map<std::array<Index, 5>, TaskCounts>;
  const std::array key{reinterpret_cast<Index>(loop), side, tile, width, more_rows};
  // A forked child may have inherited it locked.
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (const auto found = lock ? known.find(key) : known.end(); found != known.end())
    return found->second;

  DryRun dry(side, tile, width, more_rows);
  loop(dry);
  for (const std::size_t codelet : dry.longest_) ++dry.counts_.codelets[codelet].on_critical_path;
  if (lock && known.size() >= most_remembered) known.clear();
  if (lock) known.emplace(key, dry.counts_);
  return dry.counts_;
}

TaskCounts DryRun::count(Loop loop, Index order, Index tile, Index width, Index more_rows) {
  if (order <= tile) return run(loop, 1, order, width, more_rows);
  constexpr Index runs = 4;
  TaskCounts counts;
  for (Index side = 1; side <= runs; ++side) {
    double weight = 1;  // Lagrange's.
    for (Index other = 1; other <= runs; ++other) {
      if (other != side)
        weight *= (real_of(order) / real_of(tile) - real_of(other)) / real_of(side - other);
    }
    const TaskCounts part = run(loop, side, tile, width, more_rows);
    for (const TaskCounts::OfCodelet& each : part.codelets) include(counts, each, weight);
    counts.bytes_read += weight * part.bytes_read;
    counts.bytes_written += weight * part.bytes_written;
  }
  return counts;
}

}  // namespace starling::planning
