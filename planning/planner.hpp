// The machine as one call may use it, and what the models expect of it.
#pragma once

#include <optional>

#include "planning/machine.hpp"
#include "planning/route.hpp"
#include "runtime/memory/tiled_matrix.hpp"

namespace starling::planning {

using perfmodels::Cost;
using perfmodels::Kernel;
using perfmodels::Processor;

struct WorkerLimits {
  std::uint64_t gpus = 0;  ///< As in `Policy`.
  bool one_core = false;
  /// For a call with arrays on the GPU, or whose bits depend on where it runs.
  bool takes_full_gpu = false;
  Arithmetic arithmetic = Arithmetic::automatic;
};

/// All times are in seconds.
class Planner {
 public:
  /// From a call to its first task on workers that sleep, and from its last task back.
  static constexpr double wake_up = 150e-6;
  /// The least that the calling thread needs to copy data to a GPU, run a kernel, and copy back.
  static constexpr double gpu_round_trip = 40e-6;
  /// The cores wake one after the other, and then fill their caches.
  static constexpr double cores_wake_up = 350e-6;

  Planner(Machine machine, Placement placement, WorkerLimits limits = {})
      : machine_(std::move(machine)), placement_(placement), limits_(limits) {}

  [[nodiscard]] Planner without_emulation() const {
    Planner native = *this;
    native.limits_.arithmetic = Arithmetic::native;
    return native;
  }

  [[nodiscard]] bool may_emulate() const { return limits_.arithmetic != Arithmetic::native; }

  /// The workers that this call may use.
  [[nodiscard]] Index cores() const;
  [[nodiscard]] Index gpus() const;
  /// The threads that help the calling one to copy, wherever the call is placed.
  [[nodiscard]] Index team_size() const { return machine_.cores; }
  [[nodiscard]] Index numa_nodes() const { return machine_.numa_nodes; }
  /// For a call whose data is small, or lies in device memory.
  [[nodiscard]] bool may_drive_gpu_directly() const { return gpus() == 1 && machine_.gpus == 1; }
  /// Whether such a call may ask for so much working memory.
  [[nodiscard]] bool has_gpu_scratch(double bytes) const;
  [[nodiscard]] bool has_workers() const { return machine_.has_workers; }
  [[nodiscard]] double gpu_capacity() const {
    return real_of(outlook(runtime::Look::at_memory_too).capacity);
  }

  /// Whether the call may use that variant of a codelet there. If not, its times are infinite.
  [[nodiscard]] bool allows(const Kernel& kernel, Processor processor, const Cost& cost) const;

  /// The body, before anything was learnt. It serves for the calling thread too, where the route's
  /// own curve corrects it: what was learnt of tasks, on cold caches, would mislead.
  [[nodiscard]] double prior(const Kernel& kernel, Processor processor, const Cost& cost) const;
  /// The body alone.
  [[nodiscard]] double body(const Kernel& kernel, Processor processor, const Cost& cost) const;
  /// What a task takes beyond its body.
  [[nodiscard]] double overhead(Processor processor) const;
  /// What each CUDA call waits while another thread keeps the driver busy.
  [[nodiscard]] double driver_delay() const { return outlook().delay; }
  /// As a task.
  [[nodiscard]] double task(const Kernel& kernel, Processor processor, const Cost& cost) const;

  /// From memory of that kind to where the processor can use it, and back. 0 if it is there.
  [[nodiscard]] double fetch(MemoryKind kind, Processor processor, double bytes) const;
  [[nodiscard]] double give_back(MemoryKind kind, Processor processor, double bytes) const;
  [[nodiscard]] double round_trip(MemoryKind kind, Processor processor, double bytes) const {
    return fetch(kind, processor, bytes) + give_back(kind, processor, bytes);
  }

  /// One way, by the calling thread on the `resident` route. 0 for device memory, and infinite for
  /// an array that is too large for that.
  [[nodiscard]] double copy_inline(MemoryKind kind, double bytes) const;

  /// To pin pageable memory, and to unpin it. Infinite where the user forbids that.
  [[nodiscard]] double pinning(double bytes) const;

  /// The estimate, as the models correct it.
  [[nodiscard]] double expected(const Plan& plan) const {
    return machine_.models->predict(plan.estimate);
  }
  [[nodiscard]] bool is_better(const Plan& one, const Plan& other) const;

  /// Whether the GPU is so much faster at this GEMM that the cores are no help.
  [[nodiscard]] bool gpu_dominates(const Kernel& gemm) const;

  /// Tiles for a `Matrix`, whose uses are not known yet. Their sizes are powers of two, so that the
  /// cuts of any two matrices fall together.
  [[nodiscard]] runtime::TileShape matrix_tiles(Index rows, Index columns, const Kernel& gemm,
                                                Index element_bytes) const;

 private:
  /// Taken once, so that a plan keeps to one answer.
  [[nodiscard]] const runtime::GpuOutlook& outlook(
      runtime::Look look = runtime::Look::at_driver) const;
  [[nodiscard]] double copy(perfmodels::Link link, double bytes) const;

  Machine machine_;
  Placement placement_;
  WorkerLimits limits_;
  mutable std::optional<runtime::GpuOutlook> outlook_;
  mutable runtime::Look deepest_look_ = runtime::Look::at_driver;
};

/// For asking a codelet its cost.
template <class T>
View<T> shape(Index rows, Index columns) {
  return {nullptr, rows, columns, rows};
}

template <class T>
runtime::Use<T> use_of_shape(Index rows, Index columns) {
  return {{}, 0, 0, rows, columns};
}

/// The size of about `wanted` that cuts `extent` most evenly, in multiples of `granule`.
Index even_piece(Index extent, Index wanted, Index granule);

}  // namespace starling::planning
