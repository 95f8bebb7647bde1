// The CPUs that a thread may run on.
#pragma once

#include <vector>

namespace starling::runtime {

/// An empty set stands for "leave it as it is".
class Affinity {
 public:
  Affinity() = default;
  /// By the kernel's numbers, in any order.
  explicit Affinity(std::vector<int> cpus);

  static Affinity of_this_thread();
  /// For threads that serve the whole process, whichever thread starts them: the CPUs of this
  /// thread and of the main one, and all places of an OpenMP runtime that has bound them to one.
  static Affinity of_this_process();

  void apply_to_this_thread() const;

  /// In ascending order.
  [[nodiscard]] const std::vector<int>& cpus() const { return cpus_; }

 private:
  std::vector<int> cpus_;
};

}  // namespace starling::runtime
