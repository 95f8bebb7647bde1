#include "planning/lu_costs.hpp"

#include <map>

#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/lu/update_column.hpp"

namespace starling::planning {
namespace {

using codelets::Pivot;

template <Scalar T>
class CostsFor final : public LuCosts {
 public:
  CostsFor(const Planner& planner, const LuProblem& problem)
      : planner_(planner), problem_(problem) {}

  [[nodiscard]] double panel(Processor processor, Index width, Index k) const override {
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

  [[nodiscard]] double panel_on_team(Index width, Index k) const override {
    Cost cost = Panel::cost(panel_shape(width, k), pivot_shape(width, k));
    cost.workers = real_of(planner_.cores());
    return planner_.task(codelets::FactorOnTeam<T>::kernel, Processor::cpu, cost);
  }

  [[nodiscard]] double update(Processor processor, Index width, Index k,
                              Index columns) const override {
    if (columns <= 0) return 0;
    const Cost cost = update_cost(width, k, columns);
    if (processor == Processor::cpu) return planner_.task(Update::kernel, processor, cost);
    const Cost typical = update_cost(typical_width(), 0, divide_up(problem_.columns, 2));
    return on_gpu(Update::kernel, cost, typical);
  }

  [[nodiscard]] double left_swaps(Processor processor) const override {
    const Cost cost{0, bytes_of(shape<T>(problem_.rows, order()))};
    return pivots() ? planner_.body(codelets::SwapRows<T>::kernel, processor, cost) : 0;
  }

  [[nodiscard]] double directly() const override {
    return planner_.prior(Panel::kernel, Processor::cpu, whole());
  }

  [[nodiscard]] CallKind kind() const override {
    return {pivots() ? "lu" : "lu_unpivoted", perfmodels::precision_of<T>, problem_.memory,
            whole().work()};
  }

  [[nodiscard]] Index element_bytes() const override { return sizeof(T); }

 private:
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

}  // namespace

template <Scalar T>
std::unique_ptr<LuCosts> lu_costs(const Planner& planner, const LuProblem& problem) {
  return std::make_unique<CostsFor<T>>(planner, problem);
}

STARLING_INSTANTIATE_FUNCTION(lu_costs)

}  // namespace starling::planning
