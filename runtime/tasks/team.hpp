// Threads that work on one task together, for steps too short to be tasks of their own.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/affinity.hpp"
#include "runtime/basics.hpp"

namespace starling::runtime {

/// Keeps what different threads write apart. Processors fetch cache lines in pairs.
inline constexpr std::size_t unshared_alignment = 128;

class Team;

/// One thread's place in a job. By default, that of a thread that works alone.
class Member {
 public:
  Member() = default;

  /// Waits for the members that are still at work, and makes their writes so far visible. If one
  /// has failed, it throws something that the body must let pass.
  void barrier();

  const int rank = 0;
  const int count = 1;

 private:
  friend class Team;
  Member(Team& team, int place, int members) : rank(place), count(members), team_(&team) {}

  Team* team_ = nullptr;
};

/// Its threads start when a job first needs them, and sleep soon after the last.
class Team : Immovable {
 public:
  using Body = std::function<void(Member&)>;

  /// `size` counts the calling thread. The others run on `cpus`; if that is empty, they inherit the
  /// CPUs of the caller that starts them, which for a worker is a single core.
  Team(int size, const Affinity& cpus);
  ~Team();

  [[nodiscard]] int size() const { return static_cast<int>(seats_.size()); }

  /// Runs `body` on 1 to `size()` members, with the calling thread as rank 0, and throws their
  /// first failure once all have left it. Calls take turns, so a body must not make one.
  void run(int members, const Body& body);

  /// Calls `body` once for each piece, on the calling thread and on the members that come in time.
  /// It waits for no member to wake, and works alone while the team has another job. The members
  /// then stay awake for up to 5 ms, since waking them takes as long as many a call.
  void share(Index pieces, const std::function<void(Index)>& body);
  /// Whether the members of the last shared job are all still waiting for the next.
  [[nodiscard]] bool is_awake() const { return shared_jobs_ > 0 && sleepers_ <= most_sleepers_; }
  /// Ends that wait, for when others need the cores.
  void dismiss() { awake_until_ = 0; }

  /// Sleeps while any team has a job. An idle thread that kept waking on a member's core would hold
  /// up every barrier.
  static void make_way();

 private:
  friend class Member;

  /// A barrier is one store and parallel loads, where a shared counter would serialize the members.
  struct alignas(unshared_alignment) Seat {
    std::atomic<Index> barriers_reached = 0;
    std::atomic<bool> has_work = false;
    std::atomic<Index> piece_taken_in = 0;  ///< The last shared job in which its piece was.
  };

  /// The job of `share`.
  struct alignas(unshared_alignment) Pieces {
    const std::function<void(Index)>* body = nullptr;
    Index count = 0;
    Index job = 0;
    std::atomic<bool> is_open = false;
    std::atomic<Index> next = 0;
    std::atomic<int> helpers = 0;
  };

  void start_members(int members);
  void serve(int rank);
  bool wait_for_work(const Seat& seat, Index jobs_seen);
  void wake_one();
  void take_pieces(int rank) noexcept;
  void take_part(int rank) noexcept;

  const Affinity cpus_;
  std::vector<Seat> seats_;

  std::mutex turn_;  // Held throughout a job.
  std::vector<std::thread> threads_;
  const Body* body_ = nullptr;
  int members_ = 0;
  std::atomic_flag failed_;
  std::exception_ptr failure_;

  Pieces pieces_;
  alignas(unshared_alignment) std::atomic<Index> shared_jobs_ = 0;
  std::atomic<double> awake_until_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<int> most_sleepers_ = 0;  // That the last shared job could do without.

  std::mutex mutex_;
  std::condition_variable work_came_;
  bool stopping_ = false;
};

}  // namespace starling::runtime
