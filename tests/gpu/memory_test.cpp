// The GPU's memory is shared with the caller.
#include <starling.h>

#include <thread>

#include "tests/gpu/injection.hpp"
#include "tests/gpu/jobs.hpp"
#include "tests/meshes.hpp"

namespace starling::tests {
namespace {

using GpuMemory = CudaProcess;

// For the libraries' code and workspace, which calls load as they need them.
constexpr Index reserve = 128 * mebibyte;

std::shared_ptr<void> leave_free(Index bytes) {
  release_gpu_memory();
  auto held = take_gpu_memory(free_gpu_bytes() - bytes);
  EXPECT_NE(held, nullptr);
  return held;
}

void expect_calls_to_leave_what_was_free() {
  system_info();
  const Index before = free_gpu_bytes();
  const auto then_allocate = [&](auto calls) {
    calls();
    EXPECT_NE(take_gpu_memory(before - reserve), nullptr);
  };
  run_each_job(6000, Memory::pageable, Placement::gpu, then_allocate);
  multiply_ones(6000, Memory::pinned, {.tile = 300, .placement = Placement::gpu}, then_allocate);
}

TEST_F(GpuMemory, TheCallerCanAllocateWhatWasFreeBeforeACall) {
  in_new_process(expect_calls_to_leave_what_was_free);
}

TEST_F(GpuMemory, AlsoOnADeviceWithoutMemoryPools) {
  in_new_process([] {
    injection.lacks_memory_pools = true;
    expect_calls_to_leave_what_was_free();
    run_each_job(1000, Memory::device, Placement::automatic);
  });
}

// The levels cannot be evicted, so other calls must make do with the rest of the cap.
TEST_F(GpuMemory, MultigridsLevelsHoldUpNoOtherCall) {
  in_new_process([] {
    setenv("STARPU_LIMIT_CUDA_MEM", "128", 1);
    Random random(3);
    MeshProblem<double> problem(mesh<double>(420), random);
    const PreparedMatrix a(problem.a.view(), {.placement = Placement::gpu});
    const KrylovOptions options{.preconditioner = Preconditioner::amg, .placement = Placement::gpu};
    Dense<double> x(a.rows(), 1);
    EXPECT_EQ(cg(a, problem.b.view(), x.view(), options).status, Status::success);
    EXPECT_EQ(gmres(a, problem.b.view(), x.view(), options).status, Status::success);
    EXPECT_LT(problem.error_of(x), 1e-4);
    multiply_ones(4000, Memory::pageable, {.placement = Placement::gpu});
  });
}

TEST_F(GpuMemory, OtherProcessesGetItBackUnasked) {
  in_new_process([] {
    system_info();
    const Index before = free_gpu_bytes();
    multiply_ones(6000, Memory::pageable, {.placement = Placement::gpu});
    for (int tries = 0; tries < 600 && free_gpu_bytes() < before - reserve; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    EXPECT_GE(free_gpu_bytes(), before - reserve);
  });
}

TEST_F(GpuMemory, ReleasingLeavesOnlyWhatLiveObjectsNeed) {
  in_new_process([] {
    release_gpu_memory();
    const Runtime not_started_by_that;
    const Index before = free_gpu_bytes();
    constexpr Index n = 8192;
    constexpr Index bytes = n * n * Index{sizeof(double)};
    const std::vector<double> ones(n * n, 1.0);
    std::optional<Matrix<double>> kept(std::in_place, view(ones, n, n),
                                       Options{.placement = Placement::gpu});
    multiply_ones(6000, Memory::pageable, {.placement = Placement::gpu}, [&](auto calls) {
      calls();
      release_gpu_memory();
      EXPECT_THAT(before - free_gpu_bytes(),
                  testing::AllOf(testing::Ge(bytes), testing::Le(bytes + reserve)));
    });
    EXPECT_EQ(norm(Norm::one, *kept), n);
    kept.reset();
    EXPECT_EQ(starling_release_gpu_memory(), STARLING_SUCCESS);
    EXPECT_GE(free_gpu_bytes(), before - reserve);
  });
}

TEST_F(GpuMemory, ALargeWorkspaceGoesBackToo) {
  in_new_process([] {
    system_info();
    const Index before = free_gpu_bytes();
    constexpr Index rows = 4096;
    constexpr Index columns = 8192;  // Their exchanges pass through the workspace.
    std::vector<double> a(rows * rows);
    for (Index i = 0; i < rows; ++i) a[(i + 1) % rows + i * rows] = 2;
    std::vector<double> x(rows * columns, 2.0);
    lu(view(a, rows, rows))
        .solve(view(x, rows, columns), {.tile = columns, .placement = Placement::gpu});
    expect_all_near(x, 1);
    EXPECT_NE(take_gpu_memory(before - reserve), nullptr);
  });
}

TEST_F(GpuMemory, HostArraysGoToTheCoresWhileTheGpuIsFull) {
  for (const bool is_full_at_the_start : {false, true}) {
    in_new_process([&] {
      unsetenv("STARPU_NCPU");
      if (!is_full_at_the_start) multiply_ones(3000, Memory::pageable);
      auto held = leave_free(99 * mebibyte);
      expect_mode(run_each_job(3000, Memory::pageable, Placement::automatic), Mode::cpu);
      held.reset();
      EXPECT_GT(multiply_ones(6000, Memory::pageable).cuda().tasks, 0);
    });
  }
}

TEST_F(GpuMemory, DeviceArraysRunWithLittleFreeAtTheStart) {
  in_new_process([] {
    const auto held = leave_free(700 * mebibyte);
    expect_mode(run_each_job(2000, Memory::device, Placement::automatic), Mode::native);
  });
}

TEST_F(GpuMemory, TheRoomForTilesFollowsWhatIsFree) {
  in_new_process([] {
    constexpr Index n = 8192;
    constexpr Index once = 3 * n * n * Index{sizeof(double)};
    const auto traffic = [] {
      return multiply_ones(n, Memory::pageable, {.placement = Placement::gpu}).bytes_to_gpu();
    };
    auto held = leave_free(1000 * mebibyte);
    EXPECT_GT(traffic(), once);
    held.reset();
    EXPECT_EQ(traffic(), once);
    held = leave_free(1000 * mebibyte);
    EXPECT_GT(traffic(), once);
  });
}

}  // namespace
}  // namespace starling::tests
