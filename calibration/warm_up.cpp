// `Runtime::warm_up`: the calibration's workloads, once each at a few sizes.
#include <cmath>

#include <starling/gemm.hpp>
#include <starling/qr.hpp>

#include "api/call.hpp"
#include "calibration/workloads.hpp"

namespace starling {
namespace calibration {
namespace {

// The vendor's libraries have other kernels for other sizes.
template <Scalar T>
void run_each_workload(Index bytes, Placement placement) {
  const Arrays<T> arrays(bytes, placement, false);
  for (const Workload<T>& each : workloads<T>()) {
    for (auto size = static_cast<Index>(each.first_size); std::isfinite(each.run(arrays, size));)
      size *= 4;
  }
  // The largest arrays that the calling thread copies need the largest pinned buffer.
  if (constexpr Index n = 1024; std::same_as<T, double> && n * n <= arrays.size) {
    const View<T> a = view(arrays.random, n, n);
    gemm(1, a, a, 1, view(arrays.second, n, n), {.placement = placement});
  }
  // Only a matrix that is not of full rank reaches QR's other kind of panel.
  for (Index n = 16; n <= 1024 && n * n <= arrays.size; n *= 4) {
    std::fill_n(arrays.first, n * n, T{1});
    static_cast<void>(qr(view(arrays.first, n, n), {.placement = placement}));
  }
}

}  // namespace
}  // namespace calibration

void Runtime::warm_up() const {
  if (!engine_ || !engine_->has_workers()) return;
  const bool has_gpu = engine_->allows(perfmodels::Processor::cuda, Placement::gpu) &&
                       engine_->gpu_outlook().is_worth_trying(false);
  if (!has_gpu && !engine_->allows(perfmodels::Processor::cpu, Placement::cpu)) return;
  const Index bytes = has_gpu ? std::min({Index{64} << 20, engine_->gpu_capacity() / 8,
                                          engine_->info().memory_bytes / 16})
                              : Index{256} << 10;
  const std::lock_guard turn(calibration::workloads_mutex);
  const auto restore = [was_frozen = engine_->models().set_frozen(true)](
                           perfmodels::Models* models) { models->set_frozen(was_frozen); };
  const std::unique_ptr<perfmodels::Models, decltype(restore)> frozen(&engine_->models(), restore);
#define RUN(T) calibration::run_each_workload<T>(bytes, has_gpu ? Placement::gpu : Placement::cpu);
  STARLING_FOR_EACH_SCALAR(RUN)
}

}  // namespace starling
