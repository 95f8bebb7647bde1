#include "api/lu_plan.hpp"

#include "codelets/factor_panel.hpp"
#include "codelets/substitute.hpp"
#include "codelets/swap_rows.hpp"
#include "codelets/update_column.hpp"

namespace starling::api {
namespace {

using codelets::Pivot;

template <Scalar T>
class LuPlanner {
 public:
  LuPlanner(const Planner& planner, const LuProblem& problem)
      : planner_(planner), problem_(problem), order_(std::min(problem.rows, problem.columns)) {}

  [[nodiscard]] LuPlan best() const {
    std::optional<LuPlan> best;
    if (!planner_.has_workers() || (planner_.may_run_directly() && problem_.is_view &&
                                    problem_.memory != MemoryKind::device && problem_.tile == 0)) {
      best = direct();
      if (planner_.settles_for(*best)) return *best;
    }
    std::optional<LuPlan> cores;
    std::optional<LuPlan> gpu;
    if (planner_.cores() > 0) {
      planner_.consider(best,
                        *(cores = best_width(32, [&](Index width) { return on_cores(width); })));
    }
    if (planner_.gpus() > 0) {
      planner_.consider(best, *(gpu = best_width(128, [&](Index width) { return on_gpu(width); })));
    }
    if (cores && gpu && Planner::worth_sharing(cores->route.estimate, gpu->route.estimate)) {
      planner_.consider(best, shared(*cores, gpu->route.estimate));
    }
    return *best;
  }

 private:
  /// The tasks' times, summed.
  struct Sums {
    double panels = 0;
    double next_updates = 0;  ///< Of the column that the next panel needs.
    double other_updates = 0;
    double tasks = 0;

    [[nodiscard]] double critical_path() const { return panels + next_updates; }
    [[nodiscard]] double all() const { return critical_path() + other_updates; }
  };

  [[nodiscard]] LuPlan direct() const {
    const Index width = std::min(problem_.columns, codelets::widest_panel);
    return plan("direct", width, planner_.directly(Panel::kernel, whole_cost()), {.direct = true});
  }

  [[nodiscard]] LuPlan on_cores(Index width) const {
    const Sums sums = add_up(width, Processor::cpu);
    // The first panel and the last few have no other work beside them.
    const double spread = sums.all() / real_of(planner_.cores());
    const double seconds =
        std::max(sums.critical_path(), spread) + 0.2 * std::min(sums.critical_path(), spread);
    const double moves =
        planner_.fetch(problem_.memory, Processor::cpu, bytes(problem_.columns)) +
        planner_.give_back(problem_.memory, Processor::cpu, bytes(problem_.columns));
    return plan("cpu", width,
                Planner::cores_wake_up + 2 * sums.tasks * runtime::task_overhead.cpu + seconds +
                    moves + swaps_on_cores(),
                {.placement = Placement::cpu});
  }

  [[nodiscard]] LuPlan on_gpu(Index width) const {
    const Sums sums = add_up(width, Processor::cuda);
    const double count = real_of(divide_up(problem_.columns, width));
    const double arrival = planner_.fetch(problem_.memory, Processor::cuda, bytes(width));
    const double departure = planner_.give_back(problem_.memory, Processor::cuda, bytes(width));
    const bool fits =
        problem_.memory == MemoryKind::device || bytes(problem_.columns) <= planner_.gpu_capacity();
    // cuSOLVER's panel leaves little of the GPU to the updates beside it.
    const double compute =
        std::max(sums.all() - 0.6 * std::min(sums.panels, sums.other_updates), count * arrival);
    // The cores' exchanges hide behind the factorization, but for the last few of each column.
    double tail = count * departure;
    bool swap_at_home = false;
    if (problem_.is_view && planner_.cores() > 0) {
      const double last = planner_.task(codelets::SwapRows<T>::kernel, Processor::cpu,
                                        {0, 2 * bytes_of(shape<T>(width, width))});
      const double at_home = 2 * Planner::cores_wake_up + departure +
                             std::max(3 * last, 3 * swaps_on_cores() - compute / 2);
      swap_at_home = at_home < tail;
      tail = std::min(tail, at_home);
    }
    double seconds = Planner::wake_up + arrival + compute + tail;
    if (!fits) seconds += sums.tasks / 2 * (arrival + departure);
    // A task holds two columns, and several tasks are in flight.
    if (!fits && 8 * bytes(width) > planner_.gpu_capacity()) seconds *= real_of(width);

    LuPlan result =
        plan("gpu", width, seconds, {.longest_task = seconds / count / 2, .prefetch = fits});
    result.schedule.swap_at_home = swap_at_home;
    if (problem_.is_view && arrival > 0) {
      result.schedule.arrivals_per_panel = sums.critical_path() / count / arrival;
    }
    return result;
  }

