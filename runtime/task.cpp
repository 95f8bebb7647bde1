#include "runtime/task.hpp"

#include <algorithm>

#include "perfmodels/models.hpp"

namespace starling::runtime {
namespace {

using Steps = std::vector<std::unique_ptr<Task>>;

class FusedTask final : public Task {
 public:
  FusedTask(Steps steps, Index repeats)
      : Task(fused, total_cost(steps, repeats), all_accesses(steps)),
        steps_(std::move(steps)),
        repeats_(repeats) {}

  void run(Cpu& cpu, Node node) const override { replay(cpu, node); }
  void run(Cuda& cuda, Node node) const override { replay(cuda, node); }

  double predict(perfmodels::Models& models, Processor processor) const override {
    double seconds = 0;
    for (const auto& step : steps_) seconds += step->predict(models, processor);
    return seconds * real_of(repeats_);
  }

  // The steps share the time as their priors do. Shares from learnt costs would drift.
  void teach(perfmodels::Models& models, Processor processor, double seconds,
             bool ran_alone) const override {
    const auto prior = [&](const Task& step) {
      return models.prior(step.kernel(), processor, step.cost());
    };
    double expected = 0;
    for (const auto& step : steps_) expected += real_of(repeats_) * prior(*step);
    for (const auto& step : steps_)
      step->teach(models, processor, seconds * prior(*step) / expected, ran_alone);
  }

 private:
  static constexpr Kernel fused{.name = "fused_steps"};

  static Cost total_cost(const Steps& steps, Index repeats) {
    Cost total;
    for (const auto& step : steps) {
      total.flops += step->cost().flops * real_of(repeats);
      total.bytes += step->cost().bytes * real_of(repeats);
    }
    return total;
  }

  static std::vector<Access> all_accesses(const Steps& steps) {
    std::vector<Access> all;
    for (const auto& step : steps) {
      all.insert(all.end(), step->accesses().begin(), step->accesses().end());
    }
    return all;
  }

  template <class Worker>
  void replay(Worker& worker, Node node) const {
    for (Index pass = 0; pass < repeats_; ++pass) {
      for (const auto& step : steps_) step->run(worker, node);
    }
  }

  Steps steps_;
  Index repeats_;
};

}  // namespace

Task::Task(const Kernel& kernel, const Cost& cost, const std::vector<Access>& accesses)
    : kernel_(kernel), cost_(cost) {
  for (const Access& access : accesses) add(access);
}

void Task::add(const Access& access) {
  const auto earlier = std::find_if(accesses_.begin(), accesses_.end(),
                                    [&](const Access& other) { return other.tile == access.tile; });
  if (earlier == accesses_.end()) {
    accesses_.push_back(access);
    return;
  }
  if (earlier->mode == Mode::read && access.mode != Mode::read) earlier->mode = Mode::update;
  earlier->bytes_above = std::min(earlier->bytes_above, access.bytes_above);
}

double Task::predict(perfmodels::Models& models, Processor processor) const {
  return models.predict(kernel_, processor, cost_);
}

void Task::teach(perfmodels::Models& models, Processor processor, double seconds,
                 bool ran_alone) const {
  models.learn(kernel_, processor, cost_, seconds, ran_alone);
}

std::unique_ptr<Task> fuse(std::vector<std::unique_ptr<Task>> steps, Index repeats) {
  return std::make_unique<FusedTask>(std::move(steps), repeats);
}

}  // namespace starling::runtime
