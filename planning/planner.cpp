#include "planning/planner.hpp"

#include <bit>
#include <cmath>
#include <cstdlib>

namespace starling::planning {
namespace {

// Of CUDA, which each wait their turn while another thread keeps the driver busy.
constexpr double calls_in_a_task = 5;
constexpr double calls_in_a_copy = 3;

}  // namespace

const runtime::GpuOutlook& Planner::outlook(runtime::Look look) const {
  if (outlook_ && look <= deepest_look_) return *outlook_;
  const runtime::GpuOutlook seen = machine_.look_at_gpus(look);
  if (!outlook_) outlook_ = seen;
  outlook_->capacity = seen.capacity;
  outlook_->is_full = seen.is_full;
  deepest_look_ = look;
  return *outlook_;
}

Index Planner::cores() const {
  if (machine_.cores == 0 || placement_ == Placement::gpu) return 0;
  return limits_.one_core ? 1 : machine_.cores;
}

Index Planner::gpus() const {
  if (machine_.gpus == 0 || placement_ == Placement::cpu) return 0;
  using enum runtime::Look;
  if (cores() > 0 && !outlook(limits_.takes_full_gpu ? at_driver : at_memory_too)
                          .is_worth_trying(limits_.takes_full_gpu))
    return 0;
  return limits_.gpus != 0 ? std::popcount(limits_.gpus) : machine_.gpus;
}

bool Planner::has_gpu_scratch(double bytes) const {
  using enum runtime::Look;
  constexpr double little = 4 << 20;  // See `GpuMemory::scratch`.
  return 16 * bytes <=
         real_of(outlook(bytes <= little ? at_recent_memory : at_memory_too).capacity);
}

bool Planner::allows(const Kernel& kernel, Processor processor, const Cost& cost) const {
  return !kernel.is_emulated() || (processor == Processor::cuda && may_emulate() &&
                                   machine_.models->is_contender(kernel, cost));
}

double Planner::prior(const Kernel& kernel, Processor processor, const Cost& cost) const {
  return allows(kernel, processor, cost) ? machine_.models->prior(kernel, processor, cost)
                                         : HUGE_VAL;
}

double Planner::body(const Kernel& kernel, Processor processor, const Cost& cost) const {
  return allows(kernel, processor, cost) ? machine_.models->predict(kernel, processor, cost)
                                         : HUGE_VAL;
}

double Planner::overhead(Processor processor) const {
  const double waits = processor == Processor::cuda ? calls_in_a_task * driver_delay() : 0;
  return runtime::task_overhead[processor] + waits;
}

double Planner::task(const Kernel& kernel, Processor processor, const Cost& cost) const {
  return body(kernel, processor, cost) + overhead(processor);
}

double Planner::fetch(MemoryKind kind, Processor processor, double bytes) const {
  const bool to_gpu = processor == Processor::cuda;
  if (to_gpu == (kind == MemoryKind::device)) return 0;
  return copy(runtime::link_for(to_gpu ? kind : MemoryKind::pinned, to_gpu), bytes);
}

double Planner::give_back(MemoryKind kind, Processor processor, double bytes) const {
  const bool from_gpu = processor == Processor::cuda;
  if (from_gpu == (kind == MemoryKind::device)) return 0;
  return copy(runtime::link_for(from_gpu ? kind : MemoryKind::pinned, !from_gpu), bytes);
}

double Planner::copy(perfmodels::Link link, double bytes) const {
  if (bytes <= 0) return 0;
  return machine_.models->predict(link, bytes) + calls_in_a_copy * outlook().delay;
}

double Planner::copy_inline(MemoryKind kind, double bytes) const {
  if (kind == MemoryKind::device) return 0;
  // Beyond these sizes, overlapping the copies and staging them on many threads both pay.
  const double most = kind == MemoryKind::pinned ? 32 << 20 : 8 << 20;
  if (kind == MemoryKind::managed || bytes > most || 64 * bytes > gpu_capacity()) return HUGE_VAL;
  const double packed_per_second = std::max(12e9, 5e9 * real_of(machine_.cores));
  const double on_bus = copy(perfmodels::Link::pinned_to_gpu, bytes);
  return kind == MemoryKind::pinned ? on_bus : std::max(on_bus, bytes / packed_per_second);
}

double Planner::pinning(double bytes) const {
  static const bool is_forbidden = [] {
    const char* setting = std::getenv("STARLING_PINNING");
    return setting != nullptr && std::string_view(setting) == "0";
  }();
  if (is_forbidden || outlook().delay > 0) return std::numeric_limits<double>::infinity();
  constexpr double with_unpinning = 1.5;
  return with_unpinning * machine_.models->predict(perfmodels::Link::pinning, bytes);
}

bool Planner::gpu_dominates(const Kernel& gemm) const {
  const auto cube = [&](Processor processor) { return body(gemm, processor, {2e10}); };
  return gpus() > 0 &&
         (cores() == 0 || cube(Processor::cpu) / real_of(cores()) > 8 * cube(Processor::cuda));
}

bool Planner::is_better(const Plan& one, const Plan& other) const {
  if (const Experiment* experiment = Experiment::current) {
    if ((one.route == experiment->route) != (other.route == experiment->route))
      return one.route == experiment->route;
  }
  return expected(one) < expected(other);
}

runtime::TileShape Planner::matrix_tiles(Index rows, Index columns, const Kernel& gemm,
                                         Index element_bytes) const {
  const double entries = real_of(rows) * real_of(columns);

  // A GPU wants few tiles, of which it can hold a good many; cores want a few tiles each.
  const double area = gpu_dominates(gemm)
                          ? std::clamp(gpu_capacity() / 32 / real_of(element_bytes), 0x1p12, 0x1p24)
                          : std::clamp(entries / (4 * real_of(cores())), 0x1p14, 0x1p20);
  const auto power_of_two = [](double value) {
    return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(value)));
  };
  const Index side = power_of_two(std::sqrt(area));
  const auto along = [&](Index across) {
    return power_of_two(area / real_of(std::clamp<Index>(across, 1, side)));
  };
  return {along(columns), along(rows)};
}

Plan CallKind::plan(Route route, double seconds, const runtime::Policy& policy) const {
  if (name.empty()) return {route, policy, {{}, work, seconds}};
  // Users' stores have these names.
  constexpr std::array routes{"direct", "resident", "cpu",     "gpu",
                              "gpus",   "hybrid",   "pinning", "shared"};
  // To the cores, pinned memory is like any other.
  const bool is_plain =
      memory == MemoryKind::pinned && (route == Route::direct || route == Route::cpu);
  std::string key{precision, '_'};
  key.append(name).append("/").append(routes.at(static_cast<std::size_t>(route))).append("/");
  return {route,
          policy,
          {key.append(to_string(is_plain ? MemoryKind::pageable : memory)), work, seconds}};
}

Index even_piece(Index extent, Index wanted, Index granule) {
  if (wanted >= extent) return extent;
  return std::min(round_up(divide_up(extent, divide_up(extent, wanted)), granule), extent);
}

}  // namespace starling::planning
