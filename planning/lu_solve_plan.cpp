#include "planning/lu_solve_plan.hpp"

#include "codelets/emulation/product.hpp"
#include "planning/choose.hpp"
#include "planning/dry_run.hpp"

namespace starling::planning {
namespace {

template <Scalar T>
class SolveRoutes final : public Routes<SolvePlan> {
 public:
  SolveRoutes(const Planner& planner, const SolveProblem& problem)
      : Routes(planner), problem_(problem), a_(problem.factors), b_(problem.right_sides) {}

  /// One block of right-hand sides is one chain of tasks, which the calling thread runs as fast.
  [[nodiscard]] bool may_run_inline() const {
    return (a_.is_used_in_place() || (planner_.cores() > 0 && width_on_cores() == b_.columns)) &&
           problem_.tile == 0 && a_.is_view && b_.is_view;
  }
  [[nodiscard]] Residence residence() const { return Residence{}.with(a_.memory).with(b_.memory); }

 private:
  [[nodiscard]] SolvePlan direct() const override { return on_host(Route::direct); }
  [[nodiscard]] Candidate on_cores() const override { return on_host(Route::cpu); }

  [[nodiscard]] Candidate resident() const override {
    // Only a task looks for the room that emulation needs.
    if (codelets::may_gain_from_emulation(a_.columns, b_.columns, a_.columns)) return {};
    if (!a_.is_used_in_place() || std::isinf(planner_.copy_inline(b_.memory, bytes(b_.columns))))
      return {};
    SolvePlan plan{
        CallKind{}.plan(Route::resident, 0, {.direct = true, .placement = Placement::gpu}),
        b_.columns,
        factor_width_on_gpu(),
        {.fused = true},
        true};
    plan.estimate.seconds = real_of(problem_.solves) * seconds(plan, Processor::cuda, 1);
    return plan;
  }

  [[nodiscard]] SolvePlan on_host(Route route) const {
    SolvePlan plan{
        CallKind{}.plan(route, 0, {.direct = route == Route::direct, .placement = Placement::cpu}),
        width_on_cores(), problem_.factor_width};
    plan.schedule.group = divide_up(b_.columns, plan.width);
    plan.estimate.seconds =
        planner_.fetch(a_.memory, Processor::cpu, bytes(a_.columns)) +
        real_of(problem_.solves) * seconds(plan, Processor::cpu, planner_.cores());
    return plan;
  }

  [[nodiscard]] Candidate on_gpu() const override {
    SolvePlan plan{CallKind{}.plan(Route::gpu, 0, {.placement = Placement::gpu, .prefetch = true}),
                   block_width(width_on_gpu()), factor_width_on_gpu()};
    const double for_a_step = room_for(a_, plan.factor_width) + room_for(b_, plan.width);
    if (planner_.cores() > 0 && for_a_step > planner_.gpu_capacity() / 2) return {};
    const double needed = room_for(a_, a_.columns) + room_for(b_, b_.columns);
    plan.stays_on_gpu = needed <= planner_.gpu_capacity();
    double journeys = a_.is_on_gpu() ? 0 : 1;
    if (plan.stays_on_gpu) {
      // Steps that wait for their block column to arrive are better apart. Submitting a task takes
      // time in the square of its tiles.
      constexpr Index most_tiles = 256;
      plan.schedule.fused = a_.is_on_gpu() && needed <= planner_.gpu_capacity() / 2 &&
                            divide_up(a_.columns, plan.factor_width) <= most_tiles;
    } else {
      // A quarter of the GPU holds right-hand sides while the factors stream past, down and up
      // again. The window keeps what is fetched ahead within another half.
      plan.schedule.group = std::max<Index>(columns_in(4) / plan.width, 1);
      plan.policy.window = 3;
      plan.policy.prefetch = room_for(a_, plan.factor_width) <= planner_.gpu_capacity() / 8;
      if (room_for(a_, a_.columns) > planner_.gpu_capacity() / 2) {
        journeys = 2 * real_of(problem_.solves * divide_up(b_.columns, columns_in(4)));
      }
    }
    const MemoryKind home = a_.memory == MemoryKind::device ? MemoryKind::pageable : a_.memory;
    plan.estimate.seconds =
        journeys * planner_.fetch(home, Processor::cuda, bytes(a_.columns)) +
        real_of(problem_.solves) * seconds(plan, Processor::cuda, planner_.gpus());
    return plan;
  }

