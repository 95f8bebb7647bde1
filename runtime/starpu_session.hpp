// Starts and stops StarPU, with defaults that suit a library, and keeps idle workers asleep.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include <starling/runtime.hpp>

#include "runtime/affinity.hpp"
#include "runtime/basics.hpp"
#include "runtime/cuda/gpus.hpp"
#include "runtime/topology.hpp"

namespace starling::runtime {

/// `RuntimeOptions`, overruled by the environment variables.
struct Wishes {
  /// Throws for a bad value in those that we read ourselves.
  explicit Wishes(const RuntimeOptions& options);

  Index cpu_workers;
  Index gpus;
  std::vector<int> gpu_order;
  Index workers_per_gpu;
  std::string scheduler;
  Arithmetic arithmetic;
  Index calibrate;  ///< -1 where the variable is not set.
};

/// Runs `start`, in which StarPU takes each variable with a bad value for unset. If there was one,
/// runs `stop`, and throws an `ArgumentError` that names it.
void check_variables_of(const std::function<void()>& start, const std::function<void()>& stop);

class StarpuSession : Immovable {
 public:
  StarpuSession(const Wishes& wishes, const Topology& topology, int allowed_cores,
                const GpuSurvey& survey);
  ~StarpuSession();

  /// Workers poll for work at full speed, so they are paused whenever nobody needs them.
  void wake();
  void let_sleep();

  /// Where the CPU workers run: not the CPUs of the GPUs' threads, if those are bound.
  [[nodiscard]] const Affinity& cpus_of_cpu_workers() const { return cpus_of_cpu_workers_; }

  /// Of the session that runs in this process, if any.
  static bool has_unfinished_tasks();
  static LibraryInfo library();

 private:
  bool started_by_caller_;
  Affinity cpus_of_cpu_workers_;
  std::mutex mutex_;
  Index users_ = 1;  // The creator, until it calls `let_sleep`.
};

/// Whether this thread is one of StarPU's workers.
bool is_on_a_worker();

/// A CPU worker that has had no task for a moment naps, and leaves its core to the staging threads.
void note_cpu_worker_busy();

/// No core is set aside for the network's thread, so an idle worker must let it run at once.
void share_cores_with_network(bool shares);

}  // namespace starling::runtime
