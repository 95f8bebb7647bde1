// `starling calibrate`: measures the machine, shows its progress, and stops cleanly on a signal.
#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <csignal>

#include "tools/commands.hpp"
#include "tools/model_summary.hpp"
#include "tools/progress_line.hpp"

namespace starling::tools {
namespace {

// Any thread may take the signal, so `volatile` would not do.
std::atomic<bool> interrupted = false;
static_assert(std::atomic<bool>::is_always_lock_free);

// The handler stays after its first signal, since `timeout` and others send theirs twice.
void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = SA_RESTART;
  sigemptyset(&action.sa_mask);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

// A bar on a terminal, and elsewhere a line for each fifth of the work.
class Progress {
 public:
  void show(double done, const char* step) {
    const int percent = ProgressLine::percent(done);
    if (bar_.visible()) {
      bar_.show(done, step);
    } else if (percent >= next_line_) {
      std::fprintf(stderr, "calibrating: %3d%% %s\n", percent, step);
      next_line_ = percent / 20 * 20 + 20;
    }
  }

 private:
  ProgressLine bar_;
  int next_line_ = 0;
};

bool calibrate_with_progress(Effort effort) {
  Progress progress;
  const auto report = [](double done, const char* step, void* context) {
    if (interrupted) return false;
    static_cast<Progress*>(context)->show(done, step);
    return true;
  };
  return calibrate({.effort = effort, .progress = report, .context = &progress});
}

}  // namespace

int run_calibrate(const CalibrateArguments& arguments, const SharedFlags& flags) {
  using Clock = std::chrono::steady_clock;
  catch_interrupts();
  const Clock::time_point start = Clock::now();
  if (!calibrate_with_progress(arguments.quick ? Effort::quick : Effort::full)) {
    fmt::print(stderr, "starling: calibration was interrupted; the old store was kept\n");
    return exit_interrupted;
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - start).count();

  Summary summary;
  summary.set("seconds", seconds);
  summary.line("seconds", fmt::format("{:.1f}", seconds));
  add_overview(summary, models_info());
  summary.print(flags.json);
  return exit_done;
}

}  // namespace starling::tools
