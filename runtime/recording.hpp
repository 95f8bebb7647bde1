// Collects the timeline of tasks and transfers for whoever is listening.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "runtime/basics.hpp"
#include "runtime/timeline.hpp"

namespace starling::runtime {

class Engine;
class Recording;

/// The engine's end. Costs one atomic read for each task while nobody listens.
class Recorder : Immovable {
 public:
  int add_track(Track track);
  [[nodiscard]] bool has_listeners() const { return has_listeners_; }
  /// Its times are those of `now()`.
  void record(const Interval& interval);

 private:
  friend class Recording;

  std::vector<Track> tracks_;
  std::atomic<bool> has_listeners_ = false;
  std::mutex mutex_;
  std::vector<Recording*> listeners_;
};

class Recording : Immovable {
 public:
  explicit Recording(std::shared_ptr<Engine> engine);
  ~Recording();

  /// Waits for the submitted tasks.
  [[nodiscard]] Timeline timeline() const;

 private:
  friend class Recorder;

  std::shared_ptr<Engine> engine_;
  double started_ = now();
  std::vector<Interval> intervals_;
};

}  // namespace starling::runtime
