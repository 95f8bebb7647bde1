// The caller captures CUDA graphs, in the mode that forbids most to other threads.
#include <thread>

#include "tests/api/fill_late.hpp"
#include "tests/gpu/jobs.hpp"

namespace starling::tests {
namespace {

using Capture = CudaProcess;

/// Runs `body` while a stream with these flags is being captured, and then the graph.
void while_capturing(unsigned flags, const std::function<void(cudaStream_t)>& body) {
  const auto word = take_gpu_memory(1);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, flags), cudaSuccess);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  cudaMemsetAsync(word.get(), 42, 1, stream);
  body(stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiateWithFlags(&runnable, graph, 0), cudaSuccess);
  cudaGraphLaunch(runnable, stream);
  char written = 0;
  cudaMemcpyAsync(&written, word.get(), 1, cudaMemcpyDefault, stream);
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(written, 42);
}

TEST_F(Capture, SurvivesCallsOnEveryKindOfMemoryAndTheRuntimesStart) {
  for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
    in_new_process([&] {
      const auto beside_a_capture = [&](auto calls) {
        while_capturing(flags, [&](cudaStream_t) { std::thread(calls).join(); });
      };
      for (const Memory memory :
           {Memory::pageable, Memory::pinned, Memory::managed, Memory::device}) {
        SCOPED_TRACE(to_string(kind_of(memory)));
        run_each_job(1000, memory, Placement::gpu, beside_a_capture);
      }
      if (!obstacle(Mode::hybrid).empty()) return;
      solve_by_lu(1000, Memory::device, {.mode = Mode::hybrid}, beside_a_capture);
    });
  }
}

TEST_F(Capture, SurvivesObjectsThatComeAndGoOnItsOwnThread) {
  in_new_process([] {
    while_capturing(cudaStreamDefault, [](cudaStream_t) {
      constexpr Index n = 1000;
      {
        const PinnedVector<double> ones(n * n, 1.0);
        const Matrix<double> a(view(ones, n, n));
        Matrix<double> c(n, n);
        gemm(1, a, a, 0, c, {.placement = Placement::gpu});
        expect_all_near(c.to_vector(), n);
      }
      release_gpu_memory();
    });
  });
}

TEST_F(Capture, ACallStillWaitsForKernelsOnOtherStreams) {
  in_new_process([] {
    multiply_ones(40, Memory::device);
    cudaStream_t producer = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&producer, cudaStreamNonBlocking), cudaSuccess);
    Dense<double> a(40, 40);
    Dense<double> c(40, 40);
    const PlacedDense input(a, Memory::device);
    while_capturing(cudaStreamNonBlocking, [&](cudaStream_t) {
      ASSERT_EQ(fill_late(input.span(), 1, producer), cudaSuccess);
      gemm(1, input.view, input.view, 0, c.view());
    });
    expect_all_near(c.values, 40);
  });
}

TEST_F(Capture, ACallOnTheCapturedStreamIsRefused) {
  in_new_process([] {
    while_capturing(cudaStreamDefault, [](cudaStream_t captured) {
      expect_refusal("is being captured",
                     [&] { multiply_ones(10, Memory::pageable, {.stream = captured}); });
    });
  });
}

}  // namespace
}  // namespace starling::tests
