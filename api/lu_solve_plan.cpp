#include "api/lu_solve_plan.hpp"

#include "codelets/substitute.hpp"

namespace starling::api {

template <Scalar T>
SolvePlan plan_lu_solve(const Planner& planner, const SolveOperand& factors,
                        const SolveOperand& right_sides) {
  using Step = codelets::Substitute<T>;
  const Index n = factors.rows;
  const double steps = 2 * real_of(divide_up(n, factors.tile));
  const auto plan_for = [&](Processor processor, Index width, Index workers) {
    if (right_sides.tile > 0) width = std::min(right_sides.tile, right_sides.columns);
    const Index rows = (n + factors.tile) / 2;
    const Cost step =
        Step::cost(shape<T>(rows, factors.tile), shape<T>(rows, width), codelets::Triangle::upper);
    const double waves = real_of(divide_up(divide_up(right_sides.columns, width), workers));
    const double right_bytes = bytes_of(shape<T>(n, right_sides.columns));
    const double seconds = Planner::wake_up +
                           waves * steps * planner.task(Step::kernel, processor, step) +
                           planner.fetch(factors.memory, processor, bytes_of(shape<T>(n, n))) +
                           2 * planner.fetch(right_sides.memory, processor, right_bytes);
    const bool on_gpu = processor == Processor::cuda;
    return SolvePlan{
        {{.placement = on_gpu ? Placement::gpu : Placement::cpu}, {.estimate = seconds}}, width};
  };

  std::optional<SolvePlan> best;
  if (planner.cores() > 0) {
    const Index share = std::max<Index>(divide_up(right_sides.columns, planner.cores()), 16);
    best = plan_for(Processor::cpu, std::min(share, right_sides.columns), planner.cores());
    // One block of right-hand sides is one chain of tasks, which the calling thread runs as fast.
    best->policy.direct = best->width == right_sides.columns && right_sides.tile == 0 &&
                          factors.is_view && right_sides.is_view &&
                          std::max(factors.memory, right_sides.memory) != MemoryKind::device;
  }
  if (planner.gpus() > 0) {
    const auto room = static_cast<Index>(planner.gpu_capacity() / 8 / bytes_of(shape<T>(n, 1)));
    SolvePlan gpu =
        plan_for(Processor::cuda, std::clamp<Index>(room, 1, right_sides.columns), planner.gpus());
    gpu.policy.prefetch = bytes_of(shape<T>(n, n + right_sides.columns)) <= planner.gpu_capacity();
    const bool fits = 4 * bytes_of(shape<T>(n, factors.tile)) <= planner.gpu_capacity();
    if (!best || (fits && gpu.route.estimate < best->route.estimate)) best = gpu;
  }
  return *best;
}

#define INSTANTIATE(T) template decltype(plan_lu_solve<T>) plan_lu_solve<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::api
