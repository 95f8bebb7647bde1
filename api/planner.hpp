// What the plans of all operations ask of the models.
#pragma once

#include <optional>

#include "runtime/engine.hpp"
#include "runtime/tiled_matrix.hpp"

namespace starling::api {

using perfmodels::Cost;
using perfmodels::Kernel;
using perfmodels::Processor;

/// How a call will run. Each operation adds its tile sizes.
struct Plan {
  runtime::Policy policy;
  perfmodels::Route route;
};

struct WorkerLimits {
  std::uint64_t gpus = 0;  ///< As in `Policy`.
  bool one_core = false;
  /// A GPU that is nearly full still gets such a call.
  bool has_device_arrays = false;
};

/// All times are in seconds.
class Planner {
 public:
  /// From a call to its first task on workers that sleep, and from its last task back.
  static constexpr double wake_up = 150e-6;
  /// The cores wake one after the other, and then fill their caches.
  static constexpr double cores_wake_up = 350e-6;

  Planner(runtime::Engine& engine, Placement placement, WorkerLimits limits = {})
      : engine_(engine), placement_(placement), limits_(limits) {}

  /// The workers that this call may use.
  [[nodiscard]] Index cores() const;
  [[nodiscard]] Index gpus() const;
  /// More than one only if StarPU was told to keep the host's NUMA nodes apart.
  [[nodiscard]] Index host_sites() const { return std::max<Index>(engine_.host_sites(), 1); }
  [[nodiscard]] bool may_run_directly() const { return cores() > 0; }
  /// For a call whose data all lies in device memory.
  [[nodiscard]] bool may_drive_gpu_directly() const {
    return gpus() == 1 && engine_.gpu_count() == 1;
  }
  /// The most working memory that such a call may ask for.
  [[nodiscard]] double gpu_scratch_limit() const { return gpu_capacity() / 16; }
  [[nodiscard]] bool has_workers() const { return engine_.has_workers(); }
  [[nodiscard]] double gpu_capacity() const { return real_of(outlook().capacity); }

  /// On the calling thread. This is the prior, which the route's own curve corrects: what was
  /// learnt of tasks, on cold caches and beside each other, would mislead.
  [[nodiscard]] double directly(const Kernel& kernel, const Cost& cost) const;
  /// The body, before anything was learnt.
  [[nodiscard]] double prior(const Kernel& kernel, Processor processor, const Cost& cost) const;
  /// The body alone.
  [[nodiscard]] double body(const Kernel& kernel, Processor processor, const Cost& cost) const;
  /// As a task.
  [[nodiscard]] double task(const Kernel& kernel, Processor processor, const Cost& cost) const;

  /// From memory of that kind to where the processor can use it, and back. 0 if it is there.
  [[nodiscard]] double fetch(MemoryKind kind, Processor processor, double bytes) const;
  [[nodiscard]] double give_back(MemoryKind kind, Processor processor, double bytes) const;
  [[nodiscard]] double round_trip(MemoryKind kind, Processor processor, double bytes) const {
    return fetch(kind, processor, bytes) + give_back(kind, processor, bytes);
  }

  /// To pin pageable memory, and to unpin it. Infinite where the user forbids that.
  [[nodiscard]] double pinning(double bytes) const;

  /// Keeps in `best` whichever plan the models expect to be faster.
  template <class P>
  void consider(std::optional<P>& best, const P& plan) const {
    if (!best || is_better(plan.route, best->route)) best = plan;
  }

  /// Whether a direct call is so short that looking for a better plan would only add to it.
  [[nodiscard]] bool settles_for(const Plan& direct) const;

  /// Whether the cores, at `cpu` seconds for the whole call, would shorten the GPU's `gpu` by
  /// enough to pay for the smaller tiles that sharing needs.
  static bool worth_sharing(double cpu, double gpu) { return cpu < 8 * gpu && gpu < 8 * cpu; }

  /// Whether the GPU is so much faster at this GEMM that the cores are no help.
  [[nodiscard]] bool gpu_dominates(const Kernel& gemm) const;

  /// Tiles for a `Matrix`, whose uses are not known yet. Their sizes are powers of two, so that the
  /// cuts of any two matrices fall together.
  [[nodiscard]] runtime::TileShape matrix_tiles(Index rows, Index columns, const Kernel& gemm,
                                                Index element_bytes) const;

 private:
  /// Taken when first needed, so that a call that stays on the host never waits for CUDA.
  [[nodiscard]] const runtime::GpuOutlook& outlook() const;
  [[nodiscard]] double copy(perfmodels::Link link, double bytes) const;
  [[nodiscard]] bool is_better(const perfmodels::Route& one, const perfmodels::Route& other) const;

  runtime::Engine& engine_;
  Placement placement_;
  WorkerLimits limits_;
  mutable std::optional<runtime::GpuOutlook> outlook_;
};

/// For asking a codelet its cost.
template <class T>
View<T> shape(Index rows, Index columns) {
  return {nullptr, rows, columns, rows};
}

/// Such as "d_gemm/gpu/pinned".
std::string route_name(const Kernel& kernel, std::string_view way, MemoryKind kind);

/// The size of about `wanted` that cuts `extent` most evenly, in multiples of `granule`.
Index even_piece(Index extent, Index wanted, Index granule);

}  // namespace starling::api
