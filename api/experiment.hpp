// Lets calibration steer the ordinary calls that it makes.
#pragma once

#include <string_view>

#include "runtime/basics.hpp"

namespace starling::api {

/// Holds for the calls of this thread for as long as it lives.
struct Experiment : Immovable {
  /// The plan to take whatever the models say, such as "direct" or "gpu"; empty for their choice.
  std::string_view way;
  /// Tasks run one at a time.
  bool isolated;

  Experiment(std::string_view only_way, bool one_at_a_time)
      : way(only_way), isolated(one_at_a_time) {
    current = this;
  }
  ~Experiment() { current = nullptr; }

  static inline thread_local const Experiment* current = nullptr;
};

}  // namespace starling::api
