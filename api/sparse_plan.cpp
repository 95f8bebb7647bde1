#include "api/sparse_plan.hpp"

#include <cmath>

#include "codelets/partial_sums.hpp"

namespace starling::api {
namespace {

class SparsePlanner {
 public:
  SparsePlanner(const Planner& planner, const SparseProblem& problem)
      : planner_(planner), problem_(problem), rows_(problem.matrix.rows) {}

  [[nodiscard]] SparsePlan best() const {
    if (!planner_.has_workers()) return direct();
    std::optional<SparsePlan> best;
    if (planner_.may_run_directly() && !problem_.residence.any_on_device && problem_.tile == 0) {
      best = direct();
      if (planner_.settles_for(*best)) return *best;
    }
    std::optional<SparsePlan> cores;
    std::optional<SparsePlan> gpu;
    if (planner_.cores() > 0) planner_.consider(best, *(cores = on_cores()));
    if (planner_.gpus() > 0) planner_.consider(best, *(gpu = on_gpu()));
    if (planner_.gpus() > 1 && problem_.tile == 0) planner_.consider(best, on_all_gpus());
    if (cores && gpu && problem_.tile == 0 && problem_.round_trip_bytes == 0 &&
        blocks_of(1) == rows_) {
      const double gpu_pass = pass(Processor::cuda, 1);
      if (!gpu->fused || Planner::worth_sharing(cores->seconds_per_pass, gpu_pass)) {
        planner_.consider(best, shared(*cores, gpu_pass));
      }
    }
    return *best;
  }

 private:
  [[nodiscard]] SparsePlan direct() const {
    SparsePlan result = plan("direct", blocks_of(1), 0,
                             planner_.directly(problem_.kernel, problem_.pass), Processor::cpu);
    result.policy.direct = result.fused = true;
    return result;
  }

  [[nodiscard]] SparsePlan on_cores() const {
    // One thread submits and releases every task, so a block must outlast all blocks' overhead.
    const double serial = pass(Processor::cpu, 1);
    const double overhead = problem_.steps * runtime::task_overhead.cpu;
    const double worthwhile =
        std::clamp(std::sqrt(serial / overhead), 1.0, real_of(planner_.cores()));
    const Index block_rows = blocks_of(static_cast<Index>(worthwhile));
    const Index blocks = divide_up(rows_, block_rows);
    const double waves = real_of(divide_up(blocks, planner_.cores()));
    SparsePlan result =
        plan("cpu", block_rows, 0,
             waves * pass(Processor::cpu, blocks) + real_of(blocks + 2) * overhead, Processor::cpu);
    result.fused = blocks == 1 && problem_.tile == 0;
    result.route.estimate += Planner::cores_wake_up;
    return result;
  }

  [[nodiscard]] SparsePlan on_gpu() const {
    const bool fits = room_needed() <= planner_.gpu_capacity();
    const Index block_rows =
        blocks_of(fits ? 1 : static_cast<Index>(8 * room_needed() / planner_.gpu_capacity()));
    const Index blocks = divide_up(rows_, block_rows);
    const bool fused = fits && problem_.tile == 0;
    double seconds = real_of(blocks) * pass(Processor::cuda, blocks);
    if (!fused) seconds += real_of(blocks) * problem_.steps * runtime::task_overhead.cuda;
    if (!fits) seconds += planner_.fetch(problem_.memory, Processor::cuda, problem_.pass.bytes);
    if (const double bytes = problem_.round_trip_bytes; bytes > 0) {
      seconds += planner_.give_back(MemoryKind::pageable, Processor::cuda, bytes) +
                 planner_.fetch(MemoryKind::pageable, Processor::cuda, bytes);
    }
    const bool resident = fused && problem_.residence.all_on_device &&
                          planner_.may_drive_gpu_directly() &&
                          problem_.scratch_bytes <= planner_.gpu_scratch_limit();
    SparsePlan result =
        plan(resident ? "resident" : "gpu", block_rows, rows_, seconds, Processor::cuda);
    result.fused = fused;
    if (resident) result.policy = {.direct = true, .placement = Placement::gpu};
    // The host's looks at the check and the scalars.
    result.route.estimate += 5 * (resident ? runtime::task_overhead.cuda : Planner::wake_up);
    return result;
  }

  /// A block for each GPU.
  [[nodiscard]] SparsePlan on_all_gpus() const {
    const Index gpus = planner_.gpus();
    if (room_needed() / real_of(gpus) > planner_.gpu_capacity() || problem_.round_trip_bytes > 0)
      return on_gpu();
    return plan("gpus", blocks_of(gpus), rows_, pass(Processor::cuda, gpus) + exchange(),
                Processor::cuda);
  }

  /// In each step of a pass, the sides wait for a small copy from each other.
  [[nodiscard]] double exchange() const {
    return 2 * problem_.steps * (Planner::wake_up + runtime::task_overhead.cuda);
  }

  /// The GPU takes the first rows, as many as balance the cores' and fit in its memory: one large
  /// block, and a small one next to the cores' blocks, so that little crosses the bus.
  [[nodiscard]] SparsePlan shared(const SparsePlan& cores, double gpu_pass) const {
    constexpr double usable = 0.85;  // Rows differ in length, and neighbours' blocks need room.
    const double share = std::min(cores.seconds_per_pass / (cores.seconds_per_pass + gpu_pass),
                                  usable * planner_.gpu_capacity() / room_needed());
    const Index on_cores =
        std::min(divide_up(rows_, cores.layout.block_rows), codelets::most_row_blocks - 2);
    const Index block_rows =
        divide_up(static_cast<Index>((1 - share) * real_of(rows_)) + 1, on_cores);
    const Index gpu_rows = rows_ - on_cores * block_rows;
    SparsePlan result = plan("shared", block_rows, gpu_rows,
                             (1 - share) * cores.seconds_per_pass + exchange(), Processor::cuda);
    result.layout.leading_rows = gpu_rows > block_rows ? gpu_rows - block_rows : gpu_rows;
    return gpu_rows > 0 ? result : cores;
  }

  /// On a GPU, for all rows. A tile's copy takes up to a sixteenth more than its size.
  [[nodiscard]] double room_needed() const {
    const double copies = problem_.memory == MemoryKind::device ? 0 : problem_.input_bytes;
    return (copies + problem_.scratch_bytes) * 17 / 16;
  }

  /// The rows of a block, for `wanted` blocks or the caller's size, within what the tasks can take.
  [[nodiscard]] Index blocks_of(Index wanted) const {
    if (!problem_.matrix.is_dense) {
      wanted =
          std::max(wanted, divide_up(problem_.matrix.entries, runtime::TileShape::largest / 2));
    }
    const Index rows = problem_.tile > 0 ? problem_.tile : divide_up(rows_, wanted);
    return std::max(rows, divide_up(rows_, codelets::most_row_blocks));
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
  Index rows_;
};

}  // namespace

SparsePlan plan_sparse(const Planner& planner, const SparseProblem& problem) {
  return SparsePlanner(planner, problem).best();
}

}  // namespace starling::api
