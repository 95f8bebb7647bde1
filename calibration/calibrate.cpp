// Calibration: first each codelet alone, then whole calls by each of their routes.
#include <fmt/format.h>

#include <starling/tuning.hpp>

#include "api/call.hpp"
#include "calibration/workloads.hpp"

namespace starling {
namespace calibration {
namespace {

using perfmodels::Processor;
using planning::Route;

struct Cancelled {};

class Calibrator {
 public:
  Calibrator(const CalibrationOptions& options, const runtime::Engine& engine)
      : options_(options),
        quick_(options.effort == Effort::quick),
        has_cpu_(engine.allows(Processor::cpu, Placement::cpu)),
        has_gpu_(engine.allows(Processor::cuda, Placement::gpu)),
        bytes_(std::min(Index{quick_ ? 64 : 256} << 20, engine.info().memory_bytes / 16)) {
    if (has_gpu_) bytes_ = std::min(bytes_, engine.gpu_capacity() / 8);
    const auto count = [](Teaches kind) {
      return real_of(std::ranges::count(workloads<double>(), kind, &Workload<double>::teaches));
    };
    const int kinds = static_cast<int>(has_cpu_) + static_cast<int>(has_gpu_);
    sweeps_ = kinds * (4 * count(Teaches::codelets) + (quick_ ? 2 : 4) * count(Teaches::routes));
  }

  void run() {
#define CODELETS(T) codelets<T>();
    STARLING_FOR_EACH_SCALAR(CODELETS)
    if (!quick_) routes<float>();
    routes<double>();
    announce("saving");
  }

 private:
  template <Scalar T>
  void codelets() {
    if (has_cpu_) sweep_all<T>(Teaches::codelets, Route::direct, bytes_ / 4, false, "on a core");
    if (has_gpu_) sweep_all<T>(Teaches::codelets, Route::gpu, bytes_, true, "on the GPU");
  }

  template <Scalar T>
  void routes() {
    if (has_cpu_) sweep_all<T>(Teaches::routes, Route::direct, bytes_ / 2, false, "on one thread");
    if (has_cpu_) sweep_all<T>(Teaches::routes, Route::cpu, bytes_ / 2, false, "on all cores");
    if (has_gpu_)
      sweep_all<T>(Teaches::routes, Route::gpu, bytes_ / 2, false, "from pageable memory");
    if (has_gpu_) sweep_all<T>(Teaches::routes, Route::gpu, bytes_ / 2, true, "from pinned memory");
  }

  template <Scalar T>
  void sweep_all(Teaches kind, Route route, Index bytes, bool pinned, const char* where) {
    const Arrays<T> arrays(bytes, route == Route::gpu ? Placement::gpu : Placement::cpu, pinned);
    const planning::Experiment forced(route, kind == Teaches::codelets);
    for (const Workload<T>& each : workloads<T>()) {
      if (each.teaches != kind) continue;
      sweep(fmt::format("{}_{} {}", perfmodels::precision_of<T>, each.name, where), each.first_size,
            each.steps_per_octave, [&](Index size) { return each.run(arrays, size); });
    }
  }

  /// Doubles the size in `steps_per_octave` steps until a call takes long. Then it goes over the
  /// sizes in between, so that the errors on record are for sizes that the models had not seen.
  void sweep(const std::string& label, double first, double steps_per_octave,
             const std::function<double(Index)>& timed) {
    const double longest = quick_ ? 0.015 : 0.06;
    const auto at = [&](double step) {
      announce(label);
      return timed(round_up(static_cast<Index>(first * std::exp2(step / steps_per_octave)), 8));
    };
    int steps = 0;
    for (;; ++steps) {
      at(steps);  // May pay for loading a kernel.
      const double seconds = at(steps);
      if (seconds > longest) break;
      if (seconds < longest / 20) at(steps);
    }
    for (int step = 0; step < steps; ++step) at(step + 0.5);
    ++done_;
  }

  void announce(const std::string& step) const {
    if (options_.progress != nullptr &&
        !options_.progress(done_ / sweeps_, step.c_str(), options_.context)) {
      throw Cancelled{};
    }
  }

  const CalibrationOptions& options_;
  bool quick_;
  bool has_cpu_;
  bool has_gpu_;
  Index bytes_;
  double sweeps_;
  double done_ = 0;
};

}  // namespace
}  // namespace calibration

bool calibrate(const CalibrationOptions& options) {
  const CalibrationOptions settings = api::understood("calibrate", options);
  api::check_enum({"calibrate", "options.effort"}, settings.effort, Effort::quick);
  const auto engine = api::current_engine();
  if (!engine->has_workers()) throw Error("calibrate: " + engine->info().no_gpu_why);
  const std::lock_guard turn(calibration::workloads_mutex);
  engine->wait_for_tasks();

  perfmodels::Models& models = engine->models();
  const perfmodels::Calibration before = models.snapshot();
  const bool was_frozen = models.set_frozen(false);
  models.restore({before.identity, before.cpu_peak});
  const auto undo = [&] {
    models.restore(before);
    models.set_frozen(was_frozen);
  };
  try {
    calibration::Calibrator(settings, *engine).run();
  } catch (const calibration::Cancelled&) {
    undo();
    return false;
  } catch (...) {
    undo();
    throw;
  }
  models.set_frozen(was_frozen);
  perfmodels::Calibration after = models.snapshot();
  after.complete = true;
  // What this runtime has no workers for, such as the cores under STARPU_NCPU=0, stays as it was.
  after.curves.insert(before.curves.begin(), before.curves.end());
  engine->keeper().replace(after);
  return true;
}

}  // namespace starling
