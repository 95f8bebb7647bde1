// The runtime's start and end; tests/guest_test.cpp has more. Each test needs a process in which
// nothing has started yet.
#include <sys/wait.h>

#include <thread>

#include "tests/api/new_process.hpp"

namespace starling::tests {
namespace {

bool multiplies(Index tile = 20) {
  Dense<double> a(50, 50, 1.0);
  Dense<double> c(50, 50);
  gemm(1, a.view(), a.view(), 0, c.view(), {.tile = tile});
  return is_near(c, Dense<double>(50, 50, 50.0), 0);
}

TEST(Process, AForkedChildCanMakeItsOwnMatrices) {
  in_new_process([] {
    ASSERT_TRUE(multiplies());
    const pid_t child = fork();
    if (child == 0) _exit(multiplies() && Matrix<float>(2, 2).to_vector()[3] == 0 ? 0 : 1);
    EXPECT_TRUE(multiplies());
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  });
}

#if __GLIBC_PREREQ(2, 34)
TEST(Process, AChildThatSkippedTheForkHandlersIsRefused) {
  in_new_process([] {
    const Matrix<double> parents(2, 2);
    ASSERT_TRUE(multiplies());
    const pid_t child = _Fork();
    if (child == 0) {
      alarm(20);
      EXPECT_THROW(static_cast<void>(parents.to_vector()), Error);
      EXPECT_THROW(multiplies(), Error);
      EXPECT_THROW(Runtime{}, Error);
      EXPECT_THROW(starling::wait(), Error);
      _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  });
}
#endif

TEST(Process, MayExitWhileTasksRun) {
  in_new_process([] {
    static auto* const never_destroyed =
        new std::pair(Matrix<double>(1500, 1500), Matrix<double>(1500, 1500));
    gemm(1, never_destroyed->first, never_destroyed->first, 0, never_destroyed->second);
  });
}

TEST(Process, EverySchedulerEitherWorksOrIsRefused) {
  in_new_process([] {
    unsetenv("STARPU_SCHED");
    for (const char* scheduler : {"dmdar", "dmdap", "dmdasd", "dm", "ws", "prio", "random"}) {
      const Runtime runtime({.scheduler = scheduler});
      EXPECT_TRUE(multiplies()) << scheduler;
      Dense<double> a(9, 9, 1.0);
      EXPECT_EQ(lu(a.view(), {.tile = 2}).info(), 2) << scheduler;
      const std::vector<int> counting{0, 1, 2, 3, 4};
      const std::vector<double> diagonal{1, 2, 3, 4};
      std::vector<double> x(4);
      const auto matrix = csr(4, 4, counting, std::span(counting).first(4), diagonal);
      EXPECT_EQ(cg(matrix, diagonal, x, {.tile = 1}).status, Status::success) << scheduler;
    }
    for (const char* scheduler : {"heteroprio", "modular-heft", "dm lws"}) {
      expect_refusal("cannot run under", [&] { const Runtime runtime({.scheduler = scheduler}); });
    }
  });
}

TEST(Process, RuntimeObjectStartsStopsAndStartsAgain) {
  in_new_process([] {
    for (const char* variable : {"STARPU_SCHED", "STARPU_NCPU", "STARPU_NCUDA"}) unsetenv(variable);
    for (const char* scheduler : {"eager", "dmda"}) {
      const Runtime runtime({.cpu_workers = 1, .scheduler = scheduler});
      EXPECT_EQ(system_info().scheduler, scheduler);
      EXPECT_EQ(system_info().cpu_workers, 1);
      EXPECT_TRUE(multiplies());
      expect_refusal("running already", [] { const Runtime second; });
    }
    setenv("STARPU_SCHED", "lws", 1);
    const Runtime runtime({.scheduler = "eager"});
    EXPECT_EQ(system_info().scheduler, "lws");
  });
}

TEST(Process, TheModelsLearnNothingFromWarmingUpAndGoOnLearningAfterIt) {
  in_new_process([] {
    setenv("STARPU_CALIBRATE", "2", 1);
    const auto samples = [] {
      Index count = 0;
      for (const ModelInfo& model : models_info().models) count += model.samples;
      return count;
    };
    const Runtime runtime;
    const Index before = samples();
    {
      const std::jthread other([&] { runtime.warm_up(); });
      runtime.warm_up();
    }
    EXPECT_EQ(samples(), before);
    EXPECT_TRUE(multiplies());
    EXPECT_GT(samples(), before);
  });
}

TEST(Process, BadVariablesAreRefusedAndALaterStartWorks) {
  in_new_process([] {
    for (const char* variable :
         {"STARPU_NCPU", "STARPU_NCUDA", "STARPU_SCHED", "STARPU_LIMIT_CUDA_MEM"}) {
      setenv(variable, "many", 1);
      expect_refusal(variable, [] { system_info(); });
      unsetenv(variable);
    }
    expect_refusal("no GPU to use", [] { const Runtime none({.cpu_workers = 0, .gpus = 0}); });
    const Runtime runtime({.gpus = 0});
    EXPECT_FALSE(system_info().no_gpu_why.empty());
    EXPECT_TRUE(multiplies());
    Dense<double> a(1, 1, 1.0);
    expect_refusal("asks for a GPU", [&] { return lu(a.view(), {.placement = Placement::gpu}); });
  });
}

#if STARLING_CUDA
TEST_F(CudaProcess, CallWaitsForWorkThatIsStillWritingItsInput) {
  in_new_process([] {
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    const PinnedVector<double> ones(400, 1.0);
    for (cudaStream_t named : {cudaStream_t{}, stream}) {
      Dense<double> a(20, 20);
      Dense<double> c(20, 20);
      const PlacedDense input(a, Memory::device);
      system_info();
      cudaLaunchHostFunc(
          stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); },
          nullptr);
      cudaMemcpyAsync(input.view.data, ones.data(), ones.size() * sizeof(double), cudaMemcpyDefault,
                      stream);
      gemm(1, input.view, input.view, 0, c.view(), {.stream = named});
      EXPECT_TRUE(is_near(c, Dense<double>(20, 20, 20.0), 0));
    }
  });
}

TEST_F(CudaProcess, DataLargerThanTheMemoryCapStillWorks) {
  in_new_process([] {
    setenv("STARPU_LIMIT_CUDA_MEM", "128", 1);
    constexpr Index n = 4500;  // 154 MiB a matrix.
    std::vector<double> a(n * n, 1.0);
    std::vector<double> c(n * n, 1.0);
    gemm(1, view(a, n, n), view(a, n, n), 1, view(c, n, n), {.placement = Placement::gpu});
    EXPECT_EQ(std::count(c.begin(), c.end(), n + 1.0), n * n);

    std::vector<double> x(n, 2.0 * n);
    for (Index i = 0; i < n; ++i) a[(i + 7) % n + i * n] += n;
    lu(view(a, n, n), {.placement = Placement::gpu})
        .solve(view(x, n, 1), {.placement = Placement::gpu});
    EXPECT_THAT(x, testing::Each(testing::DoubleNear(1, 1e-10)));
    EXPECT_THROW(gemm(1, view(a, n, n), view(a, n, n), 1, view(c, n, n),
                      {.tile = n, .placement = Placement::gpu}),
                 Error);
  });
}
#endif

}  // namespace
}  // namespace starling::tests