  [[nodiscard]] double bytes(Index columns) const {
    return bytes_of(shape<T>(a_.columns, columns));
  }
  [[nodiscard]] double room_for(const SolveOperand& operand, Index columns) const {
    return operand.is_used_in_place() ? 0 : bytes(columns);
  }
  /// That one of so many parts of the GPU's memory holds.
  [[nodiscard]] Index columns_in(double parts) const {
    return std::max<Index>(static_cast<Index>(planner_.gpu_capacity() / parts / bytes(1)), 1);
  }
  [[nodiscard]] Index block_width(Index wanted) const {
    return std::min(problem_.tile > 0 ? problem_.tile : wanted, b_.columns);
  }

  [[nodiscard]] Index width_on_cores() const {
    return block_width(std::max<Index>(divide_up(b_.columns, planner_.cores()), 16));
  }

  /// Blocks of a host's B cross the bus while others are solved for.
  [[nodiscard]] Index width_on_gpu() const {
    constexpr Index narrowest = 1024;
    const Index blocks = planner_.gpus() * (b_.is_view && !b_.is_on_gpu() ? 4 : 1);
    const Index wanted = std::max(divide_up(b_.columns, blocks), narrowest);
    return even_piece(b_.columns, b_.is_used_in_place() ? wanted : std::min(wanted, columns_in(4)),
                      1);
  }

  /// The order of rows is no concern of the steps, so a view can be cut anew: into few steps where
  /// it lies on the GPU, and otherwise into steps that fit.
  [[nodiscard]] Index factor_width_on_gpu() const {
    if (problem_.has_tiles) return problem_.factor_width;
    if (!a_.is_used_in_place()) return std::min(problem_.factor_width, columns_in(8));
    return problem_.tile > 0 ? problem_.factor_width : 1024;
  }

  /// One solve, once the factors are there.
  [[nodiscard]] double seconds(const SolvePlan& plan, Processor processor, Index workers) const {
    const DryRun::Loop loop = [](DryRun& dry) {
      algorithms::lu_solve<T>(dry.graph, Operation::none, dry.a<T>(false), {}, dry.b<T>(false), {});
    };
    const bool is_one_task = plan.schedule.fused || plan.policy.direct;
    const auto step = [&](const Kernel& kernel, const Cost& cost) {
      return is_one_task ? planner_.body(kernel, processor, cost)
                         : planner_.task(kernel, processor, cost);
    };
    const double chain =
        DryRun::count(loop, a_.columns, plan.factor_width, plan.width).priced_by(step).work;
    const Index waves = divide_up(divide_up(b_.columns, plan.width), workers);
    return (plan.policy.direct ? 0 : Planner::wake_up) + real_of(waves) * chain +
           planner_.round_trip(b_.memory, processor, bytes(b_.columns));
  }

  const SolveProblem& problem_;
  const SolveOperand& a_;
  const SolveOperand& b_;
};

}  // namespace

template <Scalar T>
SolvePlan plan_lu_solve(const Planner& planner, const SolveProblem& problem) {
  const SolveRoutes<T> routes(planner, problem);
  return routes.choose({.may_run_inline = routes.may_run_inline(),
                        .residence = routes.residence(),
                        .may_copy_inline = true});
}

STARLING_INSTANTIATE_FUNCTION(plan_lu_solve)

}  // namespace starling::planning
