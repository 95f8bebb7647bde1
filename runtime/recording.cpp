#include "runtime/recording.hpp"

#include <algorithm>

#include "runtime/engine.hpp"

namespace starling::runtime {

int Recorder::add_track(Track track) {
  tracks_.push_back(std::move(track));
  return narrow(std::ssize(tracks_) - 1);
}

void Recorder::record(const Interval& interval) {
  if (!has_listeners_) return;
  const std::lock_guard lock(mutex_);
  for (Recording* listener : listeners_) {
    Interval& copy = listener->intervals_.emplace_back(interval);
    copy.start = std::max(copy.start - listener->started_, 0.0);
    copy.end = std::max(copy.end - listener->started_, 0.0);
  }
}

Recording::Recording(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {
  Recorder& recorder = engine_->recorder();
  const std::lock_guard lock(recorder.mutex_);
  recorder.listeners_.push_back(this);
  recorder.has_listeners_ = true;
}

Recording::~Recording() {
  if (engine_->was_inherited()) return;
  Recorder& recorder = engine_->recorder();
  const std::lock_guard lock(recorder.mutex_);
  std::erase(recorder.listeners_, this);
  recorder.has_listeners_ = !recorder.listeners_.empty();
}

Timeline Recording::timeline() const {
  if (engine_->was_inherited())
    throw Error("a Trace from before a fork cannot be saved in the child");
  engine_->wait_for_tasks();
  Recorder& recorder = engine_->recorder();
  const std::lock_guard lock(recorder.mutex_);
  return {recorder.tracks_, intervals_};
}

}  // namespace starling::runtime
