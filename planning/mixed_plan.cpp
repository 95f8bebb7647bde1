// Plans both factorizations of a mixed-precision solve, and says whether the first is worth a try.
#include "codelets/blas/gemm.hpp"
#include "codelets/elementwise/scaled_copy.hpp"
#include "codelets/lu/substitute.hpp"
#include "planning/direct_plan.hpp"
#include "planning/lu_costs.hpp"

namespace starling::planning {
namespace {

template <Scalar T>
class MixedPlanner {
 public:
  MixedPlanner(const Planner& planner, const LuProblem& problem, Index right_sides)
      : planner_(planner),
        native_(planner.without_emulation()),
        problem_(problem),
        right_sides_(right_sides) {}

  [[nodiscard]] DirectPlan plan() const {
    DirectPlan plan{low_.policy, low_.width, reads_a_on_gpu(), plan_lu<T>(planner_, problem_),
                    low_};
    plan.in_single.schedule.updates_by_halves = true;
    plan.single_may_gain =
        problem_.tile > 0 || may_gain(plan_lu<T>(native_, problem_).estimate.seconds);
    // A copy's block columns must be no wider than A's, or they would be written in parts, and
    // fetched first. So A's are widened for the fallback, or else the fallback's narrowed.
    if (plan.reads_a_on_gpu && plan.lu.width % low_.width == 0) plan.width = plan.lu.width;
    if (plan.width % plan.lu.width != 0 && plan.lu.schedule.updates == Placement::gpu) {
      LuProblem narrower = problem_;
      narrower.tile = low_.width;
      plan.lu = plan_lu<T>(planner_, narrower);
    }
    return plan;
  }

 private:
  using Low = codelets::Single<T>;

  /// A host's matrix stays on the GPU if there is room for it beside the factors.
  [[nodiscard]] bool reads_a_on_gpu() const {
    if (planner_.cores() == 0) return true;
    return low_.stays_on_gpu() && (problem_.memory == MemoryKind::device ||
                                   1.6 * bytes_of(shape<T>(n_, n_)) <= planner_.gpu_capacity());
  }

  /// An attempt that is no slower than double precision also keeps a fallback within twice that,
  /// since a hopeless matrix shows in fewer passes than a random one takes.
  [[nodiscard]] bool may_gain(double in_double) const {
    if (right_sides_ > std::max<Index>(n_ / 32, 16)) return false;
    // The scaling costs about four corrections, and the cores' factors need as many again.
    if (low_.schedule.updates != Placement::gpu) return 8 * pass() < in_double / 2;
    // A GPU's are less accurate, and need up to eight more than factors in double.
    constexpr double passes = 8;
    // Measured on an H100, at orders from 8192 to 32768. The panels are no faster than in double.
    constexpr double share_of_updates = 0.38;
    const LuCosts<Low> costs(planner_, problem_);
    double panels = 0;
    for (Index k = 0; k * low_.width < n_; ++k)
      panels += costs.panel(Processor::cuda, low_.width, k);
    const double upload =
        planner_.fetch(problem_.memory, Processor::cuda, bytes_of(shape<T>(n_, n_)));
    return upload + passes * pass() < (1 - share_of_updates) * (in_double - panels);
  }

  /// One correction. The learnt curves come mostly from wider right-hand sides, and would mislead.
  [[nodiscard]] double pass() const {
    using Step = codelets::Substitute<Low>;
    using Product = codelets::Gemm<T>;
    const auto side = [](bool on_gpu) { return on_gpu ? Processor::cuda : Processor::cpu; };
    const Index rows = (n_ + low_.width) / 2;
    const double step = planner_.prior(
        Step::kernel, side(low_.stays_on_gpu() || planner_.cores() == 0),
        Step::cost(shape<Low>(rows, low_.width), shape<Low>(rows, right_sides_), {}));
    Cost product = Product::cost(n_, right_sides_, n_);
    product.workers = reads_a_on_gpu() ? 1 : real_of(planner_.cores());
    constexpr double host_bytes_per_second = 0.5e9;  // A dozen loops on one core, and the bus.
    const bool is_resident = reads_a_on_gpu() && planner_.may_drive_gpu_directly();
    return 2 * ((is_resident ? Planner::gpu_round_trip : Planner::wake_up) +
                real_of(divide_up(n_, low_.width)) * step) +
           planner_.prior(Product::kernel, side(reads_a_on_gpu()), product) +
           bytes_of(shape<T>(n_, right_sides_)) / host_bytes_per_second;
  }

  const Planner& planner_;
  Planner
      native_;  // The updates by halves are never emulated, and were measured beside native ones.
  const LuProblem& problem_;
  Index right_sides_;
  Index n_ = problem_.rows;
  LuPlan low_ = plan_lu<Low>(native_, problem_);
};

}  // namespace

template <Scalar T>
DirectPlan plan_mixed(const Planner& planner, const LuProblem& problem, Index right_sides) {
  return MixedPlanner<T>(planner, problem, right_sides).plan();
}

#define INSTANTIATE(T) template decltype(plan_mixed<T>) plan_mixed<T>;
STARLING_FOR_EACH_DOUBLE(INSTANTIATE)

}  // namespace starling::planning
