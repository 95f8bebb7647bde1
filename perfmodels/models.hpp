// Every cost model of one machine. No cost is ever unknown: each is a prior times a learnt curve.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "perfmodels/curve.hpp"
#include "perfmodels/prior.hpp"

namespace starling::perfmodels {

/// A way across the bus.
enum class Link { pinned_to_gpu, pinned_from_gpu, pageable_to_gpu, pageable_from_gpu };

struct Hardware {
  PerProcessor<Peak> peak;
  double pinned_bytes_per_second = 1;
  double pageable_bytes_per_second = 1;
};

/// One way to run a whole call, such as "dgemm streamed from pageable memory".
struct Route {
  std::string name;
  double work = 0;
  double estimate = 0;  ///< In seconds, put together from the models of its tasks and transfers.
};

/// Thread-safe. Times are in seconds.
class Models {
 public:
  explicit Models(const Hardware& hardware) : hardware_(hardware) {}

  [[nodiscard]] const Hardware& hardware() const { return hardware_; }

  double predict(const Kernel& kernel, Processor processor, const Cost& cost);
  /// A task that shared its GPU counts only where its time says something all the same.
  void learn(const Kernel& kernel, Processor processor, const Cost& cost, double seconds,
             bool ran_alone);

  double predict(Link link, double bytes);
  void learn(Link link, double bytes, double seconds);

  /// The estimate, corrected for what it leaves out: contention, wake-ups and gaps.
  double predict(const Route& route);
  void learn(const Route& route, double seconds);

  void count_call() { ++calls_; }

 private:
  Curve& curve(const std::string& name);
  Curve& curve(const Kernel& kernel, Processor processor);
  [[nodiscard]] double prior(Link link, double bytes) const;

  Hardware hardware_;
  std::atomic<std::int64_t> calls_ = 0;
  std::mutex mutex_;
  std::map<std::string, Curve> curves_;
};

}  // namespace starling::perfmodels
