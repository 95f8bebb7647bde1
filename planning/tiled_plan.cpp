#include "planning/tiled_plan.hpp"

#include "planning/choose.hpp"

namespace starling::planning {
namespace {

class TiledRoutes final : public Routes<TiledPlan> {
 public:
  TiledRoutes(const Planner& planner, const TiledAlgorithm& algorithm, const TiledProblem& problem)
      : Routes(planner), algorithm_(algorithm), problem_(problem) {}

 private:
  [[nodiscard]] TiledPlan direct() const override {
    constexpr double tiny = 1 << 14;  // Counting its tasks would take as long as running them.
    if (const double volume = real_of(rows_) * real_of(n_) * real_of(n_ + problem_.right_sides);
        volume < tiny) {
      return {CallKind{}.plan(Route::direct, planner_.prior({}, Processor::cpu, {volume}),
                              {.direct = true}),
              inline_tile_, problem_.right_sides};
    }
    return untiled(Route::direct, &Planner::prior, Processor::cpu, {.direct = true});
  }

  [[nodiscard]] Candidate resident() const override {
    const bool writes_b = problem_.right_sides > 0 && !algorithm_.sums_over_b;
    constexpr double triangle = 0.6;  // Of the square, with its strips' corners.
    double copies =
        (writes_b ? 1 : 2) * triangle * planner_.copy_inline(problem_.memory, bytes(rows_, n_));
    if (problem_.right_sides > 0) {
      copies += (writes_b ? 2 : 1) *
                planner_.copy_inline(problem_.memory_of_b, bytes(rows_, problem_.right_sides));
    }
    if (std::isinf(copies)) return {};
    TiledPlan result = untiled(Route::resident, &Planner::body, Processor::cuda,
                               {.direct = true, .placement = Placement::gpu});
    result.estimate.seconds += copies;
    // So long a call does not feel the workers' waking, and only in tiles is most of it emulated.
    constexpr double long_seconds = 0.1;
    if (result.estimate.seconds > long_seconds && planner_.may_emulate()) return {};
    return result;
  }

  [[nodiscard]] Candidate on_cores() const override {
    return fastest(algorithm_.cpu_tiles, [&](Index wanted) {
      constexpr Processor cpu = Processor::cpu;
      const Index tile = tile_near(wanted);
      const Index width = width_near(wanted, tile);
      const TaskCounts counts = count(tile, width);
      const auto [work, chain] = price(counts, &Planner::task, cpu);
      const double path = algorithm_.sums_over_b ? blocks(width) * chain : chain;
      // What a model by flops does not see: each task packs its tiles anew. And one thread submits.
      const double spread =
          blocks(width) * std::max(work * (1 + 64 / real_of(tile)) / real_of(planner_.cores()),
                                   counts.tasks * runtime::task_overhead.cpu);
      const double moves = fetch(cpu, counts.bytes_read) +
                           planner_.give_back(problem_.memory, cpu, counts.bytes_written) +
                           moves_of_b(cpu);
      return plan(
          Route::cpu, tile, width,
          Planner::cores_wake_up + std::max(spread, path) + 0.2 * std::min(spread, path) + moves,
          {.placement = Placement::cpu});
    });
  }

  /// Of A, only the first column's way up and the last tile's way down are not hidden.
  [[nodiscard]] Candidate on_gpu() const override {
    // A view in device memory takes none of its GPU's capacity. Other GPUs would need copies.
    const bool a_is_in_place = problem_.memory == MemoryKind::device && planner_.gpus() == 1;
    const bool all_in_place =
        a_is_in_place && (problem_.right_sides == 0 || problem_.memory_of_b == MemoryKind::device);
    const auto is_too_large = [&](Index tile) {
      return !all_in_place && 12 * tile_bytes(tile) > planner_.gpu_capacity();
    };
    if (algorithm_.in_block_columns && planner_.cores() > 0 && is_too_large(8)) return {};
    return fastest(algorithm_.gpu_tiles, [&](Index wanted) {
      constexpr Processor gpu = Processor::cuda;
      while (wanted > (algorithm_.in_block_columns ? 8 : 32) && is_too_large(wanted)) wanted /= 2;
      const Index tile = tile_near(wanted);
      const Index width = width_near(wanted, tile);
      const TaskCounts counts = count(tile, width);
      const bool fits =
          all_in_place ||
          (a_is_in_place ? 0 : counts.bytes_read) + bytes(rows_, tile) <= planner_.gpu_capacity();
      // Without room, about a tile crosses the bus for each task.
      const double traffic =
          fits ? counts.bytes_read : blocks(width) * counts.tasks * tile_bytes(tile);
      const double work =
          blocks(width) * price(counts, &Planner::task, gpu).work / real_of(planner_.gpus());
      const double ends = fetch(gpu, bytes(rows_, tile)) + moves_of_b(gpu) +
                          planner_.give_back(problem_.memory, gpu,
                                             std::min(counts.bytes_written, tile_bytes(tile)));
      // The window holds schedulers that ignore priorities to the order of the loop.
      TiledPlan result =
          plan(Route::gpu, tile, width,
               Planner::wake_up + ends + std::max(work, fetch(gpu, traffic - bytes(rows_, tile))),
               {.placement = Placement::gpu,
                .prefetch = true,
                .window = (fits ? 32 : 4) * planner_.gpus()});
      result.fits_gpu = fits;
      return result;
    });
  }

