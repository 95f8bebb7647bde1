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
    if (const double volume = real_of(n_) * real_of(n_) * real_of(n_ + problem_.right_sides);
        volume < tiny) {
      return {CallKind{}.plan(Route::direct, planner_.prior({}, Processor::cpu, {volume}),
                              {.direct = true}),
              n_, problem_.right_sides};
    }
    return untiled(Route::direct, &Planner::prior, Processor::cpu, {.direct = true});
  }

  [[nodiscard]] Candidate resident() const override {
    return untiled(Route::resident, &Planner::body, Processor::cuda,
                   {.direct = true, .placement = Placement::gpu});
  }

  [[nodiscard]] Candidate on_cores() const override {
    return fastest(algorithm_.cpu_tiles, [&](Index wanted) {
      constexpr Processor cpu = Processor::cpu;
      const Index tile = tile_near(wanted);
      const TaskCounts counts = count(tile, tile);
      const auto [work, path] = price(counts, &Planner::task, cpu);
      // What a model by flops does not see: each task packs its tiles anew. And one thread submits.
      const double spread =
          blocks(tile) * std::max(work * (1 + 64 / real_of(tile)) / real_of(planner_.cores()),
                                  counts.tasks * runtime::task_overhead.cpu);
      const double moves = fetch(cpu, counts.bytes_read) +
                           planner_.give_back(problem_.memory, cpu, counts.bytes_written) +
                           moves_of_b(cpu);
      return plan(
          Route::cpu, tile,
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
    return fastest(algorithm_.gpu_tiles, [&](Index wanted) {
      constexpr Processor gpu = Processor::cuda;
      while (wanted > 32 && !all_in_place && 12 * bytes(wanted, wanted) > planner_.gpu_capacity())
        wanted /= 2;
      const Index tile = tile_near(wanted);
      const TaskCounts counts = count(tile, tile);
      const bool fits = all_in_place || (a_is_in_place ? 0 : counts.bytes_read) + bytes(n_, tile) <=
                                            planner_.gpu_capacity();
      // Without room, about a tile crosses the bus for each task.
      const double traffic =
          fits ? counts.bytes_read : blocks(tile) * counts.tasks * bytes(tile, tile);
      const double work =
          blocks(tile) * price(counts, &Planner::task, gpu).work / real_of(planner_.gpus());
      const double ends = fetch(gpu, bytes(n_, tile)) + moves_of_b(gpu) +
                          planner_.give_back(problem_.memory, gpu,
                                             std::min(counts.bytes_written, bytes(tile, tile)));
      // The window holds schedulers that ignore priorities to the order of the loop.
      TiledPlan result =
          plan(Route::gpu, tile,
               Planner::wake_up + ends + std::max(work, fetch(gpu, traffic - bytes(n_, tile))),
               {.placement = Placement::gpu,
                .prefetch = true,
                .window = (fits ? 32 : 4) * planner_.gpus()});
      result.fits_gpu = fits;
      return result;
    });
  }

  [[nodiscard]] Candidate shared(const TiledPlan& cores, const TiledPlan& gpu) const override {
    if (algorithm_.name.empty()) return {};
    return plan(Route::shared, cores.tile,
                1.3 / (1 / cores.estimate.seconds + 1 / gpu.estimate.seconds), {});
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
    TiledPlan result = plan(route, n_, price(whole(), model, processor).work, policy);
    result.width = problem_.right_sides;
    return result;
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

  /// No smaller than the number of handles allows.
  [[nodiscard]] Index tile_near(Index wanted) const {
    const Index least = divide_up(n_, 127);
    if (problem_.tile > 0) return std::clamp(problem_.tile, least, n_);
    return even_piece(n_, std::max(wanted, least), wanted >= 1024 ? 128 : 16);
  }

  [[nodiscard]] TaskCounts count(Index tile, Index width) const {
    return DryRun::count(algorithm_.loop, n_, tile, std::min(width, problem_.right_sides));
  }
  [[nodiscard]] const TaskCounts& whole() const {
    return whole_ ? *whole_ : whole_.emplace(count(n_, problem_.right_sides));
  }
  /// Of B, each of which runs the loop.
  [[nodiscard]] double blocks(Index tile) const {
    return std::max(real_of(problem_.right_sides) / real_of(tile), 1.0);
  }
  [[nodiscard]] double bytes(Index rows, Index columns) const {
    return real_of(rows) * real_of(columns * algorithm_.element_bytes);
  }
  [[nodiscard]] double fetch(Processor processor, double size) const {
    return problem_.is_kept_on_gpu ? 0 : planner_.fetch(problem_.memory, processor, size);
  }
  [[nodiscard]] double moves_of_b(Processor processor) const {
    return planner_.round_trip(problem_.memory_of_b, processor, bytes(n_, problem_.right_sides));
  }

  [[nodiscard]] TiledPlan plan(Route route, Index tile, double seconds,
                               const runtime::Policy& policy) const {
    CallKind kind{algorithm_.name, algorithm_.precision, problem_.memory};
    for (const TaskCounts::OfCodelet& each : whole().codelets) kind.work += each.cost.work();
    return {kind.plan(route, seconds, policy), tile, tile};
  }

  const TiledAlgorithm& algorithm_;
  const TiledProblem& problem_;
  Index n_ = problem_.order;
  mutable std::optional<TaskCounts> whole_;
};

}  // namespace

TiledPlan plan_tiled(const Planner& planner, const TiledAlgorithm& algorithm,
                     const TiledProblem& problem) {
  const Residence residence =
      Residence{}
          .with(problem.memory)
          .with(problem.right_sides > 0 ? problem.memory_of_b : problem.memory);
  return TiledRoutes(planner, algorithm, problem)
      .choose({.may_run_inline = problem.tile == 0, .residence = residence, .tasks_may_win = true});
}

}  // namespace starling::planning
