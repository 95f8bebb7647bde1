#include "planning/spmm_plan.hpp"

namespace starling::planning {
namespace {

Cost product_cost(const SpmmProblem& problem) {
  const double width = real_of(problem.width);
  return {problem.flops_per_product * real_of(problem.matrix.entries) * width,
          problem.matrix.bytes +
              real_of((problem.depth + problem.matrix.rows) * problem.element_bytes) * width};
}

/// In a short product, the wait for a sample would cost more than a wrong method.
bool outlasts_a_sample(const SpmmProblem& problem) {
  return real_of(problem.matrix.entries) * real_of(problem.width) >= 0x1p22;
}

bool reaches_gpu(const SpmmPlan& plan) {
  return plan.placement == Placement::automatic ? plan.layout.gpu_rows > 0
                                                : plan.placement == Placement::gpu;
}

Index count_blocks(const SpmmProblem& problem, const algorithms::RowLayout& layout) {
  return runtime::Cuts(problem.matrix.rows, layout.block_rows, layout.leading_rows).count();
}

/// At most `wanted`, unless the caller has a wish or the handles would be too many.
Index panel_columns(const Planner& planner, const SpmmProblem& problem, const SpmmPlan& plan,
                    Index wanted) {
  // A tile cannot step so far from one column to the next.
  if (!problem.row_major && problem.largest_ld > std::numeric_limits<int>::max()) return 1;
  const bool crosses_bus = reaches_gpu(plan) && !problem.residence.all_on_device;
  const Index height = std::max(problem.depth, problem.matrix.rows);
  // The first task then starts soon, and results go home while later panels arrive. Narrow panels
  // of row-major matrices would be slow to copy.
  if (crosses_bus && !problem.row_major) wanted = divide_up(Index{1} << 24, height);
  if (problem.options.tile > 0) wanted = problem.options.tile;
  if (!plan.policy.direct) {
    const Index tiles_of_a_panel = count_blocks(problem, plan.layout) + 1;
    wanted = std::max(wanted, divide_up(problem.width, runtime::most_handles / tiles_of_a_panel));
  }
  if (crosses_bus) {
    const double room = planner.gpu_capacity() / 8 / real_of(height * problem.element_bytes);
    wanted = std::min(wanted, static_cast<Index>(room));
  }
  return std::clamp<Index>(wanted, 1, problem.width);
}

}  // namespace

SpmmPlan plan_spmm(const Planner& planner, const SpmmProblem& problem) {
  const MatrixFacts& a = problem.matrix;
  const Cost cost = product_cost(problem);
  // The copy of y that `CheckedSpmv` saves fits in the margin that is asked for on top of this.
  const double narrowed_starts = real_of(a.rows * Index{sizeof(std::int32_t)});
  const SparsePlan rows = plan_sparse(
      planner, {.kernel = problem.kernel,
                .name = problem.name,
                .matrix = a,
                .pass = cost,
                .steps = 1,
                .passes = 1,
                .input_bytes = cost.bytes,
                .scratch_bytes = narrowed_starts,
                .memory = std::min(a.memory, problem.memory),
                .residence = {a.residence.any_on_device || problem.residence.any_on_device,
                              a.residence.all_on_device && problem.residence.all_on_device},
                .tile = problem.options.tile});
  // The methods for one vector differ too little to pay for a sample that serves only once.
  SpmmPlan plan{rows, rows.layout, 0, problem.options.placement,
                problem.width > 1 && outlasts_a_sample(problem)};
  plan.panel = panel_columns(planner, problem, plan, problem.width);
  return plan;
}

SpmmPlan plan_prepared_spmm(const Planner& planner, const SpmmProblem& problem,
                            const algorithms::RowLayout& layout, const runtime::Policy& policy) {
  SpmmPlan plan{{.policy = policy}, layout, 0, problem.options.placement, true};
  // The rows were placed for single vectors. They follow matrices that lie on a GPU, since their
  // copy stays there for the next call.
  if (problem.residence.all_on_device && planner.gpus() > 0) plan.placement = Placement::gpu;

  // With many columns, there may be work for more cores than there are blocks.
  Index panels = 1;
  if (!reaches_gpu(plan) && planner.has_workers()) {
    const double serial = planner.prior(problem.kernel, Processor::cpu, product_cost(problem));
    const double busy = std::min(serial / Planner::cores_wake_up, real_of(planner.cores()));
    const Index narrowest = problem.row_major ? 128 / problem.element_bytes : 4;
    panels = std::max<Index>(1, std::min(static_cast<Index>(busy) / count_blocks(problem, layout),
                                         problem.width / narrowest));
    if (panels > 1) plan.policy = {};
  }
  plan.panel = panel_columns(planner, problem, plan, divide_up(problem.width, panels));
  return plan;
}

}  // namespace starling::planning
