// The caller's own use of CUDA has failed, or keeps the driver busy.
#include <thread>

#include "tests/api/fill_late.hpp"
#include "tests/gpu/injection.hpp"
#include "tests/gpu/jobs.hpp"

namespace starling::tests {
namespace {

using CallersCuda = CudaProcess;

/// The kernel faults 100 ms from now.
void launch_faulty_kernel() {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(fill_late({static_cast<double*>(nullptr), 1}, 1, stream), cudaSuccess);
}

TEST_F(CallersCuda, AnErrorThatWasHandledIsNoneOfOurs) {
  in_new_process([] {
    const auto after_a_refusal = [](auto calls) {
      EXPECT_EQ(take_gpu_memory(Index{1} << 50), nullptr);
      calls();
    };
    for (const Memory memory : {Memory::pageable, Memory::device}) {
      run_each_job(500, memory, Placement::gpu, after_a_refusal);
    }
  });
}

TEST_F(CallersCuda, AfterAFaultHostArraysGoToTheCores) {
  for (const bool starts_first : {false, true}) {
    in_new_process([&] {
      unsetenv("STARPU_NCPU");
      std::optional<Runtime> runtime;
      if (starts_first) {
        runtime.emplace();
        solve_by_lu(1000, Memory::device, {.mode = Mode::hybrid});
      }
      launch_faulty_kernel();
      ASSERT_NE(cudaDeviceSynchronize(), cudaSuccess);
      expect_mode(run_each_job(2000, Memory::pageable, Placement::automatic), Mode::cpu);
      EXPECT_THROW(multiply_ones(100, Memory::pageable, {.placement = Placement::gpu}), Error);
    });
  }
}

TEST_F(CallersCuda, AMatrixThatAFaultHasTakenSaysSo) {
  in_new_process([] {
    const std::vector<double> ones(1'000'000, 1.0);
    const Matrix<double> a(view(ones, 1000, 1000), {.placement = Placement::gpu});
    launch_faulty_kernel();
    ASSERT_NE(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_THROW(static_cast<void>(a.to_vector()), Error);
  });
}

TEST_F(CallersCuda, AFaultDuringACallIsThrown) {
  for (const int job : {0, 1, 2}) {
    in_new_process([&] {
      multiply_ones(100, Memory::pageable, {.placement = Placement::gpu});
      constexpr Index n = 4000;
      PinnedVector<double> pinned(n * n);
      std::vector<double> a(n * n);
      std::vector<double> c(n * n);
      cudaStream_t idle = nullptr;  // Or a call on pinned memory would wait for the kernel.
      ASSERT_EQ(cudaStreamCreateWithFlags(&idle, cudaStreamNonBlocking), cudaSuccess);
      const auto call = [&] {
        const View<double> input = view(job == 0 ? a.data() : pinned.data(), n, n);
        if (job < 2) {
          gemm(1, input, input, 0, view(c, n, n), {.placement = Placement::gpu, .stream = idle});
        } else {
          static_cast<void>(lu(input, {.placement = Placement::gpu, .stream = idle}));
        }
      };
      call();
      launch_faulty_kernel();
      const auto call_until_it_throws = [&] {
        for (int tries = 0; tries < 1000; ++tries) call();
      };
      EXPECT_THROW(call_until_it_throws(), Error);
    });
  }
}

TEST_F(CallersCuda, ABusyDriverIsCalledSeldom) {
  in_new_process([] {
    const GemmOptions on_gpu{.placement = Placement::gpu};
    multiply_ones(6000, Memory::pageable, on_gpu);
    injection.microseconds_of_delay = 20'000;
    injection.events_made = 0;
    for (const Memory memory : {Memory::pageable, Memory::pinned}) {
      EXPECT_EQ(multiply_ones(6000, memory, on_gpu).cuda().tasks, 1);
    }
    EXPECT_EQ(injection.events_made, 0);
  });
}

TEST_F(CallersCuda, ResultsAreRightBesideAThreadThatCopiesWithoutPause) {
  in_new_process([] {
    run_each_job(1000, Memory::pageable, Placement::gpu);
    std::vector<char> host(16 * mebibyte);
    const auto device = take_gpu_memory(16 * mebibyte);
    const auto beside_copies = [&](auto calls) {
      const std::jthread copier([&](const std::stop_token& stop) {
        while (!stop.stop_requested())
          cudaMemcpy(device.get(), host.data(), host.size(), cudaMemcpyDefault);
      });
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      calls();
    };
    for (const Memory memory : {Memory::pageable, Memory::pinned})
      run_each_job(1000, memory, Placement::gpu, beside_copies);
  });
}

}  // namespace
}  // namespace starling::tests
