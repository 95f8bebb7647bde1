// What measurements add to a prior: the ratio of measured to expected time, by amount of work.
#pragma once

#include <cstdint>
#include <mutex>

#include "perfmodels/calibration.hpp"

namespace starling::perfmodels {

/// Work is binned by powers of two, and a bin holds the median of its last few samples. Between
/// bins the curve is interpolated, and past the last it returns towards the prior, so a size never
/// seen still has a cost. Thread-safe.
///
/// A ratio beyond `suspicious` would keep its worker idle, and so never be corrected. Such a ratio
/// is believed only for some calls after it was measured, and for longer each time it proves right.
/// `call` counts the library's calls.
class Curve {
 public:
  /// A curve that `doubts_first` waits for a second sample of a size if the first is slow at all.
  explicit Curve(double suspicious, bool doubts_first = false)
      : suspicious_(suspicious), doubts_first_(doubts_first) {}

  /// 1 where nothing is known.
  [[nodiscard]] double ratio(double work, std::int64_t call) const;

  /// A lone sample far slower than expected is taken for a spike or a first-call cost, and dropped.
  void learn(double work, Sample sample, std::int64_t call);
  void note_error(double error);

  [[nodiscard]] CurveData data() const;
  /// Puts what this process has measured into `stored`.
  void merge_into(CurveData& stored) const;
  void restore(const CurveData& data);

 private:
  struct Bin {
    std::vector<Sample> recent;
    double median = 1;
    bool measured_here = false;  // In this process, as against restored.

    void add(const Sample& sample);
  };

  [[nodiscard]] double interpolate(double position, std::int64_t call) const;
  [[nodiscard]] bool doubted(const Bin& bin, std::int64_t call) const;

  double suspicious_;
  bool doubts_first_;
  mutable std::mutex mutex_;
  std::map<int, Bin> bins_;
  std::map<int, Sample> unconfirmed_;  // The last sample of a bin, if it was dropped as a spike.
  std::vector<double> errors_;
  std::int64_t last_suspicious_call_ = 0;  // In which a sample of any size was that slow.
  std::int64_t patience_ = 1;
  bool upset_ = false;  // The restored bins have proved far off, and are gone.
};

}  // namespace starling::perfmodels
