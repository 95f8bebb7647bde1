// Hardware that the test machine lacks; see injection.hpp.
#include "tests/gpu/injection.hpp"
#include "tests/gpu/jobs.hpp"

namespace starling::tests {
namespace {

using Devices = CudaProcess;

TEST(ManyGpus, ThoseThatStarpuCannotIndexAreRefused) {
  in_new_process([] {
    injection.device_count = 10;
    for (const char* variable : {"STARPU_NCPU", "STARPU_NCUDA"}) unsetenv(variable);
    setenv("STARPU_WORKERS_CUDAID", "9 0", 1);
    expect_refusal("numbered below 8", [] { system_info(); });
    unsetenv("STARPU_WORKERS_CUDAID");
    ASSERT_EQ(system_info().gpus.size(), 10U);
    for (const int device : {8, 9}) {
      EXPECT_EQ(system_info().gpus[device].workers, 0);
      EXPECT_THAT(system_info().gpus[device].unused_why, testing::HasSubstr("numbered below 8"));
    }
    multiply_ones(300, Memory::pageable, {.tile = 100});
  });
}

TEST_F(Devices, OneThatIsNearlyFullIsLeftOutIfAnotherHasRoom) {
  in_new_process([] {
    injection.device_count = 2;
    injection.nearly_full_device = 1;
    unsetenv("STARPU_NCUDA");
    EXPECT_GT(system_info().gpus.at(0).workers, 0);
    EXPECT_EQ(system_info().gpus.at(1).workers, 0);
    EXPECT_THAT(system_info().gpus.at(1).unused_why, testing::HasSubstr("nearly full"));
    multiply_ones(300, Memory::pageable, {.placement = Placement::gpu});
  });
}

// There, the host faults if it touches managed memory while any kernel runs.
TEST_F(Devices, WithoutConcurrentAccessTheCoresWorkOnCopiesOfManagedMemory) {
  in_new_process([] {
    injection.lacks_concurrent_managed_access = true;
    unsetenv("STARPU_NCPU");
    for (const Report& report : run_each_job(500, Memory::managed, Placement::cpu)) {
      EXPECT_EQ(report.memory(), MemoryKind::device);
      EXPECT_GT(report.bytes_from_gpu(), 500 * 500 * Index{sizeof(double)} / 2);
    }
    run_each_job(500, Memory::managed, Placement::automatic);
  });
}

}  // namespace
}  // namespace starling::tests