  [[nodiscard]] Candidate shared(const TiledPlan& cores, const TiledPlan& gpu) const override {
    if (algorithm_.name.empty()) return {};
    const double together = 1 / (1 / cores.estimate.seconds + 1 / gpu.estimate.seconds);
    // The GPU gets its share as the cores' small tiles.
    const double gpu_tasks = blocks(cores.width) * count(cores.tile, cores.width).tasks * together /
                             gpu.estimate.seconds;
    return plan(Route::shared, cores.tile, cores.width,
                1.3 * together + gpu_tasks * planner_.overhead(Processor::cuda), {});
  }

  using Model = double (Planner::*)(const Kernel&, Processor, const Cost&) const;

  [[nodiscard]] TaskCounts::Seconds price(const TaskCounts& counts, Model model,
                                          Processor processor) const {
    return counts.priced_by([&](const Kernel& kernel, const Cost& cost) {
      return (planner_.*model)(kernel, processor, cost);
    });
  }

  [[nodiscard]] TiledPlan untiled(Route route, Model model, Processor processor,
                                  const runtime::Policy& policy) const {
    return plan(route, inline_tile_, problem_.right_sides, price(whole(), model, processor).work,
                policy);
  }

  template <class PlanFor>
  static Candidate fastest(const std::array<Index, 4>& tiles, PlanFor plan_for) {
    Candidate best;
    for (const Index wanted : tiles) {
      if (wanted == 0) continue;
      TiledPlan next = plan_for(wanted);
      if (!best || next.estimate.seconds < best->estimate.seconds) best = std::move(next);
    }
    return best;
  }

  /// No smaller than the number of handles allows. A GPU factors a panel 64 columns at a time.
  [[nodiscard]] Index tile_near(Index wanted) const {
    const Index least = divide_up(n_, algorithm_.in_block_columns ? 2048 : 127);
    if (problem_.tile > 0) return std::clamp(problem_.tile, least, n_);
    return even_piece(n_, std::max(wanted, least),
                      wanted >= 1024 ? 128
                      : algorithm_.in_block_columns && wanted > algorithm_.cpu_tiles.back()
                          ? 64
                          : std::min<Index>(wanted, 16));
  }
  /// A small A leaves room for wide blocks of B.
  [[nodiscard]] Index width_near(Index wanted, Index tile) const {
    return problem_.tile == 0 && tile == n_ ? std::max(wanted, tile) : tile;
  }

  [[nodiscard]] TaskCounts count(Index tile, Index width) const {
    return DryRun::count(algorithm_.loop, n_, tile, std::min(width, problem_.right_sides),
                         problem_.more_rows);
  }
  [[nodiscard]] const TaskCounts& whole() const {
    return whole_ ? *whole_ : whole_.emplace(count(inline_tile_, problem_.right_sides));
  }
  /// Of B, each of which runs the loop.
  [[nodiscard]] double blocks(Index width) const {
    return std::max(real_of(problem_.right_sides) / real_of(width), 1.0);
  }
  [[nodiscard]] double bytes(Index rows, Index columns) const {
    return real_of(rows) * real_of(columns * algorithm_.element_bytes);
  }
  [[nodiscard]] double tile_bytes(Index tile) const {
    return bytes(algorithm_.in_block_columns ? rows_ : tile, tile);
  }
  [[nodiscard]] double fetch(Processor processor, double size) const {
    return problem_.is_kept_on_gpu ? 0 : planner_.fetch(problem_.memory, processor, size);
  }
  [[nodiscard]] double moves_of_b(Processor processor) const {
    const double size = bytes(rows_, problem_.right_sides);
    return algorithm_.sums_over_b ? planner_.fetch(problem_.memory_of_b, processor, size)
                                  : planner_.round_trip(problem_.memory_of_b, processor, size);
  }

  [[nodiscard]] TiledPlan plan(Route route, Index tile, Index width, double seconds,
                               const runtime::Policy& policy) const {
    CallKind kind{algorithm_.name, algorithm_.precision, problem_.memory};
    for (const TaskCounts::OfCodelet& each : whole().codelets) kind.work += each.cost.work();
    return {kind.plan(route, seconds, policy), tile, width};
  }

  const TiledAlgorithm& algorithm_;
  const TiledProblem& problem_;
  Index n_ = problem_.order;
  Index rows_ = n_ + problem_.more_rows;
  Index inline_tile_ = algorithm_.in_block_columns ? std::min(n_, algorithm_.cpu_tiles[0]) : n_;
  mutable std::optional<TaskCounts> whole_;
};

}  // namespace

TiledPlan plan_tiled(const Planner& planner, const TiledAlgorithm& algorithm,
                     const TiledProblem& problem) {
  Residence residence = Residence{}
                            .with(problem.memory)
                            .with(problem.right_sides > 0 ? problem.memory_of_b : problem.memory);
  if (algorithm.in_block_columns) residence = residence.with(MemoryKind::pageable);
  return TiledRoutes(planner, algorithm, problem)
      .choose({.may_run_inline = problem.tile == 0,
               .residence = residence,
               .tasks_may_win = true,
               .may_copy_inline = problem.may_copy_inline});
}

}  // namespace starling::planning
