// The plans of QR, of products with Q, and of the reduction of a tall matrix.
#pragma once

#include "algorithms/dense/qr.hpp"
#include "planning/tiled_plan.hpp"

namespace starling::planning {

template <Scalar T>
TiledPlan plan_reflectors(const Planner& planner, DryRun::Loop loop, const TiledProblem& problem) {
  return plan_tiled(planner,
                    {{},
                     perfmodels::precision_of<T>,
                     sizeof(T),
                     loop,
                     {32, 64, 128, 192},
                     {128, 256, 512, 1024},
                     true},
                    problem);
}

/// The problem's order is the number of reflectors, and its B is C.
template <Scalar T>
TiledPlan plan_apply_q(const Planner& planner, const TiledProblem& problem) {
  const DryRun::Loop loop = [](DryRun& dry) {
    algorithms::apply_q<T>(dry.graph, {}, dry.a<T>(false), dry.squares<T>(), dry.b<T>(false));
  };
  return plan_reflectors<T>(planner, loop, problem);
}

/// A matrix over twice as wide as it is tall is mostly a product with Qᴴ.
template <Scalar T>
TiledPlan plan_qr(const Planner& planner, Index m, Index n, MemoryKind memory, Index tile = 0) {
  if (n > 2 * m) return plan_apply_q<T>(planner, {m, memory, tile, n - m, memory});
  const DryRun::Loop loop = [](DryRun& dry) {
    algorithms::qr<T>(dry.graph, dry.a<T>(false), dry.squares<T>(), algorithms::Result::stays);
  };
  return plan_reflectors<T>(
      planner, loop,
      {.order = n, .memory = memory, .tile = tile, .more_rows = std::max<Index>(m - n, 0)});
}

struct TallQrPlan {
  runtime::Policy policy;
  algorithms::TallQrLayout layout;
};

/// `n` counts B's `right_sides` too. A block of 8 n rows costs a twelfth more flops for the R above
/// it.
template <Scalar T>
TallQrPlan plan_tall_qr(const Planner& planner, Index m, Index n, Index right_sides,
                        MemoryKind memory, Index tile) {
  const auto rows_in = [&](double bytes) {
    return std::max({static_cast<Index>(bytes / bytes_of(shape<T>(1, n))), 8 * n, m / 1024});
  };
  // From the host, the next block crosses the bus while this one is factored.
  const double most = memory == MemoryKind::device ? HUGE_VAL : 1e9;
  const Index on_gpu =
      planner.gpus() > 0 ? std::min(m, rows_in(std::min(planner.gpu_capacity() / 8, most))) : m;
  const TiledPlan whole = plan_qr<T>(planner, on_gpu, n, memory, tile);
  if (whole.route == Route::gpu) {
    const Index width = plan_qr<T>(planner, on_gpu, n - right_sides, memory, tile).tile;
    return {whole.policy, {2 * right_sides < n ? width : whole.tile, on_gpu, 1, true}};
  }
  const Index on_a_core = rows_in(1e6);
  if (m < 2 * std::max<Index>(planner.cores(), 1) * on_a_core)
    return {whole.policy, {whole.tile, m}};
  const Index width =
      std::min(n, tile > 0 ? tile : std::clamp<Index>(round_up(n / 8, 32), 32, 128));
  return {{.placement = Placement::cpu}, {width, on_a_core, std::max<Index>(planner.cores(), 1)}};
}

}  // namespace starling::planning
