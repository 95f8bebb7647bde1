// Calibration: first each codelet alone, then whole calls by each of their routes.
#include <fmt/format.h>

#include <starling/tuning.hpp>

#include "api/call.hpp"
#include "api/experiment.hpp"
#include "api/workloads.hpp"

namespace starling {
namespace api {
namespace {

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
    const int kinds = static_cast<int>(has_cpu_) + static_cast<int>(has_gpu_);
    sweeps_ = kinds * (4 * 8 + (quick_ ? 1 : 2) * 2 * 4);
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
    for (const Placement placement : {Placement::cpu, Placement::gpu}) {
      const bool on_gpu = placement == Placement::gpu;
      if (!(on_gpu ? has_gpu_ : has_cpu_)) continue;
      Workloads<T> work(on_gpu ? bytes_ : bytes_ / 4, placement, on_gpu);
      const Experiment alone(on_gpu ? "gpu" : "direct", true);
      const auto label = [&](const char* name) {
        return fmt::format("{}_{} on {}", perfmodels::precision_of<T>, name,
                           on_gpu ? "the GPU" : "a core");
      };
      sweep(label("gemm"), 16, 3, [&](Index n) { return work.gemm(n, n); });
      sweep(label("substitute"), 32, 3, [&](Index n) { return work.lu_and_solve(n, n / 4); });
      // As tall as the panels of a large matrix are.
      sweep(label("factor_panel"), 16, 3, [&](Index n) { return work.lu(12 * n, 2 * n, n); });
      sweep(label("factor_diagonal"), 16, 2, [&](Index n) { return work.cholesky(2 * n, n); });
      sweep(label("scaled_copy"), 32, 1, [&](Index n) { return work.solve_mixed(3 * n, n); });
      sweep(label("copy"), 64, 1, [&](Index n) { return work.copy_and_scale(n); });
      sweep(label("spmv"), 2000, 0.5, [&](Index rows) { return work.cg(rows); });
      sweep(label("spmm"), 2000, 0.5, [&](Index rows) { return work.spmm(rows); });
    }
  }

  template <Scalar T>
  void routes() {
    const auto by_way = [&](std::string_view way, Placement placement, bool pinned) {
      Workloads<T> work(bytes_ / 2, placement, pinned);
      const Experiment forced(way, false);
      const auto label = [&](const char* name) {
        return fmt::format("{}_{} as a whole, {}", perfmodels::precision_of<T>, name, way);
      };
      sweep(label("gemm"), 32, 3, [&](Index n) { return work.gemm(n, 0); });
      sweep(label("lu"), 32, 3, [&](Index n) { return work.lu(n, n, 0); });
      sweep(label("cholesky"), 32, 2, [&](Index n) { return work.cholesky(n, 0); });
      sweep(label("cg"), 2000, 0.5, [&](Index rows) { return work.cg(rows); });
    };
    if (has_cpu_) {
      by_way("direct", Placement::cpu, false);
      by_way("cpu", Placement::cpu, false);
    }
    if (has_gpu_) {
      by_way("gpu", Placement::gpu, false);
      by_way("gpu", Placement::gpu, true);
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
}  // namespace api

bool calibrate(const CalibrationOptions& options) {
  const CalibrationOptions settings = api::understood("calibrate", options);
  api::check_enum({"calibrate", "options.effort"}, settings.effort, Effort::quick);
  const auto engine = api::current_engine();
  if (!engine->has_workers()) throw Error("calibrate: " + engine->info().no_gpu_why);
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
    api::Calibrator(settings, *engine).run();
  } catch (const api::Cancelled&) {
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
