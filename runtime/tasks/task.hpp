// A codelet bound to its arguments, which any executor can run.
#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "perfmodels/prior.hpp"
#include "runtime/tasks/access.hpp"
#include "runtime/tasks/worker.hpp"

namespace starling::perfmodels {
class Models;
}

namespace starling::runtime {

using perfmodels::Cost;
using perfmodels::Kernel;
using perfmodels::Processor;

class Task : Immovable {
 public:
  virtual ~Task() = default;

  virtual void run(Cpu& cpu, Node node) const = 0;
  /// Only queues the work on the worker's stream.
  virtual void run(Cuda& cuda, Node node) const = 0;

  /// Makes the task wait for the tile's earlier writers.
  void also_read(TileData& tile) { add({&tile, Mode::read}); }

  /// In seconds.
  virtual double prior(perfmodels::Models& models, Processor processor) const;
  virtual double predict(perfmodels::Models& models, Processor processor) const;
  virtual void teach(perfmodels::Models& models, Processor processor, double seconds,
                     bool ran_alone) const;

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  /// That of a fused task falls when it has stopped early.
  [[nodiscard]] virtual Cost cost() const { return cost_; }
  /// Each tile once.
  [[nodiscard]] const std::vector<Access>& accesses() const { return accesses_; }

 protected:
  Task(const Kernel& kernel, const Cost& cost) : kernel_(kernel), cost_(cost) {}
  void add(const Access& access);

 private:
  const Kernel& kernel_;
  Cost cost_;
  std::vector<Access> accesses_;
};

/// A codelet is a struct with a `kernel`, and with `cost`, `cpu` and `cuda` functions that take the
/// same arguments. `cost` sees shapes only, as does `kernel_for` where the model depends on them.
template <class Codelet, class... Arguments>
class CodeletTask final : public Task {
 public:
  explicit CodeletTask(Arguments... arguments)
      : Task(kernel_for(Argument<Arguments>::shape(arguments)...),
             Codelet::cost(Argument<Arguments>::shape(arguments)...)),
        arguments_(std::move(arguments)...) {
    for (const TypelessUse& use : std::apply(uses_of<Arguments...>, arguments_)) add(*use.access);
  }

  void run(Cpu& cpu, Node node) const override { call(Codelet::cpu, cpu, node); }

  void run([[maybe_unused]] Cuda& cuda, [[maybe_unused]] Node node) const override {
#if STARLING_CUDA
    call(Codelet::cuda, cuda, node);
#endif
  }

 private:
  template <class... Shapes>
  static const Kernel& kernel_for([[maybe_unused]] const Shapes&... shapes) {
    if constexpr (requires { Codelet::kernel_for(shapes...); }) {
      return Codelet::kernel_for(shapes...);
    } else {
      return Codelet::kernel;
    }
  }

  template <class Body, class Worker>
  void call(Body body, Worker& worker, Node node) const {
    std::apply(
        [&](const Arguments&... each) { body(worker, Argument<Arguments>::on(each, node)...); },
        arguments_);
  }

  std::tuple<Arguments...> arguments_;
};

template <class Codelet, class... Arguments>
std::unique_ptr<Task> make_task(Arguments... arguments) {
  return std::make_unique<CodeletTask<Codelet, Arguments...>>(std::move(arguments)...);
}

/// The implementations of one job that suit its arguments, of which the models choose one for a
/// GPU. The cores get the first. Plans make the same list from tiles that have only a shape.
using Variants = std::vector<std::unique_ptr<Task>>;

template <class... Tasks>
Variants variants_of(Tasks... tasks) {
  Variants variants;
  (variants.push_back(std::move(tasks)), ...);
  return variants;
}

struct Repeats {
  Index most = 1;
  /// One step of each pass says whether to stop: see the workers' `repeat`.
  bool may_stop = false;
};

/// Steps that run inline on one worker, one after the other, over and over.
std::unique_ptr<Task> fuse(std::vector<std::unique_ptr<Task>> steps, Repeats repeats);

}  // namespace starling::runtime
