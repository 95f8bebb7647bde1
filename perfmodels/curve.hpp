// What measurements add to a prior: the ratio of measured to expected time, by amount of work.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace starling::perfmodels {

/// Work is binned by powers of two, and a bin holds the median of its last few samples. Between
/// bins the curve is interpolated, and away from them it returns towards the prior, so a size never
/// seen still has a cost. Thread-safe.
///
/// `call` counts the library's calls. It dates the samples, so that a worker which a pessimistic
/// ratio keeps idle is tried again, at growing intervals.
class Curve {
 public:
  using Samples = std::map<int, std::vector<double>>;

  /// 1 where nothing is known.
  [[nodiscard]] double ratio(double work, std::int64_t call) const;

  /// A lone sample far slower than expected is taken for a spike or a first-call cost, and dropped.
  void learn(double work, double ratio, std::int64_t call);

  [[nodiscard]] Samples samples() const;
  void restore(const Samples& samples);

 private:
  struct Bin {
    std::vector<double> recent;
    double median = 1;
    std::int64_t sampled_in_call = 0;
    bool measured_here = false;  // In this process, as against restored.

    void add(double sample);
  };

  [[nodiscard]] double interpolate(double position, std::int64_t call) const;
  [[nodiscard]] bool doubted(const Bin& bin, std::int64_t call) const;

  mutable std::mutex mutex_;
  std::map<int, Bin> bins_;
  std::map<int, double> unconfirmed_;  // The last sample of a bin, if it was dropped as a spike.
  std::int64_t patience_ = 1;
};

}  // namespace starling::perfmodels
