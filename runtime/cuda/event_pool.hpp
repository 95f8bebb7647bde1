// Events that time the copies of one GPU. Making one can wait for seconds behind another thread's
// pageable copies, so they are made early and used again.
#pragma once

#include <mutex>
#include <vector>

#include "runtime/basics.hpp"
#include "runtime/cuda/cuda_check.hpp"

namespace starling::runtime {

class EventPool : Immovable {
 public:
  EventPool() {
    constexpr int usually_enough = 128;
    for (int i = 0; i < usually_enough; ++i) spare_.push_back(make_event());
  }

  Event take() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) return make_event();
    Event event = std::move(spare_.back());
    spare_.pop_back();
    return event;
  }

  void put_back(Event event) {
    const std::lock_guard lock(mutex_);
    if (event) spare_.push_back(std::move(event));
  }

 private:
  std::mutex mutex_;
  std::vector<Event> spare_;
};

}  // namespace starling::runtime
