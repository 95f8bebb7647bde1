#include "api/lu_costs.hpp"

#include "codelets/factor_panel.hpp"
#include "codelets/swap_rows.hpp"
#include "codelets/update_column.hpp"

namespace starling::api {
namespace {

using codelets::Pivot;

template <Scalar T>
class CostsFor final : public LuCosts {
 public:
  CostsFor(const Planner& planner, const LuProblem& problem)
      : planner_(planner), problem_(problem) {}

  [[nodiscard]] double panel(Processor processor, Index width, Index k) const override {
    const Cost cost = Panel::cost(panel_shape(width, k), pivot_shape(width, k));
    if (!pivots()) return planner_.task(codelets::FactorUnpivoted<T>::kernel, processor, cost);
    const double usual = planner_.task(Panel::kernel, processor, cost);
    if (processor == Processor::cpu) return usual;
    return std::min(usual, planner_.task(codelets::FactorByLeaves<T>::kernel, processor, cost));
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
    // Good widths differ by less than the noise between a curve's sizes, so one size speaks for
    // all.
    if (gpu_slowness_ == 0) {
      const Cost typical = update_cost(std::min<Index>(divide_up(order(), 4), 512), 0,
                                       divide_up(problem_.columns, 2));
      gpu_slowness_ = planner_.body(Update::kernel, processor, typical) /
                      planner_.prior(Update::kernel, processor, typical);
    }
    return gpu_slowness_ * planner_.prior(Update::kernel, processor, cost) +
           runtime::task_overhead.cuda;
  }

  [[nodiscard]] double left_swaps(Processor processor) const override {
    const Cost cost{0, bytes_of(shape<T>(problem_.rows, order()))};
    return pivots() ? planner_.body(codelets::SwapRows<T>::kernel, processor, cost) : 0;
  }

  [[nodiscard]] double directly() const override {
    return planner_.directly(Panel::kernel, whole());
  }

  [[nodiscard]] perfmodels::Route route(std::string_view way, double seconds) const override {
    const Kernel call{pivots() ? "lu" : "lu_unpivoted", perfmodels::precision_of<T>};
    return {route_name(call, way, problem_.memory), whole().work(), seconds};
  }

  [[nodiscard]] Index element_bytes() const override { return sizeof(T); }

 private:
  using Panel = codelets::FactorPanel<T>;
  using Update = codelets::UpdateColumn<T>;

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
  mutable double gpu_slowness_ = 0;  // 0 until it is needed.
};

}  // namespace

template <Scalar T>
std::unique_ptr<LuCosts> lu_costs(const Planner& planner, const LuProblem& problem) {
  return std::make_unique<CostsFor<T>>(planner, problem);
}

#define INSTANTIATE(T) template decltype(lu_costs<T>) lu_costs<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::api
