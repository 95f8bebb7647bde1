#include "api/lu_solve_plan.hpp"

#include "codelets/substitute.hpp"

namespace starling::api {
namespace {

template <Scalar T>
class SolvePlanner {
 public:
  SolvePlanner(const Planner& planner, const SolveProblem& problem)
      : planner_(planner), problem_(problem), a_(problem.factors), b_(problem.right_sides) {}

  [[nodiscard]] SolvePlan on_cores() const {
    SolvePlan plan{{{.placement = Placement::cpu}, {}},
                   block_width(std::max<Index>(divide_up(b_.columns, planner_.cores()), 16)),
                   problem_.factor_width};
    plan.schedule.group = divide_up(b_.columns, plan.width);
    // One block of right-hand sides is one chain of tasks, which the calling thread runs as fast.
    plan.policy.direct = plan.width == b_.columns && problem_.tile == 0 && a_.is_view &&
                         b_.is_view && std::max(a_.memory, b_.memory) != MemoryKind::device;
    plan.route.estimate =
        planner_.fetch(a_.memory, Processor::cpu, bytes(a_.columns)) +
        real_of(problem_.solves) * seconds(plan, Processor::cpu, planner_.cores());
    return plan;
  }

  [[nodiscard]] SolvePlan on_gpu() const {
    SolvePlan plan{{{.placement = Placement::gpu, .prefetch = true}, {}},
                   block_width(width_on_gpu()),
                   factor_width_on_gpu()};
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
    plan.route.estimate =
        journeys * planner_.fetch(home, Processor::cuda, bytes(a_.columns)) +
        real_of(problem_.solves) * seconds(plan, Processor::cuda, planner_.gpus());
    return plan;
  }

  [[nodiscard]] bool steps_fit(const SolvePlan& plan) const {
    return room_for(a_, plan.factor_width) + room_for(b_, plan.width) <=
           planner_.gpu_capacity() / 2;
  }

 private:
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
    using Step = codelets::Substitute<T>;
    const Index depth = std::min(plan.factor_width, a_.columns);
    const Index rows = (a_.columns + depth) / 2;
    const Cost cost =
        Step::cost(shape<T>(rows, depth), shape<T>(rows, plan.width), codelets::Triangular::upper);
    const double step = plan.schedule.fused || plan.policy.direct
                            ? planner_.body(Step::kernel, processor, cost)
                            : planner_.task(Step::kernel, processor, cost);
    const Index waves = divide_up(divide_up(b_.columns, plan.width), workers);
    return (plan.policy.direct ? 0 : Planner::wake_up) +
           real_of(waves * 2 * divide_up(a_.columns, depth)) * step +
           planner_.fetch(b_.memory, processor, bytes(b_.columns)) +
           planner_.give_back(b_.memory, processor, bytes(b_.columns));
  }

  const Planner& planner_;
  const SolveProblem& problem_;
  const SolveOperand& a_;
  const SolveOperand& b_;
};

}  // namespace

template <Scalar T>
SolvePlan plan_lu_solve(const Planner& planner, const SolveProblem& problem) {
  const SolvePlanner<T> routes(planner, problem);
  if (planner.cores() == 0) return routes.on_gpu();
  SolvePlan cpu = routes.on_cores();
  if ((cpu.policy.direct && planner.settles_for(cpu)) || planner.gpus() == 0) return cpu;
  SolvePlan gpu = routes.on_gpu();
  return routes.steps_fit(gpu) && gpu.route.estimate < cpu.route.estimate ? gpu : cpu;
}

#define INSTANTIATE(T) template decltype(plan_lu_solve<T>) plan_lu_solve<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::api