  /// The cores' columns, with the scheduler free to give any task to the GPU.
  [[nodiscard]] LuPlan shared(const LuPlan& cores, double on_gpu) const {
    const double together = 1 / (1 / cores.route.estimate + 1 / on_gpu);
    const double moves =
        planner_.fetch(problem_.memory, Processor::cuda, bytes(problem_.columns)) +
        planner_.give_back(problem_.memory, Processor::cuda, bytes(problem_.columns));
    const Sums gpu = add_up(cores.width, Processor::cuda);
    const double path =
        std::min(gpu.critical_path(), add_up(cores.width, Processor::cpu).critical_path());
    return plan("shared", cores.width, std::max(together, path) * 1.2 + moves, {});
  }

  template <class PlanFor>
  [[nodiscard]] LuPlan best_width(Index narrowest, PlanFor plan_for) const {
    if (problem_.tile > 0)
      return plan_for(std::min({problem_.tile, problem_.columns, codelets::widest_panel}));
    LuPlan best = plan_for(std::min(narrowest, problem_.columns));
    for (Index width = 2 * narrowest;
         width <= codelets::widest_panel && width / 2 < problem_.columns; width *= 2) {
      const LuPlan next = plan_for(std::min(width, problem_.columns));
      if (next.route.estimate < best.route.estimate) best = next;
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
      const Index top = (2 * sample + 1) * panels / (2 * samples) * width;
      const Index rows = problem_.rows - top;
      const Index columns = std::min(width, problem_.columns - top);
      const double later = real_of(problem_.columns - top - columns) / real_of(width);
      const auto panel = shape<T>(rows, columns);
      const auto pivots = shape<Pivot>(std::min(rows, columns), 1);
      sums.panels += weight * planner_.task(Panel::kernel, processor, Panel::cost(panel, pivots));
      sums.tasks += weight * (1 + later);
      if (later == 0) continue;
      const double update =
          weight * planner_.task(Update::kernel, processor,
                                 Update::cost(panel, pivots, shape<T>(rows, width)));
      sums.next_updates += std::min(later, 1.0) * update;
      sums.other_updates += std::max(later - 1, 0.0) * update;
    }
    return sums;
  }

  [[nodiscard]] Cost whole_cost() const {
    return Panel::cost(shape<T>(problem_.rows, problem_.columns), shape<Pivot>(order_, 1));
  }

  [[nodiscard]] double swaps_on_cores() const {
    if (planner_.cores() == 0) return 0;
    return planner_.body(codelets::SwapRows<T>::kernel, Processor::cpu, {0, bytes(order_)}) /
           real_of(planner_.cores());
  }

  [[nodiscard]] LuPlan plan(std::string_view way, Index width, double seconds,
                            runtime::Policy policy) const {
    constexpr Kernel whole{"lu", perfmodels::precision_of<T>};
    const double work = whole_cost().work();
    return {{policy, {route_name(whole, way, problem_.memory), work, seconds}}, width};
  }

  [[nodiscard]] double bytes(Index columns) const {
    return bytes_of(shape<T>(problem_.rows, columns));
  }

  using Panel = codelets::FactorPanel<T>;
  using Update = codelets::UpdateColumn<T>;

  const Planner& planner_;
  const LuProblem& problem_;
  Index order_;
};

}  // namespace

template <Scalar T>
LuPlan plan_lu(const Planner& planner, const LuProblem& problem) {
  return LuPlanner<T>(planner, problem).best();
}

#define INSTANTIATE(T) template decltype(plan_lu<T>) plan_lu<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::api
