// How many workers start, and where they run.
#include <dlfcn.h>
#include <sched.h>

#include <thread>

#include "tests/host/fake_kernel.hpp"
#include "tests/host/work.hpp"
#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

using Masks = std::multiset<Cpus>;

// As Linux numbers them: core c has the CPUs c and c + 16.
const char* const hyperthreaded = "pack:2 numa:1(memory=4GB) core:8 pu:2(indexes=2*16:1*2)";

Masks one_each(const Cpus& cpus) {
  Masks masks;
  for (const int cpu : cpus) masks.insert({cpu});
  return masks;
}

Masks masks_of_workers(const RuntimeOptions& options = {}) {
  const Runtime runtime(options);
  expect_right_product(40, 10);
  return masks_of_threads("CPU ");
}

// By number, since this machine's CPU quota would leave fewer.
RuntimeOptions workers(const Cpus& cpus) { return {.cpu_workers = std::ssize(cpus)}; }

TEST(Binding, ALimitOnThreadsIsAnErrorAndNoAbort) {
  in_new_process([] {
    pretend_host(hyperthreaded, cpus_between(0, 5));
    for (const int most : {0, 3, 6}) {
      limit_threads(most);
      EXPECT_THAT([] { const Runtime runtime({.cpu_workers = 6}); },
                  testing::ThrowsMessage<Error>(testing::HasSubstr("ulimit -u")))
          << most;
    }
    limit_threads(9);
    EXPECT_EQ(masks_of_workers({.cpu_workers = 6}).size(), 6U);
  });
}

TEST(Binding, GivesEachCoreOfTheMaskOneWorkerWithinTheMask) {
  const std::vector<std::pair<Cpus, Cpus>> masks_and_seats{
      {cpus_between(0, 31), cpus_between(0, 15)},
      {cpus_between(8, 11), cpus_between(8, 11)},
      {cpus_between(24, 27), cpus_between(24, 27)},
      {{8, 9, 24, 25}, {8, 9}},
      {{1, 5, 21, 30}, {1, 5, 30}},
      {{19}, {19}}};
  in_new_process([&] {
    for (const auto& [mask, seats] : masks_and_seats) {
      pretend_host(hyperthreaded, mask);
      EXPECT_EQ(masks_of_workers(workers(seats)), one_each(seats));
      EXPECT_LE(masks_of_workers().size(), seats.size());
    }
  });
}

