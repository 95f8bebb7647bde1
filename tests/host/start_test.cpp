// A first call at an awkward time: during `dlopen` or a fork, or with little memory left.
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "tests/host/work.hpp"
#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

std::function<void()> plugins_constructor;

void during_dlopen(std::function<void()> body) {
  alarm(120);  // Ends a hang.
  plugins_constructor = std::move(body);
  ASSERT_NE(dlopen(STARLING_PLUGIN, RTLD_NOW), nullptr) << dlerror();
}

TEST(DuringDlopen, CallsWorkAndLeaveTheStartToALaterOne) {
  in_new_process([] {
    std::optional<Matrix<double>> square;
    const std::vector<double> ones(400, 1.0);
    const std::vector<int> counting{0, 1, 2, 3, 4};
    std::optional<PreparedMatrix<double>> identity;
    during_dlopen([&] {
      expect_right_product(100, 32);
      expect_right_solves(30, 10);
      EXPECT_EQ(system_info().cpu_workers, 0);
      const Matrix<double> a(view(ones, 20, 20));
      gemm(1, a, a, 0, square.emplace(20, 20));
      identity.emplace(csr(4, 4, counting.data(), counting.data(), ones.data()));
    });
    EXPECT_GT(system_info().cpu_workers + system_info().cuda_workers, 0);
    std::vector<double> c(400);
    gemm(1, *square, *square, 0, view(c, 20, 20), {.tile = 10});
    EXPECT_THAT(c, testing::Each(8000));
    spmm(1, *identity, view(ones, 4, 1), 0, view(c, 4, 1));
    EXPECT_EQ(c[3], 1);
  });
}

TEST(DuringDlopen, ARuntimesOptionsHoldForTheLaterStart) {
  in_new_process([] {
    for (const char* variable : {"STARPU_NCPU", "STARPU_SCHED"}) unsetenv(variable);
    std::optional<Runtime> runtime;
    during_dlopen([&] { runtime.emplace(RuntimeOptions{.cpu_workers = 3, .scheduler = "lws"}); });
    EXPECT_EQ(system_info().cpu_workers, 3);
    EXPECT_EQ(system_info().scheduler, "lws");
  });
}

#if STARLING_CUDA
using CudaDuringDlopen = CudaProcess;

void multiply_on_gpu() {
  Dense<double> a(500, 500, 1.0);
  Dense<double> c(500, 500);
  gemm(1, a.view(), a.view(), 0, c.view(), {.placement = Placement::gpu});
  EXPECT_THAT(c.values, testing::Each(500));
}

TEST_F(CudaDuringDlopen, TheGpuServesAfterwards) {
  in_new_process([] {
    during_dlopen([] { expect_right_product(1000, 0); });
    multiply_on_gpu();
  });
}

// The workers must have loaded all that they need.
TEST_F(CudaDuringDlopen, ARuntimeThatRunsAlreadyUsesTheGpu) {
  in_new_process([] {
    setenv("STARPU_NCPU", "0", 1);
    const Runtime runtime;
    during_dlopen([] {
      multiply_on_gpu();
      expect_right_solves(600, 200);
    });
  });
}
#endif

/// The status of a child that runs `body`, which is 0 if it ended in time and nothing failed.
template <class Body>
int status_of_child(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    body();
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(FirstCall, LeavesSignalsToTheProgramsThreads) {
  in_new_process([] {
    expect_right_solves(300, 100);
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, nullptr);
    kill(getpid(), SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_EQ(sigwaitinfo(&term, nullptr), SIGTERM);
  });
}

// The sanitizer's allocator does not survive such a fork, and it maps terabytes.
#ifndef __SANITIZE_ADDRESS__
TEST(FirstCall, DoesNotHangAChildThatIsForkedMeanwhile) {
  in_new_process([] {
    setenv("STARPU_NCUDA", "0", 1);
    const auto multiply = [] {
      std::vector<double> a(2500, 1.0);
      std::vector<double> c(2500);
      gemm(1, view(a, 50, 50), view(a, 50, 50), 0, view(c, 50, 50), {.tile = 20});
    };
    for (int delay = 0; delay < 160; delay += 4) {
      const auto race = [&] {
        const std::jthread first(multiply);
        usleep(delay);
        EXPECT_EQ(status_of_child(multiply), 0);
      };
      ASSERT_EQ(status_of_child(race), 0) << "after " << delay << " microseconds";
    }
  });
}

void leave_room(decltype(RLIMIT_AS) resource, rlim_t mebibytes) {
  const std::string status = contents("/proc/self/status");
  const std::string field = resource == RLIMIT_AS ? "VmSize:" : "VmData:";
  const rlim_t held = std::stoul(status.substr(status.find(field) + field.size())) << 10;
  const rlimit limit{held + (mebibytes << 20), RLIM_INFINITY};
  ASSERT_EQ(setrlimit(resource, &limit), 0);
}

void compute_or_blame_ulimit() {
  try {
    expect_right_solves(160, 80);
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("ulimit"));
  }
}

TEST(UnderUlimit, ManyCallersComputeOrAreToldWhyNot) {
  in_new_process([] {
    setenv("STARPU_NCUDA", "0", 1);
    for (rlim_t room = 200; room < 460; room += 20) {
      const auto call = [&] {
        leave_room(RLIMIT_DATA, room);
        std::vector<std::jthread> threads(6);
        for (std::jthread& thread : threads) thread = std::jthread(compute_or_blame_ulimit);
      };
      EXPECT_EQ(status_of_child(call), 0) << room << " MiB";
    }
  });
}

TEST(UnderUlimit, MoreTilesThanThereIsRoomForAreRefused) {
  in_new_process([] {
    setenv("STARPU_NCUDA", "0", 1);
    leave_room(RLIMIT_DATA, 100'000);
    expect_right_product(8, 4);
    leave_room(RLIMIT_DATA, 40);
    EXPECT_THAT([] { expect_right_product(200, 4); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("ulimit -d")));
    leave_room(RLIMIT_DATA, 1000);
    expect_right_product(8, 4);
  });
}
#endif

}  // namespace

extern "C" void on_loading_plugin() { plugins_constructor(); }

}  // namespace starling::tests
