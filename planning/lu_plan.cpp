#include "planning/lu_plan.hpp"

#include <bit>

#include "planning/choose.hpp"
#include "planning/lu_costs.hpp"

namespace starling::planning {
namespace {

// A core's GEMM gains nothing from deeper panels, and its slower triangular solves grow.
constexpr Index widest_on_cores = 256;

template <Scalar T>
class LuRoutes final : public Routes<LuPlan> {
 public:
  LuRoutes(const Planner& planner, const LuProblem& problem)
      : Routes(planner),
        problem_(problem),
        costs_(planner, problem),
        order_(std::min(problem.rows, problem.columns)) {}

  [[nodiscard]] LuPlan best() const {
    if (planner_.has_workers() && (problem_.is_hybrid || planner_.cores() == 0)) {
      if (planner_.gpus() == 0 || !holds_an_update(1)) {
        throw Error("lu: the GPU is nearly full, has faulted, or cannot hold two columns of a");
      }
      if (problem_.is_hybrid) return on_gpu(problem_);
    }
    return choose({problem_.is_view && problem_.tile == 0, Residence{}.with(problem_.memory),
                   problem_.bytes_to_pin, true, true});
  }

 private:
  /// The times of tasks on single block columns, summed.
  struct Sums {
    double critical_path = 0;  ///< The panels, and the updates of the column that each needs.
    double other_updates = 0;
    double tasks = 0;
  };

  [[nodiscard]] LuPlan direct() const override {
    return plan(Route::direct, std::min(problem_.columns, codelets::widest_panel),
                costs_.directly(), {.direct = true});
  }
  /// The whole matrix as one panel.
  [[nodiscard]] Candidate resident() const override {
    if (!problem_.may_be_resident || problem_.columns > codelets::widest_panel) return {};
    const double copies =
        2 *
        planner_.copy_inline(problem_.memory, bytes_of(shape<T>(problem_.rows, problem_.columns)));
    if (std::isinf(copies)) return {};
    return plan(Route::resident, problem_.columns,
                copies + costs_.panel(Processor::cuda, problem_.columns, 0),
                {.direct = true, .placement = Placement::gpu});
  }
  [[nodiscard]] Candidate on_cores() const override {
    return best_width(32, widest_on_cores, [&](Index width) { return on_cores(width); });
  }
  [[nodiscard]] Candidate on_gpu() const override {
    return holds_an_update(1) ? on_gpu(problem_) : Candidate{};
  }

  [[nodiscard]] LuPlan on_cores(Index width) const {
    const Sums sums = add_up(width, Processor::cpu);
    const double cores = real_of(planner_.cores());
    // The first panel and the last few have no other work beside them.
    const double spread = (sums.critical_path + sums.other_updates) / cores;
    const double seconds =
        std::max(sums.critical_path, spread) + 0.2 * std::min(sums.critical_path, spread);
    LuPlan result =
        plan(Route::cpu, width,
             Planner::cores_wake_up + 2 * sums.tasks * runtime::task_overhead.cpu + seconds +
                 moves(Processor::cpu) + costs_.left_swaps(Processor::cpu) / cores,
             {.placement = Placement::cpu});
    // Each task packs the panel again, which a wider one makes up for.
    result.schedule.owners = planner_.numa_nodes();
    result.schedule.workers = divide_up(planner_.cores(), planner_.numa_nodes());
    result.schedule.widest_task = divide_up(1024, width);
    result.schedule.swap_period = divide_up(3 * divide_up(order_, width), 4);
    return result;
  }

