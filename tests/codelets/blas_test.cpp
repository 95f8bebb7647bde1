// Our private OpenBLAS, on machines and in processes that it was not built for.
#include "codelets/support/blas.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <latch>
#include <set>
#include <thread>

#include "codelets/support/openblas_hooks.hpp"
#include "tests/api/new_process.hpp"
#include "tests/io/files.hpp"

// The linker sends these to our hooks, as it does OpenBLAS's own calls.
extern "C" void* blas_memory_alloc(int);
extern "C" void blas_memory_free(void*);

namespace starling::tests {
namespace {

/// Too large for the kernels that need no buffer.
void check_square_of_constant(double value) {
  constexpr Index n = 128;
  const std::vector<double> a(n * n, value);
  std::vector<double> c(n * n);
  codelets::Blas<double>::gemm(Operation::none, Operation::none, 1, view(a, n, n), view(a, n, n), 0,
                               view(c, n, n));
  EXPECT_EQ(std::count(c.begin(), c.end(), n * value * value), n * n);
}

/// Leaves room for stacks and heaps, but for no further buffer.
void limit_memory(decltype(RLIMIT_AS) resource) {
  const std::string status = contents("/proc/self/status");
  const std::string field = resource == RLIMIT_AS ? "VmSize:" : "VmData:";
  const rlim_t held = std::stoul(status.substr(status.find(field) + field.size())) << 10;
  const rlimit limit{held + (12 << 20), RLIM_INFINITY};
  ASSERT_EQ(setrlimit(resource, &limit), 0);
}

TEST(PrivateBlas, HasTheKernelsOfTheWidestInstructionSet) {
  // In this program, `getenv` is the hook that answers OpenBLAS.
  if (secure_getenv("OPENBLAS_CORETYPE") != nullptr) GTEST_SKIP() << "the user has chosen";
  const std::string cpus = contents("/proc/cpuinfo");
  const auto has = [&](const char* flag) { return cpus.find(flag) != std::string::npos; };
  // An emulator shows the host's flags there, so tests/emulated-cpus says what to expect.
  const std::string expected =
      environment_or("STARLING_EXPECTED_KERNELS", has(" avx512vl") ? "SkylakeX"
                                                  : has(" avx2")   ? "Haswell|Zen"
                                                                   : ".");
  EXPECT_THAT(codelets::blas_library().version, testing::ContainsRegex(expected));
  check_square_of_constant(3);
}

#ifdef __x86_64__
TEST(PrivateBlas, TakesOnlyAKnownNameFromTheUser) {
  const auto answer_for = [](const char* name) {
    setenv("OPENBLAS_CORETYPE", name, 1);
    const char* answer = getenv("OPENBLAS_CORETYPE");
    return std::string(answer != nullptr ? answer : "none");
  };
  in_new_process([&] {
    EXPECT_EQ(answer_for("nehalem"), "nehalem");
    EXPECT_THAT(answer_for("Pentium"), testing::AllOf(answer_for(""), testing::Ne("")));
  });
}
#endif

// In a process of its own, since so many buffers can make the kernel refuse later tests a fork.
TEST(PrivateBlas, ServesAnyNumberOfCallersAtOnce) {
  tests::in_new_process([] {
    constexpr int callers = 300;
    std::latch all_hold_one(callers);
    std::vector<void*> held(callers);
    {
      std::vector<std::jthread> threads(callers);
      for (int i = 0; i < callers; ++i) {
        threads[i] = std::jthread([&, i] {
          held[i] = blas_memory_alloc(0);  // As if it had lost its core in the middle of a call.
          all_hold_one.arrive_and_wait();
          check_square_of_constant(i);
          blas_memory_free(held[i]);
        });
      }
    }
    EXPECT_EQ(std::ssize(std::set(held.begin(), held.end())), callers);
  });
}

class PrivateBlasUnderALimit : public testing::TestWithParam<decltype(RLIMIT_AS)> {
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer maps terabytes";
#endif
  }
};
INSTANTIATE_TEST_SUITE_P(, PrivateBlasUnderALimit, testing::Values(RLIMIT_AS, RLIMIT_DATA));

TEST_P(PrivateBlasUnderALimit, FailsTheStartAtOnceWithNoRoomForABuffer) {
  in_new_process([] {
    limit_memory(GetParam());
    EXPECT_THAT([] { (void)system_info(); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("ulimit")));
  });
}

TEST_P(PrivateBlasUnderALimit, TakesTurnsWithTheBuffersThatItHas) {
  in_new_process([] {
    codelets::reserve_blas_buffer();
    std::latch limited(1);
    std::vector<std::jthread> threads(4);
    for (int value = 0; std::jthread & thread : threads) {
      thread = std::jthread([&, own = ++value] {
        limited.wait();
        for (int run = 0; run < 20; ++run) check_square_of_constant(own);
      });
    }
    limit_memory(GetParam());
    limited.count_down();
  });
}

TEST_P(PrivateBlasUnderALimit, AForkedChildDoesNotWaitForItsParentsCalls) {
  in_new_process([] {
    std::jthread([] { blas_memory_alloc(0); }).join();
    limit_memory(GetParam());
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      check_square_of_constant(3);
      _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  });
}

}  // namespace
}  // namespace starling::tests
