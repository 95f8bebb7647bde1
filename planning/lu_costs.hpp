// What the models expect of LU's tasks, for block columns of one width.
#pragma once

#include <map>

#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/lu/update_column.hpp"
#include "planning/lu_plan.hpp"

namespace starling::planning {

/// In seconds, for the tasks of panel k. Keeps both references.
template <Scalar T>
class LuCosts {
 public:
  LuCosts(const Planner& planner, const LuProblem& problem)
      : planner_(planner), problem_(problem) {}

  /// By the faster implementation.
  [[nodiscard]] double panel(Processor processor, Index width, Index k) const {
    const runtime::Variants variants = panel_variants(width, k);
    if (processor == Processor::cpu)
      return planner_.task(variants[0]->kernel(), processor, variants[0]->cost());
    const Cost typical =
        Panel::cost(panel_shape(typical_width(), 0), pivot_shape(typical_width(), 0));
    double least = std::numeric_limits<double>::infinity();
    for (const auto& variant : variants)
      least = std::min(least, on_gpu(variant->kernel(), variant->cost(), typical));
    return least;
  }

  [[nodiscard]] double panel_on_team(Index width, Index k) const {
    Cost cost = Panel::cost(panel_shape(width, k), pivot_shape(width, k));
    cost.workers = real_of(planner_.cores());
    return planner_.task(codelets::FactorOnTeam<T>::kernel, Processor::cpu, cost);
  }

  /// Of that many single columns, in one task.
  [[nodiscard]] double update(Processor processor, Index width, Index k, Index columns) const {
    if (columns <= 0) return 0;
    const Cost cost = update_cost(width, k, columns);
    if (processor == Processor::cpu) return planner_.task(Update::kernel, processor, cost);
    const Cost typical = update_cost(typical_width(), 0, divide_up(problem_.columns, 2));
    const double native = on_gpu(Update::kernel, cost, typical);
    const Kernel& emulated = codelets::EmulatedUpdate<T>::kernel;
    // Columns that fill the GPU leave no room for its workspace.
    const bool has_room = block_columns_that_fit(width) > divide_up(problem_.columns, width);
    if (!has_room || !planner_.allows(emulated, processor, cost) ||
        !codelets::may_gain_from_emulation(problem_.rows - (k + 1) * width, columns, width))
      return native;
    return std::min(native, on_gpu(emulated, cost,
                                   planner_.allows(emulated, processor, typical) ? typical : cost));
  }

  /// All exchanges to the left, on one worker.
  [[nodiscard]] double left_swaps(Processor processor) const {
    const Cost cost{0, bytes_of(shape<T>(problem_.rows, order()))};
    return pivots() ? planner_.body(codelets::SwapRows<T>::kernel, processor, cost) : 0;
  }

  /// The whole matrix as one panel, on the calling thread.
  [[nodiscard]] double directly() const {
    return planner_.prior(Panel::kernel, Processor::cpu, whole());
  }

  [[nodiscard]] CallKind kind() const {
    return {pivots() ? "lu" : "lu_unpivoted", perfmodels::precision_of<T>, problem_.memory,
            whole().work()};
  }

  /// The block columns of that width that a GPU has room for.
  [[nodiscard]] Index block_columns_that_fit(Index width) const {
    if (problem_.is_view && problem_.memory == MemoryKind::device)
      return algorithms::LuSchedule::all;
    const Index column =
        runtime::capacity_for({.height = problem_.rows * Index{sizeof(T)}, .columns = width});
    const Index records =
        runtime::capacity_for({.height = width * Index{sizeof(Pivot)}, .columns = 1});
    return static_cast<Index>(planner_.gpu_capacity()) / (column + records);
  }

 private:
  using Pivot = codelets::Pivot;
  using Panel = codelets::FactorPanel<T>;
  using Update = codelets::UpdateColumn<T>;

  /// Good widths differ by less than the noise between the sizes of a learnt curve. So the curve is
  /// read at one typical size, and the prior tells the sizes apart.
  double on_gpu(const Kernel& kernel, const Cost& cost, const Cost& typical) const {
    double& slowness = slowness_[&kernel];
    constexpr Processor gpu = Processor::cuda;
    if (slowness == 0)
      slowness = planner_.body(kernel, gpu, typical) / planner_.prior(kernel, gpu, typical);
    return slowness * planner_.prior(kernel, gpu, cost) + planner_.overhead(gpu);
  }
  [[nodiscard]] runtime::Variants panel_variants(Index width, Index k) const {
    const View<T> panel = panel_shape(width, k);
    return codelets::panel_variants<T>(use_of_shape<T>(panel.rows, panel.columns),
                                       use_of_shape<Pivot>(pivot_shape(width, k).rows, 1),
                                       problem_.pivoting, nullptr);
  }
  [[nodiscard]] Index typical_width() const { return std::min<Index>(divide_up(order(), 2), 512); }

  [[nodiscard]] Cost update_cost(Index width, Index k, Index columns) const {
    const View<T> block = shape<T>(problem_.rows - k * width, columns);
    const View<Pivot> exchanges = pivots() ? pivot_shape(width, k) : View<Pivot>{};
    return Update::cost(panel_shape(width, k), exchanges, {&block, 1});
  }

  [[nodiscard]] bool pivots() const { return problem_.pivoting == Pivoting::partial; }
  [[nodiscard]] Index order() const { return std::min(problem_.rows, problem_.columns); }
  [[nodiscard]] Cost whole() const {
    return Panel::cost(shape<T>(problem_.rows, problem_.columns), shape<Pivot>(order(), 1));
  }
  [[nodiscard]] View<T> panel_shape(Index width, Index k) const {
    return shape<T>(problem_.rows - k * width, std::min(width, problem_.columns - k * width));
  }
  [[nodiscard]] View<Pivot> pivot_shape(Index width, Index k) const {
    return shape<Pivot>(std::min(width, order() - k * width), 1);
  }

  const Planner& planner_;
  const LuProblem& problem_;
  mutable std::map<const Kernel*, double> slowness_;
};

/// Panels and updates on the GPU, or some panels on the cores, as the columns flow in and out.
template <Scalar T>
LuPlan plan_lu_on_gpu(const Planner& planner, const LuProblem& problem, const LuCosts<T>& costs,
                      Index width);

}  // namespace starling::planning