  [[nodiscard]] LuPlan on_gpu(const LuProblem& problem) const {
    // With no exchanges to make and no copies to hide, tasks gain nothing over one panel.
    if (problem.pivoting == Pivoting::none && problem.is_view &&
        problem.memory == MemoryKind::device && problem.tile == 0 && !problem.is_hybrid &&
        problem.columns <= problem.rows) {
      return plan_lu_on_gpu(planner_, problem, costs_, problem.columns);
    }
    // Rehearsing takes time for each panel, and so many would be too narrow unless room is short.
    const double columns_that_fit =
        planner_.gpu_capacity() / real_of(problem.rows * Index{sizeof(T)});
    const double narrowest =
        std::min(std::clamp(real_of(order_) / 64, 128.0, 512.0), columns_that_fit / 32);
    const auto first =
        static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max(narrowest, 8.0))));
    return best_width(first, codelets::widest_panel, [&](Index width) {
      while (width > 1 && !holds_an_update(width)) width /= 2;
      return plan_lu_on_gpu(planner_, problem, costs_, width);
    });
  }

  [[nodiscard]] bool holds_an_update(Index width) const {
    return costs_.block_columns_that_fit(width) >= (width < problem_.columns ? 2 : 1);
  }

  [[nodiscard]] Candidate pinned_first() const override {
    LuProblem pinned = problem_;
    pinned.memory = MemoryKind::pinned;
    LuPlan result = on_gpu(pinned);
    static_cast<Plan&>(result) = costs_.kind().plan(
        Route::pinning, result.estimate.seconds + planner_.pinning(problem_.bytes_to_pin),
        result.policy);
    return result;
  }

  /// The cores' columns, with the scheduler free to give any task to the GPU.
  [[nodiscard]] Candidate shared(const LuPlan& cores, const LuPlan& gpu) const override {
    const double together = 1 / (1 / cores.estimate.seconds + 1 / gpu.estimate.seconds);
    const double path = std::min(add_up(cores.width, Processor::cuda).critical_path,
                                 add_up(cores.width, Processor::cpu).critical_path);
    LuPlan result = plan(Route::shared, cores.width,
                         std::max(together, path) * 1.2 + moves(Processor::cuda), {});
    result.schedule.widest_task = 1;
    return result;
  }

  template <class PlanFor>
  [[nodiscard]] LuPlan best_width(Index narrowest, Index widest, PlanFor plan_for) const {
    if (problem_.tile > 0)
      return plan_for(std::min({problem_.tile, problem_.columns, codelets::widest_panel}));
    LuPlan best = plan_for(std::min(narrowest, problem_.columns));
    for (Index width = 2 * narrowest; width <= widest && width / 2 < problem_.columns; width *= 2) {
      LuPlan next = plan_for(std::min(width, problem_.columns));
      if (next.estimate.seconds > 1.05 * best.estimate.seconds) break;  // Planning takes time too.
      if (next.estimate.seconds < best.estimate.seconds) best = std::move(next);
    }
    return best;
  }

  /// Samples a few steps, since planning must cost far less than the smallest call.
  [[nodiscard]] Sums add_up(Index width, Processor processor) const {
    const Index panels = divide_up(order_, width);
    const Index samples = std::min<Index>(panels, 4);
    const double weight = real_of(panels) / real_of(samples);
    Sums sums;
    for (Index sample = 0; sample < samples; ++sample) {
      const Index k = (2 * sample + 1) * panels / (2 * samples);
      const double later =
          std::max(real_of(problem_.columns) / real_of(width) - real_of(k + 1), 0.0);
      const double update = weight * costs_.update(processor, width, k, width);
      sums.critical_path +=
          weight * costs_.panel(processor, width, k) + std::min(later, 1.0) * update;
      sums.other_updates += std::max(later - 1, 0.0) * update;
      sums.tasks += weight * (1 + later);
    }
    return sums;
  }

  /// The whole matrix to the processor and back.
  [[nodiscard]] double moves(Processor processor) const {
    const double bytes = real_of(problem_.rows) * real_of(problem_.columns * Index{sizeof(T)});
    return planner_.round_trip(problem_.memory, processor, bytes);
  }

  [[nodiscard]] LuPlan plan(Route route, Index width, double seconds,
                            runtime::Policy policy) const {
    return {costs_.kind().plan(route, seconds, policy), width, {.pivoting = problem_.pivoting}};
  }

  const LuProblem& problem_;
  LuCosts<T> costs_;
  Index order_;
};

}  // namespace

template <Scalar T>
LuPlan plan_lu(const Planner& planner, const LuProblem& problem) {
  return LuRoutes<T>(planner, problem).best();
}

STARLING_INSTANTIATE_FUNCTION(plan_lu)

}  // namespace starling::planning
