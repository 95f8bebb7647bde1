#include "runtime/tasks/team.hpp"

#include <algorithm>
#include <limits>

#include "runtime/guest.hpp"

namespace starling::runtime {
namespace {

// Some microseconds: enough for members that all have a core, and little to lose if one has none.
constexpr int spins_before_yielding = 256;
// About what it costs to wake the team.
constexpr double seconds_between_close_jobs = 200e-6;

std::atomic<int> jobs_running = 0;

struct RunningJob : Immovable {
  RunningJob() { ++jobs_running; }
  ~RunningJob() {
    if (--jobs_running == 0) jobs_running.notify_all();
  }
};

/// Unwinds the members that another's failure has left behind.
struct JobAbandoned {};

template <class Condition>
void spin_until(Condition holds) {
  for (int spin = 0; spin < spins_before_yielding; ++spin) {
    if (holds()) return;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  while (!holds()) std::this_thread::yield();
}

}  // namespace

void Member::barrier() {
  if (count == 1) return;
  std::vector<Team::Seat>& seats = team_->seats_;
  const Index reached = seats[rank].barriers_reached.load(std::memory_order_relaxed) + 1;
  seats[rank].barriers_reached.store(reached, std::memory_order_release);
  int arrived = 0;
  spin_until([&] {
    while (arrived < count && seats[arrived].barriers_reached >= reached) ++arrived;
    return arrived == count;
  });
  if (team_->failed_.test()) throw JobAbandoned{};
}

Team::Team(int size, const Affinity& cpus) : cpus_(cpus), seats_(std::max(size, 1)) {}

Team::~Team() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_came_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Team::make_way() {
  for (int jobs = jobs_running; jobs > 0; jobs = jobs_running) jobs_running.wait(jobs);
}

void Team::run(int members, const Body& body) {
  if (members < 1 || members > size()) {
    throw Error("a team of " + std::to_string(size()) + " cannot run a job for " +
                std::to_string(members));
  }
  const std::lock_guard turn(turn_);
  const RunningJob running;
  for (int rank = narrow(std::ssize(threads_)) + 1; rank < members; ++rank) {
    const NoSignals no_signals;
    threads_.emplace_back([this, rank] { serve(rank); });
  }
  body_ = &body;
  members_ = members;
  failed_.clear();
  for (int rank = 0; rank < members; ++rank) seats_[rank].barriers_reached = 0;
  {
    const std::lock_guard lock(mutex_);
    for (int rank = 1; rank < members; ++rank) seats_[rank].has_work = true;
  }
  if (members > 1) work_came_.notify_all();

  take_part(0);
  for (int rank = 1; rank < members; ++rank) spin_until([&] { return !seats_[rank].has_work; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::take_part(int rank) noexcept {
  try {
    Member member(*this, rank, members_);
    (*body_)(member);
  } catch (...) {
    if (!failed_.test_and_set()) failure_ = std::current_exception();
  }
  // Nobody waits for a member that has left.
  seats_[rank].barriers_reached = std::numeric_limits<Index>::max();
}

bool Team::wait_for_work(const Seat& seat) {
  for (const double until = now() + seconds_between_close_jobs; now() < until;) {
    if (seat.has_work) return true;
    std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  work_came_.wait(lock, [&] { return stopping_ || seat.has_work; });
  return !stopping_;
}

void Team::serve(int rank) {
  cpus_.apply_to_this_thread();
  while (wait_for_work(seats_[rank])) {
    take_part(rank);
    seats_[rank].has_work = false;
  }
}

}  // namespace starling::runtime
