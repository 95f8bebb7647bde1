// The CUDA driver holds a lock for the whole of a copy from or to pageable memory. Beside a thread
// that makes such copies back to back, each launch, copy or event record waits for one of them.
#pragma once

#include <atomic>
#include <thread>

#include "runtime/basics.hpp"
#include "runtime/cuda/cuda_check.hpp"

namespace starling::runtime {

/// Made and used in the context that it watches.
class DriverWatch : Immovable {
 public:
  /// The seconds that a call waits now, or 0.
  double measure() {
    const Index ended_before = own_ended_;
    double seconds = time_a_call();
    // One slow call may be chance. The pause lets the other thread take the lock again.
    if (seconds >= least_delay) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      seconds = time_a_call();
    }
    // Otherwise two callers would keep each other making such copies for ever.
    const bool was_our_own = own_begun_ != ended_before;
    return delay_ = seconds < least_delay || was_our_own ? 0 : seconds;
  }
  /// As last measured.
  [[nodiscard]] double delay() const { return delay_; }

  /// Lives while we make such a copy ourselves.
  class OwnCopy : Immovable {
   public:
    explicit OwnCopy(DriverWatch& watch) : watch_(watch) { ++watch_.own_begun_; }
    ~OwnCopy() { ++watch_.own_ended_; }

   private:
    DriverWatch& watch_;
  };

 private:
  static constexpr double least_delay = 300e-6;

  [[nodiscard]] double time_a_call() const {
    const double start = now();
    succeeded(cudaEventRecord(event_.get(), stream_.get()));
    return now() - start;
  }

  Stream stream_ = make_stream();
  Event event_ = make_event(cudaEventDisableTiming);
  std::atomic<double> delay_ = 0;
  std::atomic<Index> own_begun_ = 0;
  std::atomic<Index> own_ended_ = 0;
};

}  // namespace starling::runtime
