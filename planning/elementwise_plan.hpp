// Plans one pass over matrices in host memory: on the calling thread, or on all cores.
#pragma once

#include "planning/choose.hpp"

namespace starling::planning {

class PassRoutes final : public Routes<Plan> {
 public:
  PassRoutes(const Planner& planner, const Kernel& kernel, double bytes, Index tiles)
      : Routes(planner), kernel_(kernel), bytes_(bytes), tiles_(tiles) {}

 private:
  [[nodiscard]] Plan direct() const override {
    return kind_.plan(Route::direct, planner_.prior(kernel_, Processor::cpu, {0, bytes_}),
                      {.direct = true});
  }

  [[nodiscard]] Candidate on_cores() const override {
    const double each = planner_.task(kernel_, Processor::cpu, {0, bytes_ / real_of(tiles_)});
    return kind_.plan(Route::cpu,
                      Planner::cores_wake_up + real_of(divide_up(tiles_, planner_.cores())) * each +
                          real_of(tiles_) * runtime::task_overhead.cpu,
                      {});
  }

  const Kernel& kernel_;
  double bytes_;
  Index tiles_;
  CallKind kind_{kernel_.name, kernel_.precision, MemoryKind::pageable, bytes_};
};

}  // namespace starling::planning
