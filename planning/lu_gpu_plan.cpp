// Plays an LU factorization on the GPU through, step by step. That gives its time, and also which
// columns will have arrived at each step and which panels the cores should take.
#include "planning/lu_costs.hpp"

namespace starling::planning {
namespace {

using algorithms::LuSchedule;

template <Scalar T>
class LuRehearsal {
 public:
  LuRehearsal(const Planner& planner, const LuProblem& problem, const LuCosts<T>& costs,
              Index width)
      : planner_(planner), problem_(problem), costs_(costs), width_(width) {}

  LuPlan run() {
    LuSchedule schedule{.pivoting = problem_.pivoting,
                        .steps = std::vector<LuSchedule::Step>(panels_),
                        .updates = Placement::gpu,
                        .resident = resident_,
                        .owners = planner_.gpus()};
    double clock = arrival_ + beside(0, 0, schedule.steps[0].panel);
    double all_present_at = 0;
    Index present = 1;
    for (Index k = 0; k < panels_; ++k) {
      const Index before = std::exchange(present, present_at(k, clock));
      schedule.steps[k].present = present;
      if (problem_.is_view) clock = std::max(clock, real_of(std::min(k + 2, present)) * arrival_);
      if (before < present) all_present_at = clock;
      // A group that has had to wait for room sees every finished column cross the bus again.
      const double catching_up = std::max(update(k / 2, before, present),
                                          before < present && before >= resident_ ? arrival_ : 0);
      const double bulk =
          (real_of(k) * catching_up + update(k, k + 2, present)) / real_of(planner_.gpus());
      // Two workers that launch kernels and hand tiles to each other lose more than one task's
      // time.
      constexpr double between_steps = 150e-6;
      if (k + 1 < present) clock += between_steps + update(k, k + 1, k + 2);
      clock += k + 1 < panels_ ? beside(k + 1, bulk, schedule.steps[k + 1].panel) : bulk;
    }
    clock += real_of(panels_) * update(panels_ / 2, present, columns_);
    clock += swap_left(schedule);
    if (problem_.is_view) {
      const double late_rows = std::min(
          2 * real_of(schedule.swap_period) * real_of(width_) / real_of(problem_.rows), 1.0);
      const double all_home = real_of(columns_) * departure_;
      clock = fits() ? std::max(clock + late_rows * all_home, all_present_at + all_home / 2)
                     : clock + departure_;
    }
    // Tasks that wait for room would take it from each other.
    if (!fits() && resident_ == 1) clock *= real_of(width_);
    return {costs_.kind().plan(problem_.is_hybrid ? Route::hybrid : Route::gpu,
                               Planner::wake_up + clock, {.prefetch = problem_.is_view}),
            width_, std::move(schedule)};
  }

 private:
  /// The time for panel k and for `bulk` seconds of updates beside it, wherever that is least.
  double beside(Index k, double bulk, Placement& where) const {
    // Measured on an H200: the share of the GPU that a panel takes from the update, and how much
    // the update slows the panel.
    constexpr double taken = 0.3;
    constexpr double slowed = 0.5;
    const double alone = costs_.panel(Processor::cuda, width_, k);
    const double native = std::max(alone + slowed * std::min(alone, bulk), bulk + taken * alone);
    where = Placement::gpu;
    if (planner_.cores() == 0 || width_ > codelets::widest_panel) return native;
    const MemoryKind host =
        problem_.memory == MemoryKind::device ? MemoryKind::pinned : problem_.memory;
    const double trip = planner_.round_trip(host, Processor::cuda, column_bytes_);
    const double hybrid =
        std::max(Planner::cores_wake_up + costs_.panel_on_team(width_, k) + trip, bulk);
    // The cores' times vary far more than the GPU's, and the GPU would have to wait for them.
    if (!problem_.is_hybrid && native <= 1.15 * hybrid) return native;
    where = Placement::cpu;
    return hybrid;
  }

  [[nodiscard]] Index present_at(Index k, double clock) const {
    const Index room =
        fits() ? columns_ : std::min(round_up(std::min(k + 2, panels_), resident_), columns_);
    if (!problem_.is_view || arrival_ == 0 || k + 1 >= resident_ || k + 1 == panels_) return room;
    return std::min(std::max(k + 3, static_cast<Index>(clock / arrival_)), room);
  }

  /// Decides where and when, and returns the time that nothing hides.
  double swap_left(LuSchedule& schedule) const {
    schedule.swaps = Placement::gpu;
    if (!fits()) {
      if (planner_.cores() == 0) return real_of(panels_) * std::max(arrival_, departure_);
      schedule.swaps = Placement::cpu;
      return costs_.left_swaps(Processor::cpu) / real_of(planner_.cores());
    }
    // Rows can go home once they have had their exchanges. Otherwise it is cheaper to make many at
    // once, when the panels begin to leave the GPU idle.
    schedule.swap_period = problem_.is_view && departure_ > 0
                               ? divide_up(runtime::least_early_bytes, width_ * Index{sizeof(T)})
                               : divide_up(3 * panels_, 4);
    return costs_.left_swaps(Processor::cuda);
  }

  /// Panel k's update of the block columns from `first` up to `end`.
  [[nodiscard]] double update(Index k, Index first, Index end) const {
    const Index columns = std::min(end * width_, problem_.columns) - first * width_;
    // What a model by flops does not see: a narrow panel's GEMM spends more of its time on C, and a
    // wide one leaves more flops to the triangular solve, which is slower.
    const double width = real_of(width_);
    const double shape =
        1 + 24 / width + std::min(width / real_of(problem_.rows - k * width_), 1.0);
    return shape * costs_.update(Processor::cuda, width_, k, columns);
  }

  /// Groups of equal size, with room beside them for the finished columns that pass through.
  [[nodiscard]] Index count_resident() const {
    constexpr Index passing = 5;
    const Index room = costs_.block_columns_that_fit(width_);
    if (columns_ <= room) return LuSchedule::all;
    return even_piece(columns_, std::max<Index>(room - passing, 1), 1);
  }

  [[nodiscard]] bool fits() const { return resident_ == LuSchedule::all; }

  const Planner& planner_;
  const LuProblem& problem_;
  const LuCosts<T>& costs_;
  Index width_;
  Index columns_ = divide_up(problem_.columns, width_);
  Index panels_ = divide_up(std::min(problem_.rows, problem_.columns), width_);
  double column_bytes_ = real_of(problem_.rows) * real_of(width_ * Index{sizeof(T)});
  double arrival_ = planner_.fetch(problem_.memory, Processor::cuda, column_bytes_);
  double departure_ = planner_.give_back(problem_.memory, Processor::cuda, column_bytes_);
  Index resident_ = count_resident();
};

}  // namespace

template <Scalar T>
LuPlan plan_lu_on_gpu(const Planner& planner, const LuProblem& problem, const LuCosts<T>& costs,
                      Index width) {
  return LuRehearsal<T>(planner, problem, costs, width).run();
}

STARLING_INSTANTIATE_FUNCTION(plan_lu_on_gpu)

}  // namespace starling::planning
