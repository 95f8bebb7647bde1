// The bridge to StarPU: one of our tasks as one of its tasks, with our models as its costs.
#pragma once

#include "runtime/tasks/graph.hpp"

namespace starling::runtime {

struct Submission {
  std::shared_ptr<const Task> task;
  Hints hints;
  Engine* engine;  ///< Waits for its tasks before it stops.
  std::shared_ptr<Ledger> ledger;
  std::shared_ptr<Activity> activity;
};

/// Throws if no worker can run the task.
void submit_to_starpu(Submission submission, const Policy& policy, const GpuOutlook& outlook);

/// Forgets what the codelet learnt of a StarPU that has stopped.
void reset_starpu_codelet();

}  // namespace starling::runtime
