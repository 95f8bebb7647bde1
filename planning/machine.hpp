// All that a plan knows of the machine. It is a value, so a test can plan for hardware that it
// lacks.
#pragma once

#include <functional>

#include "runtime/engine.hpp"

namespace starling::planning {

struct Machine {
  perfmodels::Models* models;
  Index cores = 0;  ///< CPU workers.
  Index gpus = 0;
  /// Asked only when a plan considers a GPU, so that a call that stays on the host never waits for
  /// CUDA.
  std::function<runtime::GpuOutlook(runtime::Look)> look_at_gpus;
  Index numa_nodes = 1;     ///< More only if StarPU was told to keep them apart.
  bool has_workers = true;  ///< A forked child has only the calling thread, as its one core.
};

inline Machine machine_of(runtime::Engine& engine) {
  return {&engine.models(),
          engine.has_workers() ? engine.info().cpu_workers : 1,
          engine.gpu_count(),
          [&engine](runtime::Look look) { return engine.gpu_outlook(look); },
          std::max<Index>(engine.numa_nodes(), 1),
          engine.has_workers()};
}

}  // namespace starling::planning
