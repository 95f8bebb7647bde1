#include "api/sparse_plan.hpp"

#include <cmath>

#include "codelets/spmv.hpp"

namespace starling::api {
namespace {

class SparsePlanner {
 public:
  SparsePlanner(const Planner& planner, const SparseProblem& problem)
      : planner_(planner), problem_(problem) {}

  [[nodiscard]] SparsePlan best() const {
    std::optional<SparsePlan> best;
    if (!planner_.has_workers() ||
        (planner_.may_run_directly() && !problem_.any_on_device && problem_.tile == 0)) {
      best = plan("direct", blocks_of(1), 0, planner_.directly(problem_.kernel, problem_.pass),
                  Processor::cpu);
      best->policy.direct = true;
      if (!planner_.has_workers()) return *best;
    }
    std::optional<SparsePlan> cores;
    std::optional<SparsePlan> gpu;
    if (planner_.cores() > 0) planner_.consider(best, *(cores = on_cores()));
    if (planner_.gpus() > 0) planner_.consider(best, *(gpu = on_gpu()));
    if (cores && gpu && gpu->fused && problem_.entries < runtime::TileShape::largest &&
        Planner::worth_sharing(cores->seconds_per_pass, gpu->seconds_per_pass)) {
      planner_.consider(best, shared(*cores, *gpu));
    }
    return *best;
  }

 private:
  [[nodiscard]] SparsePlan on_cores() const {
    // One thread submits and releases every task, so a block must outlast all blocks' overhead.
    const double serial = pass(Processor::cpu, 1);
    const double overhead = problem_.steps * runtime::task_overhead.cpu;
    const double worthwhile =
        std::clamp(std::sqrt(serial / overhead), 1.0, real_of(planner_.cores()));
    const Index block_rows = blocks_of(static_cast<Index>(worthwhile));
    const Index blocks = divide_up(problem_.rows, block_rows);
    const double waves = real_of(divide_up(blocks, planner_.cores()));
    SparsePlan result =
        plan("cpu", block_rows, 0,
             waves * pass(Processor::cpu, blocks) + real_of(blocks + 2) * overhead, Processor::cpu);
    result.route.estimate += Planner::cores_wake_up;
    return result;
  }

  [[nodiscard]] SparsePlan on_gpu() const {
    const double resident =
        problem_.total_bytes - (problem_.memory == MemoryKind::device ? problem_.input_bytes : 0);
    const bool fits = resident <= planner_.gpu_capacity();
    const Index block_rows =
        blocks_of(fits ? 1 : static_cast<Index>(8 * resident / planner_.gpu_capacity()));
    const Index blocks = divide_up(problem_.rows, block_rows);
    const bool fused = fits && problem_.tile == 0;
    double seconds = real_of(blocks) * pass(Processor::cuda, blocks);
    if (!fused) seconds += real_of(blocks) * problem_.steps * runtime::task_overhead.cuda;
    if (!fits) seconds += planner_.fetch(problem_.memory, Processor::cuda, problem_.pass.bytes);
    SparsePlan result = plan("gpu", block_rows, problem_.rows, seconds, Processor::cuda);
    result.fused = fused;
    result.route.estimate +=
        5 * Planner::wake_up;  // The host's looks at the check and the scalars.
    return result;
  }

  /// The GPU takes the first rows: one large block, and a small one next to the cores' blocks, so
  /// that little crosses the bus.
  [[nodiscard]] SparsePlan shared(const SparsePlan& cores, const SparsePlan& gpu) const {
    const double share = cores.seconds_per_pass / (cores.seconds_per_pass + gpu.seconds_per_pass);
    const Index on_cores =
        std::min(divide_up(problem_.rows, cores.layout.block_rows), codelets::most_row_blocks - 2);
    const Index block_rows =
        divide_up(static_cast<Index>((1 - share) * real_of(problem_.rows)) + 1, on_cores);
    const Index gpu_rows = problem_.rows - on_cores * block_rows;
    // In each step the two sides wait for a small copy from each other.
    const double exchange = 2 * problem_.steps * (Planner::wake_up + runtime::task_overhead.cuda);
    SparsePlan result = plan("shared", block_rows, gpu_rows,
                             share * gpu.seconds_per_pass + exchange, Processor::cuda);
    result.layout.leading_rows = gpu_rows > block_rows ? gpu_rows - block_rows : gpu_rows;
    return gpu_rows > 0 ? result : cores;
  }

  /// The rows of a block, for `wanted` blocks or the caller's size, within what the tasks can take.
  [[nodiscard]] Index blocks_of(Index wanted) const {
    const Index for_32_bits = divide_up(problem_.entries, runtime::TileShape::largest / 2);
    const Index rows =
        problem_.tile > 0 ? problem_.tile : divide_up(problem_.rows, std::max(wanted, for_32_bits));
    return std::max(rows, divide_up(problem_.rows, codelets::most_row_blocks));
  }

  /// One block's bodies in one pass.
  [[nodiscard]] double pass(Processor processor, Index blocks) const {
    const double share = 1 / (real_of(blocks) * problem_.steps);
    return problem_.steps *
           planner_.body(problem_.kernel, processor,
                         {problem_.pass.flops * share, problem_.pass.bytes * share});
  }

  [[nodiscard]] SparsePlan plan(std::string_view way, Index block_rows, Index gpu_rows,
                                double per_pass, Processor processor) const {
    const double set_up = planner_.fetch(problem_.memory, processor, problem_.input_bytes);
    const Kernel whole{problem_.name, problem_.kernel.precision};
    return {{{},
             {route_name(whole, way, problem_.memory), problem_.pass.work(),
              set_up + problem_.passes * per_pass}},
            {block_rows, gpu_rows},
            false,
            per_pass};
  }

  const Planner& planner_;
  const SparseProblem& problem_;
};

}  // namespace

template <Scalar T>
SparseProblem cg_problem(Index rows, Index entries, const KrylovOptions& options,
                         MemoryKind memory) {
  const double matrix =
      codelets::SparseView<T>{.starts = {nullptr, rows + 1}, .values = {nullptr, entries}}.bytes();
  const double vector = real_of(rows) * sizeof(T);
  double iterations = 20 + 2 * std::cbrt(real_of(rows));  // A 3-D mesh takes a few times its side.
  if (options.max_iterations >= 0)
    iterations = std::min(iterations, real_of(options.max_iterations));
  const double vector_passes = options.preconditioner == Preconditioner::jacobi ? 12 : 10;
  return {.kernel = codelets::Spmv<T>::kernel,
          .name = "cg",
          .rows = rows,
          .entries = entries,
          .pass = {perfmodels::flops_per_product<T> * real_of(entries + 5 * rows),
                   matrix + vector_passes * vector},
          .steps = 3,
          .passes = iterations + extra_cg_passes,
          .input_bytes = matrix + 2 * vector,
          .total_bytes = matrix + 7 * vector,
          .memory = memory,
          .any_on_device = false,
          .tile = options.tile};
}

#define INSTANTIATE(T) template decltype(cg_problem<T>) cg_problem<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

SparsePlan plan_sparse(const Planner& planner, const SparseProblem& problem) {
  return SparsePlanner(planner, problem).best();
}

}  // namespace starling::api
