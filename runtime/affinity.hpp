// The CPUs that a thread may run on.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <vector>

namespace starling::runtime {

/// An empty set stands for "leave it as it is".
class Affinity {
 public:
  Affinity() = default;
  explicit Affinity(const std::vector<int>& cpus) {
    for (const int cpu : cpus) CPU_SET(cpu, &set_);
  }

  static Affinity of_this_thread() {
    Affinity current;
    pthread_getaffinity_np(pthread_self(), sizeof current.set_, &current.set_);
    return current;
  }

  void apply_to_this_thread() const {
    if (CPU_COUNT(&set_) > 0) pthread_setaffinity_np(pthread_self(), sizeof set_, &set_);
  }

 private:
  cpu_set_t set_{};
};

}  // namespace starling::runtime
