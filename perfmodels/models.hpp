// Every cost model of one machine. No cost is ever unknown: each is a prior times a learnt curve.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "perfmodels/curve.hpp"
#include "perfmodels/prior.hpp"

namespace starling::perfmodels {

/// A way across the bus, or the pinning that opens the first two to pageable memory.
enum class Link { pinned_to_gpu, pinned_from_gpu, pageable_to_gpu, pageable_from_gpu, pinning };

struct Hardware {
  PerProcessor<Peak> peak;
  double pinned_bytes_per_second = 1;
  double pageable_bytes_per_second = 1;
  Identity identity;
  /// Such as "@14+2". Whole calls are learnt apart for each number of workers.
  std::string workers;
};

/// Of a whole call by one route. Its name, such as "d_gemm/gpu/pinned", is empty if it is not
/// learnt.
struct Estimate {
  std::string name;
  double work = 0;
  double seconds = 0;  ///< Put together from the models of its tasks and transfers.
};

/// Thread-safe. Times are in seconds.
class Models {
 public:
  explicit Models(Hardware hardware) : hardware_(std::move(hardware)) {}

  [[nodiscard]] double prior(const Kernel& kernel, Processor processor, const Cost& cost) const;
  double predict(const Kernel& kernel, Processor processor, const Cost& cost);
  /// Whether that variant of a codelet may be chosen for a GPU, if it is predicted to be the
  /// fastest.
  [[nodiscard]] bool is_contender(const Kernel& kernel, const Cost& cost) const;
  /// A task that shared its GPU counts only where its time says something all the same.
  void learn(const Kernel& kernel, Processor processor, const Cost& cost, double seconds,
             bool ran_alone);

  double predict(Link link, double bytes);
  void learn(Link link, double bytes, double seconds);

  /// The estimate, corrected for what it leaves out: contention, wake-ups and gaps.
  double predict(const Estimate& route);
  void learn(const Estimate& route, double seconds);

  void count_call() { ++calls_; }

  /// Frozen models learn nothing. Returns the earlier setting.
  bool set_frozen(bool frozen) { return frozen_.exchange(frozen); }
  /// Whether anything has been learnt since `restore`.
  [[nodiscard]] bool has_news() const { return has_news_; }

  [[nodiscard]] Calibration snapshot() const;
  /// `stored`, with what this process has measured in place of what it says of the same sizes.
  [[nodiscard]] Calibration merged_with(std::optional<Calibration> stored) const;
  void restore(const Calibration& calibration);

 private:
  Curve& curve(const std::string& name);
  void learn(Curve& learnt, double work, const Sample& sample, bool ran_alone);
  [[nodiscard]] double prior(Link link, double bytes) const;

  Hardware hardware_;
  std::atomic<std::int64_t> calls_ = 0;
  std::atomic<bool> frozen_ = false;
  std::atomic<bool> has_news_ = false;
  bool complete_ = false;
  mutable std::mutex mutex_;
  std::map<std::string, Curve> curves_;
};

}  // namespace starling::perfmodels
