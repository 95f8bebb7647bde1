#include "runtime/tasks/task.hpp"

#include <algorithm>

#include "perfmodels/models.hpp"

#if STARLING_CUDA
#include "runtime/cuda/cuda_worker.hpp"
#endif

namespace starling::runtime {
namespace {

using Steps = std::vector<std::unique_ptr<Task>>;

class FusedTask final : public Task {
 public:
  FusedTask(Steps steps, Repeats repeats)
      : Task(fused, {}), steps_(std::move(steps)), repeats_(repeats), passes_(repeats.most) {
    for (const auto& step : steps_) {
      for (const Access& access : step->accesses()) add(access);
    }
  }

  void run(Cpu& cpu, Node node) const override { replay(cpu, node); }
  void run([[maybe_unused]] Cuda& cuda, [[maybe_unused]] Node node) const override {
#if STARLING_CUDA
    replay(cuda, node);
#endif
  }

  [[nodiscard]] Cost cost() const override {
    return {total([](const Task& step) { return step.cost().flops; }),
            total([](const Task& step) { return step.cost().bytes; })};
  }
  double prior(perfmodels::Models& models, Processor processor) const override {
    return total([&](const Task& step) { return step.prior(models, processor); });
  }
  double predict(perfmodels::Models& models, Processor processor) const override {
    return total([&](const Task& step) { return step.predict(models, processor); });
  }

  // The steps share the time as their priors do. Shares from learnt costs would drift.
  void teach(perfmodels::Models& models, Processor processor, double seconds,
             bool ran_alone) const override {
    const double ratio = seconds / prior(models, processor);
    for (const auto& step : steps_) {
      step->teach(models, processor, ratio * step->prior(models, processor), ran_alone);
    }
  }

 private:
  static constexpr Kernel fused{.name = "fused_steps"};

  template <class Measure>
  [[nodiscard]] double total(Measure measure) const {
    double sum = 0;
    for (const auto& step : steps_) sum += measure(*step);
    return sum * real_of(passes_);
  }

  template <class Worker>
  void replay(Worker& worker, Node node) const {
    const auto pass = [&] {
      for (const auto& step : steps_) step->run(worker, node);
    };
    if (repeats_.may_stop) {
      passes_ = worker.repeat(repeats_.most, pass);
    } else {
      for (Index done = 0; done < repeats_.most; ++done) pass();
    }
  }

  Steps steps_;
  Repeats repeats_;
  mutable std::atomic<Index> passes_;
};

}  // namespace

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

double Task::prior(perfmodels::Models& models, Processor processor) const {
  return models.prior(kernel_, processor, cost_);
}

double Task::predict(perfmodels::Models& models, Processor processor) const {
  return models.predict(kernel_, processor, cost_);
}

void Task::teach(perfmodels::Models& models, Processor processor, double seconds,
                 bool ran_alone) const {
  const bool is_warm = kernel_.has_run == nullptr || kernel_.has_run->exchange(true);
  models.learn(kernel_, processor, cost_, seconds, ran_alone && is_warm);
}

std::unique_ptr<Task> fuse(std::vector<std::unique_ptr<Task>> steps, Repeats repeats) {
  return std::make_unique<FusedTask>(std::move(steps), repeats);
}

}  // namespace starling::runtime
