#include "runtime/tasks/team.hpp"

#include <algorithm>
#include <limits>
#include <system_error>

#include "runtime/guest.hpp"

namespace starling::runtime {
namespace {

// Some microseconds: enough for members that all have a core, and little to lose if one has none.
constexpr int spins_before_yielding = 256;
// About what it costs to wake the team.
constexpr double seconds_between_close_jobs = 200e-6;
// Members poll for so many times as long as the shared jobs took, up to a limit.
constexpr double polling_factor = 20;
constexpr double longest_polling = 5e-3;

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
  dismiss();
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

void Team::start_members(int members) {
  for (int rank = narrow(std::ssize(threads_)) + 1; rank < members; ++rank) {
    const NoSignals no_signals;
    try {
      threads_.emplace_back([this, rank] { serve(rank); });
    } catch (const std::system_error&) {
      throw Error("the system refuses another thread; raise `ulimit -u`, or lower STARPU_NCPU");
    }
  }
}

void Team::run(int members, const Body& body) {
  if (members < 1 || members > size()) {
    throw Error("a team of " + std::to_string(size()) + " cannot run a job for " +
                std::to_string(members));
  }
  const std::lock_guard turn(turn_);
  const RunningJob running;
  start_members(members);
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

void Team::share(Index pieces, const std::function<void(Index)>& body) {
  const std::unique_lock turn(turn_, std::try_to_lock);
  if (!turn || pieces < 2 || size() == 1) {
    for (Index piece = 0; piece < pieces; ++piece) body(piece);
    return;
  }
  const int members = narrow(std::min<Index>(pieces, size()));
  try {
    start_members(members);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer members will do
  }
  failed_.clear();
  pieces_.body = &body;
  pieces_.count = pieces;
  ++pieces_.job;
  pieces_.next = 0;
  pieces_.is_open = true;
  most_sleepers_ = narrow(std::ssize(threads_)) + 1 - members;
  ++shared_jobs_;
  wake_one();
  const double start = now();

  take_pieces(0);
  // A helper counts itself before it looks, so it is either waited for or finds the job closed.
  pieces_.is_open = false;
  spin_until([&] { return pieces_.helpers == 0; });
  const double end = now();
  awake_until_ = std::min(std::max(awake_until_.load(), end) + polling_factor * (end - start),
                          end + longest_polling);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

// Each member starts with the piece of its rank, whose data its cache may hold from the last call.
void Team::take_pieces(int rank) noexcept {
  const auto take = [&](Index piece) {
    if (piece >= size() || seats_[piece].piece_taken_in.exchange(pieces_.job) != pieces_.job)
      (*pieces_.body)(piece);
  };
  try {
    if (rank < pieces_.count) take(rank);
    for (Index piece = pieces_.next++; piece < pieces_.count; piece = pieces_.next++) take(piece);
  } catch (...) {
    if (!failed_.test_and_set()) failure_ = std::current_exception();
  }
}

void Team::wake_one() {
  if (sleepers_ <= std::max(most_sleepers_.load(), 0)) return;
  { const std::lock_guard lock(mutex_); }
  work_came_.notify_one();
}

bool Team::wait_for_work(const Seat& seat, Index jobs_seen) {
  const auto has_work = [&] { return seat.has_work || shared_jobs_ != jobs_seen; };
  for (const double until = now() + seconds_between_close_jobs;
       now() < std::max(until, awake_until_.load());) {
    if (has_work()) return true;
    std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  work_came_.wait(lock, [&] { return stopping_ || has_work(); });
  --sleepers_;
  if (stopping_) return false;
  lock.unlock();
  // Each wakes two more, so the thread that shares a job pays for only one.
  for (int other = 0; other < 2 && !seat.has_work; ++other) wake_one();
  return true;
}

void Team::serve(int rank) {
  cpus_.apply_to_this_thread();
  for (Index jobs_seen = 0; wait_for_work(seats_[rank], jobs_seen);) {
    if (seats_[rank].has_work) {
      take_part(rank);
      seats_[rank].has_work = false;
      continue;
    }
    jobs_seen = shared_jobs_;
    ++pieces_.helpers;
    if (pieces_.is_open) take_pieces(rank);
    --pieces_.helpers;
  }
}

}  // namespace starling::runtime