TEST(Binding, LeavesToTheKernelWorkersThatDoNotFillTheMask) {
  in_new_process([] {
    for (const Cpus& mask : {cpus_between(0, 31), cpus_between(8, 11)}) {
      pretend_host(hyperthreaded, mask);
      for (const Index count : {3, 17}) {
        const Runtime runtime({.cpu_workers = count});
        Random random(3);
        Dense<double> tall(20'000, 128, random);  // Its panel takes a team.
        EXPECT_EQ(lu(tall.view()).info(), 0);
        EXPECT_THAT(masks_of_threads("CPU "), testing::Each(mask));
        EXPECT_GE(std::ssize(masks_of_threads("CPU ")), count);
      }
    }
  });
}

TEST(Binding, FollowsStarpusVariables) {
  const auto with = [](const char* variable, const char* value, Index count) {
    setenv(variable, value, 1);
    Masks masks = masks_of_workers({.cpu_workers = count});
    unsetenv(variable);
    return masks;
  };
  in_new_process([&] {
    const Cpus mask{8, 9, 24, 25};
    pretend_host(hyperthreaded, mask);
    EXPECT_EQ(with("STARPU_NTHREADS_PER_CORE", "2", 4), one_each(mask));
    EXPECT_EQ(with("STARPU_WORKERS_NOBIND", "1", 2), (Masks{mask, mask}));
    EXPECT_EQ(with("STARPU_WORKERS_NOBIND", "0", 1), one_each({8}));
    EXPECT_EQ(with("STARPU_WORKERS_COREID", "3, 5-6", 3), one_each({3, 5, 6}));
    EXPECT_EQ(with("STARPU_WORKERS_CPUID", "1", 1), one_each({16}));  // By hwloc's numbers.
    EXPECT_EQ(with("STARPU_WORKERS_GETBIND", "0", 3), one_each({0, 1, 2}));
    pretend_host(hyperthreaded, {8, 9});
    expect_refusal("STARPU_NTHREADS_PER_CORE", [&] { with("STARPU_NTHREADS_PER_CORE", "2", 4); });
  });
}

TEST(Binding, IsNotNarrowedByAFirstCallFromAPinnedThread) {
  in_new_process([] {
    const Cpus mask = cpus_between(8, 11);
    pretend_host(hyperthreaded, mask);
    std::jthread([&] {
      bind_to({9});
      EXPECT_EQ(masks_of_workers(workers(mask)), one_each(mask));
    }).join();
  });
}

// On the real host, since libgomp reads its topology for itself.
class OpenMp : public testing::TestWithParam<std::pair<const char*, const char*>> {};

TEST_P(OpenMp, BindsTheCallerAndLeavesUsAllCores) {
  in_new_process([] {
    setenv("STARPU_NCUDA", "0", 1);
    const auto count_workers = [] {
      const Runtime runtime;
      expect_right_product(40, 10);
      return system_info().cpu_workers;
    };
    const auto callers_mask = [] {
      const std::string status = contents("/proc/thread-self/status");
      const std::size_t begin = status.find("Cpus_allowed_list:");
      return status.substr(begin, status.find('\n', begin) - begin);
    };
    const int without = count_workers();
    const std::string whole = callers_mask();
    const auto [variable, value] = GetParam();
    setenv(variable, value != nullptr ? value : whole.substr(whole.find('\t') + 1).c_str(), 1);
    ASSERT_NE(dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL), nullptr);
    const std::string bound = callers_mask();
    EXPECT_TRUE(bound != whole || without == 1);
    EXPECT_EQ(count_workers(), without);
    EXPECT_EQ(callers_mask(), bound);
  });
}

INSTANTIATE_TEST_SUITE_P(, OpenMp,
                         testing::Values(std::pair{"OMP_PROC_BIND", "true"},
                                         std::pair{"OMP_PLACES", "threads"},
                                         std::pair{"GOMP_CPU_AFFINITY", nullptr}),
                         [](const auto& each) { return std::string(each.param.first); });

TEST(LargeHost, Of192CoresBindsThemAllAndComputes) {
  in_new_process([] {
    pretend_host("pack:2 numa:4(memory=4GB) core:24 pu:2(indexes=2*192:1*2)", cpus_between(0, 383));
    const Runtime runtime({.cpu_workers = 192});
    EXPECT_EQ(masks_of_threads("CPU "), one_each(cpus_between(0, 191)));
    expect_right_product(500, 0);
  });
}

TEST(LargeHost, BeyondStarpusLimitsComputes) {
  in_new_process([] {
    pretend_host("pack:8 numa:5(memory=4GB) core:20 pu:2", cpus_between(0, 1599));
    setenv("STARPU_USE_NUMA", "1", 1);
    const Runtime runtime({.cpu_workers = 800});
    EXPECT_EQ(system_info().numa_nodes, 40);
    EXPECT_EQ(system_info().cpu_workers, 256);
    expect_right_product(500, 0);
    expect_right_solves(200, 100);
  });
}

TEST(LargeHost, LetsUsBindToItsLastCpus) {
  in_new_process([] {
    pretend_host("pack:8 numa:5(memory=4GB) core:20 pu:2", cpus_between(1594, 1599));
    EXPECT_EQ(masks_of_workers({.cpu_workers = 3}), one_each({1594, 1596, 1598}));
  });
}

TEST(LargeHost, WhoseKernelRefusesToBindStillComputes) {
  in_new_process([] {
    setenv("HWLOC_SYNTHETIC", "core:2 pu:1(indexes=8190,8191)", 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    setenv("STARPU_WORKERS_CPUID", "0 1", 1);
    setenv("STARPU_NCUDA", "0", 1);
    const Runtime runtime({.cpu_workers = 2});
    expect_right_product(40, 10);
  });
}

}  // namespace
}  // namespace starling::tests
