#include "planning/sparse_plan.hpp"

#include <cmath>

#include "codelets/krylov/partial_sums.hpp"

namespace starling::planning {
namespace {

class SparseRoutes final : public Routes<SparsePlan> {
 public:
  SparseRoutes(const Planner& planner, const SparseProblem& problem)
      : Routes(planner), problem_(problem), rows_(problem.matrix.rows) {}

 private:
  [[nodiscard]] SparsePlan direct() const override {
    double seconds = planner_.prior(problem_.kernel, Processor::cpu, problem_.pass);
    // A pass this long finds nothing in the caches, so it is as slow as tasks have been. The prior
    // alone could make one core look faster than two.
    if (seconds > 1e-3) seconds = pass(Processor::cpu, 1);
    SparsePlan result = plan(Route::direct, blocks_of(1), 0, seconds, Processor::cpu);
    result.policy.direct = result.fused = true;
    return result;
  }

  [[nodiscard]] Candidate on_cores() const override {
    // One thread submits and releases every task, so a block must outlast all blocks' overhead.
    const double serial = pass(Processor::cpu, 1);
    const double overhead = problem_.steps * runtime::task_overhead.cpu;
    const double worthwhile =
        std::clamp(std::sqrt(serial / overhead), 1.0, real_of(planner_.cores()));
    const Index block_rows = blocks_of(static_cast<Index>(worthwhile));
    const Index blocks = divide_up(rows_, block_rows);
    const double waves = real_of(divide_up(blocks, planner_.cores()));
    SparsePlan result =
        plan(Route::cpu, block_rows, 0,
             waves * pass(Processor::cpu, blocks) + real_of(blocks + 2) * overhead, Processor::cpu);
    result.fused = blocks == 1 && problem_.tile == 0;
    result.estimate.seconds += Planner::cores_wake_up;
    return result;
  }

  [[nodiscard]] Candidate resident() const override {
    return planner_.has_gpu_scratch(problem_.scratch_bytes) ? on_one_gpu(Route::resident)
                                                            : Candidate{};
  }
  [[nodiscard]] Candidate on_gpu() const override { return on_one_gpu(Route::gpu); }

  [[nodiscard]] SparsePlan on_one_gpu(Route route) const {
    const bool fits = route == Route::resident || room_needed() <= planner_.gpu_capacity();
    const Index block_rows =
        blocks_of(fits ? 1 : static_cast<Index>(8 * room_needed() / planner_.gpu_capacity()));
    const Index blocks = divide_up(rows_, block_rows);
    const bool fused = fits && problem_.tile == 0;
    double seconds = real_of(blocks) * pass(Processor::cuda, blocks);
    // At some sizes the curve knows only steps that were tasks of their own, and so slower. The
    // route's own curve corrects the prior.
    if (route == Route::resident)
      seconds = std::min(seconds, real_of(blocks) * pass(Processor::cuda, blocks, &Planner::prior));
    // A step is a task, or one launch within a fused task.
    seconds += real_of(blocks) * problem_.steps *
               (fused ? planner_.driver_delay() : planner_.overhead(Processor::cuda));
    if (!fits) seconds += planner_.fetch(problem_.memory, Processor::cuda, problem_.pass.bytes);
    if (const double bytes = problem_.round_trip_bytes; bytes > 0) {
      seconds += planner_.give_back(MemoryKind::pageable, Processor::cuda, bytes) +
                 planner_.fetch(MemoryKind::pageable, Processor::cuda, bytes);
    }
    SparsePlan result = plan(route, block_rows, rows_, seconds, Processor::cuda);
    result.fused = fused;
    if (route == Route::resident) result.policy = {.direct = true, .placement = Placement::gpu};
    // The host's looks at the check and the scalars.
    result.estimate.seconds +=
        5 * (route == Route::resident ? planner_.overhead(Processor::cuda) : Planner::wake_up);
    if (problem_.sets_up_multigrid)
      result.estimate.seconds += 300 * planner_.overhead(Processor::cuda);
    return result;
  }

  /// A block for each GPU.
  [[nodiscard]] Candidate on_all_gpus() const override {
    const Index gpus = planner_.gpus();
    if (room_needed() / real_of(gpus) > planner_.gpu_capacity() || !may_be_divided()) return {};
    return plan(Route::gpus, blocks_of(gpus), rows_, pass(Processor::cuda, gpus) + exchange(),
                Processor::cuda);
  }

  /// In each step of a pass, the sides wait for a small copy from each other.
  [[nodiscard]] double exchange() const {
    return 2 * problem_.steps * (Planner::wake_up + planner_.overhead(Processor::cuda));
  }

  [[nodiscard]] bool may_be_divided() const {
    return problem_.tile == 0 && problem_.round_trip_bytes == 0 && !problem_.sets_up_multigrid;
  }

  /// A GPU that cannot hold all rows is always worth the ones that it can.
  [[nodiscard]] bool worth_sharing(const SparsePlan& cores, const SparsePlan& gpu) const override {
    return may_be_divided() && blocks_of(1) == rows_ &&
           (!gpu.fused || are_matched(cores.seconds_per_pass, pass(Processor::cuda, 1)));
  }

  /// The GPU takes the first rows, as many as balance the cores' and fit in its memory: one large
  /// block, and a small one next to the cores' blocks, so that little crosses the bus.
  [[nodiscard]] Candidate shared(const SparsePlan& cores,
                                 const SparsePlan& /*gpu*/) const override {
    const double gpu_pass = pass(Processor::cuda, 1);
    constexpr double usable = 0.85;  // Rows differ in length, and neighbours' blocks need room.
    const double share = std::min(cores.seconds_per_pass / (cores.seconds_per_pass + gpu_pass),
                                  usable * planner_.gpu_capacity() / room_needed());
    const Index on_cores =
        std::min(divide_up(rows_, cores.layout.block_rows), codelets::most_row_blocks - 2);
    const Index block_rows =
        divide_up(static_cast<Index>((1 - share) * real_of(rows_)) + 1, on_cores);
    const Index gpu_rows = rows_ - on_cores * block_rows;
    SparsePlan result = plan(Route::shared, block_rows, gpu_rows,
                             (1 - share) * cores.seconds_per_pass + exchange(), Processor::cuda);
    result.layout.leading_rows = gpu_rows > block_rows ? gpu_rows - block_rows : gpu_rows;
    return gpu_rows > 0 ? result : Candidate{};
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
  [[nodiscard]] double pass(Processor processor, Index blocks,
                            decltype(&Planner::body) model = &Planner::body) const {
    const double share = 1 / (real_of(blocks) * problem_.steps);
    return problem_.steps *
           (planner_.*model)(problem_.kernel, processor,
                             {problem_.pass.flops * share, problem_.pass.bytes * share});
  }

  [[nodiscard]] SparsePlan plan(Route route, Index block_rows, Index gpu_rows, double per_pass,
                                Processor processor) const {
    const double set_up = planner_.fetch(problem_.memory, processor, problem_.input_bytes);
    const CallKind kind{problem_.name, problem_.kernel.precision, problem_.memory,
                        problem_.pass.work()};
    return {kind.plan(route, set_up + problem_.passes * per_pass, {}),
            {block_rows, gpu_rows},
            false,
            per_pass};
  }

  const SparseProblem& problem_;
  Index rows_;
};

}  // namespace

SparsePlan plan_sparse(const Planner& planner, const SparseProblem& problem) {
  return SparseRoutes(planner, problem).choose({problem.tile == 0, problem.residence});
}

}  // namespace starling::planning
