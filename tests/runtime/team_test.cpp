#include "runtime/tasks/team.hpp"

#include <gtest/gtest.h>

#include <array>
#include <ctime>
#include <stdexcept>

namespace starling::tests {
namespace {

using runtime::Member;
using runtime::Team;

/// Every member must see what all wrote before each barrier.
void expect_lockstep(Team& team, int members) {
  std::vector<int> rounds(members, -1);
  const auto caller = std::this_thread::get_id();
  team.run(members, [&](Member& member) {
    EXPECT_EQ(member.count, members);
    EXPECT_EQ(member.rank == 0, std::this_thread::get_id() == caller);
    for (int round = 0; round < 10; ++round) {
      rounds[member.rank] = round;
      member.barrier();
      EXPECT_EQ(rounds, std::vector<int>(members, round));
      member.barrier();
    }
  });
  EXPECT_EQ(rounds, std::vector<int>(members, 9));
}

TEST(Team, KeepsAnyNumberOfMembersInLockstep) {
  Team team(5, {});
  EXPECT_EQ(team.size(), 5);
  for (const int members : {2, 1, 5, 3, 4, 5}) expect_lockstep(team, members);
  EXPECT_THROW(team.run(0, [](Member&) {}), Error);
  EXPECT_THROW(team.run(6, [](Member&) {}), Error);
}

TEST(Team, RethrowsAnyMembersFailureAndGoesOn) {
  Team team(4, {});
  for (int failing = 0; failing < 4; ++failing) {
    const auto body = [&](Member& member) {
      for (int round = 0; round < failing; ++round) member.barrier();
      if (member.rank == failing) throw std::domain_error("failed");
      member.barrier();
      ADD_FAILURE() << "passed a barrier that a member never reached";
    };
    EXPECT_THROW(team.run(4, body), std::domain_error);
    expect_lockstep(team, 4);
  }
  EXPECT_THROW(team.run(4, [](Member&) { throw std::domain_error("all"); }), std::domain_error);
}

TEST(Team, DoesNotWaitForAMemberThatHasLeft) {
  std::vector<int> passed(3);
  Team(3, {}).run(3, [&](Member& member) {
    for (; passed[member.rank] < member.rank; ++passed[member.rank]) member.barrier();
  });
  EXPECT_EQ(passed, (std::vector{0, 1, 2}));
}

TEST(Team, LetsCallersTakeTurns) {
  Team team(3, {});
  int jobs = 0;
  std::array<std::jthread, 3> callers;
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int members = 1; members <= 3; ++members) {
        expect_lockstep(team, members);
        team.run(members, [&](Member& member) {
          if (member.rank == members - 1) ++jobs;
        });
      }
    });
  }
  callers = {};
  EXPECT_EQ(jobs, 9);
}

TEST(Team, SharesEachPieceOnceAmongCallersThatAlsoRunInLockstep) {
  Team team(4, {});
  std::vector<std::jthread> callers;
  callers.reserve(3);
  for (int caller = 0; caller < 3; ++caller) {
    callers.emplace_back([&team] {
      for (int job = 0; job < 200; ++job) {
        std::vector<int> visits(job % 9);
        team.share(std::ssize(visits), [&](Index piece) { ++visits[piece]; });
        EXPECT_EQ(visits, std::vector<int>(job % 9, 1));
        if (job % 50 == 0) expect_lockstep(team, 3);
      }
    });
  }
}

TEST(Team, WakesToHelpAndPassesOnAHelpersFailure) {
  Team team(3, {});
  for (int job = 0; job < 2; ++job) {
    std::atomic<int> begun = 0;
    const auto body = [&, caller = std::this_thread::get_id()](Index /*piece*/) {
      for (++begun; begun < 3;) std::this_thread::yield();
      if (std::this_thread::get_id() != caller) throw std::range_error("a helper");
    };
    EXPECT_FALSE(team.is_awake());
    EXPECT_THROW(team.share(3, body), std::range_error);
    while (team.is_awake()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST(Team, PollsOnlyBrieflyAfterBriefJobs) {
  Team team(4, {});
  team.share(4, [](Index /*piece*/) {});
  const std::clock_t before = std::clock();
  for (int job = 0; job < 40; ++job) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    team.share(2, [](Index /*piece*/) {});
  }
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 10);
}

TEST(Team, WorksOnOneCore) {
  const int cpu = sched_getcpu();
  Team team(4, runtime::Affinity({cpu}));
  expect_lockstep(team, 4);
  team.run(4, [&](Member& member) {
    if (member.rank > 0) {
      EXPECT_EQ(sched_getcpu(), cpu);
    }
  });
}

TEST(Team, SleepsBetweenJobs) {
  Team team(2, {});
  clockid_t clock{};
  team.run(2, [&](Member& member) {
    if (member.rank == 1) pthread_getcpuclockid(pthread_self(), &clock);
  });
  const auto seconds_used = [&] {
    timespec used{};
    clock_gettime(clock, &used);
    return real_of(used.tv_sec) + 1e-9 * real_of(used.tv_nsec);
  };
  const double before = seconds_used();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_LT(seconds_used() - before, 0.025);
  expect_lockstep(team, 2);
}

}  // namespace
}  // namespace starling::tests
