#include "runtime/exit.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "runtime/starpu_session.hpp"

namespace starling::runtime {
namespace {

// How long an exit lets calls go on, and how long it waits while none of them gets anywhere.
constexpr double seconds_of_patience = 1;
// An exit that takes longer than this may be joining a thread that we hold.
constexpr double seconds_held = 2;

enum class Closed { to_nothing, to_calls, to_submissions, to_tasks };

// None of these has a destructor, so they serve until the process ends.
std::atomic<Closed> closed = Closed::to_nothing;
std::atomic<int> open_calls = 0;
std::atomic<int> running_tasks = 0;
std::atomic<int> running_routines = 0;
std::atomic<bool> has_begun = false;
std::atomic<bool> left_tasks_behind = false;
std::atomic<bool> has_handler = false;
std::mutex registering;  // Keeps forks out of `atexit`, whose lock a child would inherit.
std::mutex exit_mutex;
double reopens_at = 0;  // Under the mutex.

/// This thread's part of the counts above.
thread_local struct {
  int calls = 0;
  int tasks = 0;
  int routines = 0;
  bool is_exiting = false;
} this_threads;

void nap() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

// A handler that is registered during an exit runs next. So the threads go on only for as long as
// the handler or destructor lasts that kept them waiting.
bool try_to_reopen() {
  const std::lock_guard lock(exit_mutex);
  if (closed != Closed::to_nothing && now() > reopens_at && std::atexit(quiesce_for_exit) == 0) {
    closed = Closed::to_nothing;
  }
  return closed == Closed::to_nothing;
}

// Counting comes before looking, and the exit closes before it counts, so one sees the other.
void pass(Closed gate, std::atomic<int>& count, int weight) {
  for (count += weight; closed >= gate && !this_threads.is_exiting; count += weight) {
    count -= weight;
    while (!try_to_reopen()) nap();
  }
}

/// False if what is left has stalled: behind a routine of the caller's, or behind this thread.
bool wait_until_idle() {
  const bool is_inside = this_threads.calls + this_threads.tasks + this_threads.routines > 0;
  const double began = now();
  for (double last_work = began; now() - last_work < seconds_of_patience; nap()) {
    const bool has_calls = open_calls > this_threads.calls;
    const bool has_tasks = StarpuSession::has_unfinished_tasks();
    if (!has_calls && !has_tasks) return true;
    if (now() - began > seconds_of_patience) closed = Closed::to_submissions;
    // A GPU's task goes on after its body has returned.
    const bool tasks_will_end = has_tasks && running_routines == 0 && !is_inside;
    if (running_tasks > this_threads.tasks || tasks_will_end) last_work = now();
  }
  return false;
}

void forget_other_threads() {
  open_calls = this_threads.calls;
  running_tasks = this_threads.tasks;
  running_routines = this_threads.routines;
}

// At loading, since a fork could catch a first call in the middle of it.
[[gnu::constructor]] void prepare_for_forks() {
  pthread_atfork([] { registering.lock(); }, [] { registering.unlock(); },
                 [] {
                   registering.unlock();
                   forget_other_threads();
                 });
}

// For a thread whose first call would begin after all handlers have run.
[[gnu::destructor]] void close_at_unloading() { quiesce_for_exit(); }

}  // namespace

InCall::InCall() {
  if (!has_handler) {
    const std::lock_guard lock(registering);
    if (!has_handler) has_handler = std::atexit(quiesce_for_exit) == 0;
  }
  if (this_threads.calls++ == 0) {
    pass(Closed::to_calls, open_calls, 1);
  } else {
    ++open_calls;
  }
}

InCall::~InCall() {
  --this_threads.calls;
  --open_calls;
}

void InCall::yield_to_exit() {
  if (closed < Closed::to_submissions) return;
  open_calls -= this_threads.calls;
  pass(Closed::to_submissions, open_calls, this_threads.calls);
}

InTask::InTask() {
  pass(Closed::to_tasks, running_tasks, 1);
  ++this_threads.tasks;
}

InTask::~InTask() {
  --this_threads.tasks;
  --running_tasks;
}

InCallersRoutine::InCallersRoutine() : tasks_(std::exchange(this_threads.tasks, 0)) {
  // `exit` destroys its thread's objects first. A static `Matrix` that went before our handler
  // would wait for tasks, which a worker cannot do.
  thread_local const struct Watch {
    ~Watch() {
      if (this_threads.routines > 0) quiesce_for_exit();
    }
  } watch;
  ++this_threads.routines;
  ++running_routines;
  running_tasks -= tasks_;
}

InCallersRoutine::~InCallersRoutine() {
  pass(Closed::to_tasks, running_tasks, tasks_);
  this_threads.tasks = tasks_;
  --running_routines;
  --this_threads.routines;
}

void quiesce_for_exit() {
  const std::lock_guard lock(exit_mutex);
  this_threads.is_exiting = true;
  has_begun = true;
  closed = std::max(closed.load(), Closed::to_calls);
  if (left_tasks_behind || !wait_until_idle()) {
    left_tasks_behind = true;
    closed = Closed::to_tasks;
    while (running_tasks > this_threads.tasks) nap();
  }
  reopens_at = now() + seconds_held;
}

bool exit_has_begun() { return has_begun; }

bool exit_left_tasks_behind() { return left_tasks_behind; }

}  // namespace starling::runtime
