// Hardware that the test machine lacks; see injection.hpp.
#include "tests/api/fill_late.hpp"
#include "tests/gpu/injection.hpp"
#include "tests/gpu/jobs.hpp"

namespace starling::tests {
namespace {

using Devices = CudaProcess;

void use_two_gpus() {
  injection.device_count = 2;
  injection.has_twin = true;
  unsetenv("STARPU_NCUDA");
}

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
    use_two_gpus();
    injection.twin_is_nearly_full = true;
    EXPECT_GT(system_info().gpus.at(0).workers, 0);
    EXPECT_EQ(system_info().gpus.at(1).workers, 0);
    EXPECT_THAT(system_info().gpus.at(1).unused_why, testing::HasSubstr("nearly full"));
    multiply_ones(300, Memory::pageable, {.placement = Placement::gpu});
  });
}

TEST_F(Devices, TwoOfThemPassTilesToEachOther) {
  in_new_process([] {
    use_two_gpus();
    static std::atomic<int> copies = 0;
    injection.before_peer_copy = [](cudaStream_t /*stream*/) { ++copies; };
    for (const Memory memory : {Memory::pageable, Memory::pinned, Memory::device}) {
      copies = 0;
      multiply_ones(1000, memory, {.tile = 300, .placement = Placement::gpu});
      solve_by_lu(1000, memory, {.tile = 128, .placement = Placement::gpu});
      EXPECT_GT(copies, 0);
      run_each_job(3000, memory, Placement::gpu);
    }
  });
}

TEST_F(Devices, AFaultDuringACopyBetweenTwoIsThrown) {
  for (const Memory memory : {Memory::pageable, Memory::device}) {
    for (const bool comes_first : {false, true}) {
      in_new_process([&] {
        use_two_gpus();
        injection.before_peer_copy = [&](cudaStream_t stream) {
          fill_late({static_cast<double*>(nullptr), 1}, 1, stream);
          if (comes_first) cudaStreamSynchronize(stream);
        };
        constexpr Index n = 1000;
        std::vector<double> host(n * n, 1.0);
        void* a = host.data();
        if (memory == Memory::device) {
          ASSERT_EQ(cudaMalloc(&a, n * n * sizeof(double)), cudaSuccess);
        }
        EXPECT_THROW(static_cast<void>(lu(view(static_cast<double*>(a), n, n),
                                          {.tile = 128, .placement = Placement::gpu})),
                     Error);
      });
    }
  }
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
