// Shows on a terminal how far a solve has come.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include <starling/solve.hpp>

#include "tools/progress_line.hpp"

namespace starling::tools {

class SolveProgressLine {
 public:
  /// Has a solve with these options report here.
  SolveProgressLine(SolveOptions& options, Index rows, Index columns, double tolerance)
      : rows_(rows), columns_(columns), tolerance_(tolerance) {
    if (!line_.visible()) return;
    options.context = this;
    options.progress = [](const SolveProgress& progress, void* context) {
      static_cast<SolveProgressLine*>(context)->show(progress);
      return true;
    };
  }

 private:
  using Clock = std::chrono::steady_clock;

  void show(const SolveProgress& progress) {
    if (!is_iteration(progress.method)) {
      return line_.show(fmt::format("Factoring {0} x {0}", rows_));
    }
    if (Clock::now() < next_show_) return;  // A terminal is slower than a small solve.
    next_show_ = Clock::now() + std::chrono::milliseconds(100);
    // The residual falls roughly geometrically, so the digits gained measure the work done.
    const double share =
        std::clamp(std::log(progress.relative_residual) / std::log(tolerance_), 0.0, 1.0);
    line_.show((static_cast<double>(progress.column) + share) / static_cast<double>(columns_),
               fmt::format("{} iteration {}, residual {:.1e}", to_string(progress.method),
                           progress.iterations, progress.relative_residual));
  }

  Index rows_;
  Index columns_;
  double tolerance_;
  ProgressLine line_;
  Clock::time_point next_show_;
};

}  // namespace starling::tools
