// GEMM from each kind of memory, and beside the caller's own GPU work.
#include "tests/api/placed.hpp"
#include "tests/products.hpp"

#if STARLING_CUDA
#include "tests/api/fill_late.hpp"
#endif

namespace starling::tests {
namespace {

class GemmOperands : public ScenarioTest {};
INSTANTIATE_TEST_SUITE_P(, GemmOperands, scenarios, scenario_name);

TEST_P(GemmOperands, MayBeTheSameArrayOrOverlap) {
  constexpr Index n = 23;
  Dense<double> all(n + 5, n + 5, random_);
  const auto block = [&](Index first) {
    Dense<double> copy(n, n);
    for (Index at = 0; at < n * n; ++at) copy(at % n, at / n) = all(first + at % n, first + at / n);
    return copy;
  };
  const PlacedDense placed(all, memory());
  for (const Index shift : {0, 5}) {
    for (const Index tile : {0, 9}) {
      Dense<double> c(n, n, not_a_number<double>, 3);
      gemm(1, placed.view.block(0, 0, n, n), placed.view.block(shift, shift, n, n), 0,
           PlacedDense(c, memory()).view, {.tile = tile, .placement = placement()});
      EXPECT_TRUE(is_near(c, product(block(0), block(shift)), 50)) << shift << ", " << tile;
    }
  }
}

TEST_P(GemmOperands, AreUntouchedWhenCHasNoRowsOrNoColumns) {
  Dense<double> a(4, 4, 1.0);
  Dense<double> c(4, 4, 7.0);
  for (const Index m : {0, 4}) {
    const PlacedDense input(a, memory());
    gemm(1, input.view.block(0, 0, m, 4), input.view.block(0, 0, 4, 4 - m), 0,
         PlacedDense(c, memory()).view.block(0, 0, m, 4 - m), {.placement = placement()});
  }
  EXPECT_TRUE(is_near(c, Dense<double>(4, 4, 7.0), 0));
}

#if STARLING_CUDA
class GemmMemory : public testing::Test {
  void SetUp() override {
    for (const Placement placement : {Placement::gpu, Placement::cpu}) {
      if (const std::string why = obstacle(placement); !why.empty()) GTEST_SKIP() << why;
    }
  }
};

TEST_F(GemmMemory, KindsMayBeMixedInAnyWay) {
  const std::array<GemmOptions, 6> ways{
      {{},
       {.tile = 16},
       {.placement = Placement::gpu},
       {.tile = 16, .placement = Placement::cpu},
       {.tile = 16, .cpu_share = 0.3},
       {.tile = 16, .placement = Placement::gpu, .reproducible = true}}};
  IntegerProduct job(29, 37, 21);
  for (int mix = 0; mix < 4 * 4 * 4; ++mix) {
    const PlacedDense a(job.a, static_cast<Memory>(mix / 16));
    const PlacedDense b(job.b, static_cast<Memory>(mix / 4 % 4));
    for (const GemmOptions& options : ways) {
      gemm(IntegerProduct::alpha, a.view, b.view, IntegerProduct::beta,
           PlacedDense(job.c, static_cast<Memory>(mix % 4)).view, options);
      ASSERT_TRUE(job.is_right()) << "mix " << mix << ", way " << &options - ways.data();
    }
  }
}

TEST_F(GemmMemory, SmallHostArraysCrossOnceEach) {
  for (const Index n : {1, 33, 130, 400}) {
    IntegerProduct job(n, n + 3, n + 1);
    const Report report = job.run({.placement = Placement::gpu});
    EXPECT_TRUE(job.is_right()) << n;
    EXPECT_EQ(report.cuda().tasks, n < 400 ? 1 : 3);
    EXPECT_EQ(report.bytes_to_gpu(), 8 * (n * (n + 1) + (n + 1) * (n + 3)));  // And not C.
    EXPECT_EQ(report.bytes_from_gpu(), 8 * n * (n + 3));
  }
}

// The cores add each product to C as it comes back, whole or in pieces.
TEST_F(GemmMemory, AMiddlingCNeverGoesUp) {
  for (const auto& [m, n] : {std::pair(20000, 31), {700, 900}}) {
    IntegerProduct job(m, n, 3);
    for (const Memory memory : {Memory::pageable, Memory::pinned}) {
      const Report report =
          gemm(IntegerProduct::alpha, job.a.view(), job.b.view(), IntegerProduct::beta,
               PlacedDense(job.c, memory).view, {.placement = Placement::gpu});
      EXPECT_TRUE(job.is_right()) << m << " x " << n;
      if (memory == Memory::pinned && system_info().cpu_workers < 8) continue;
      EXPECT_EQ(report.bytes_to_gpu(), 8 * 3 * (m + n));
    }
  }
}

TEST_F(GemmMemory, AShortCallInDeviceMemoryIsCheckedAndReported) {
  IntegerProduct job(40, 50, 60);
  const PlacedDense a(job.a, Memory::device);
  const PlacedDense b(job.b, Memory::device);
  const Report report = gemm(IntegerProduct::alpha, a.view, b.view, IntegerProduct::beta,
                             PlacedDense(job.c, Memory::device).view);
  EXPECT_TRUE(job.is_right());
  EXPECT_EQ(report.cuda().flops, 2.0 * 40 * 50 * 60);
  EXPECT_EQ(report.memory(), MemoryKind::device);
  EXPECT_GT(report.seconds(), 0);
  expect_refusal("beyond its GPU allocation", [&] {
    return gemm(1, a.view, view(b.view.data, 60, 2, Index{1} << 30), 0,
                PlacedDense(job.c, Memory::device).view.block(0, 0, 40, 2));
  });
}

TEST_F(GemmMemory, MayBeRegisteredByTheCallerWhollyOrInPart) {
  IntegerProduct job(300, 260, 280);
  // In thirds of each array.
  for (const auto& [first, length] : {std::pair(0, 3), {0, 1}, {1, 1}, {2, 1}}) {
    std::vector<void*> registered;
    for (Dense<double>* each : {&job.a, &job.b, &job.c}) {
      const std::size_t size = each->values.size();
      registered.push_back(&each->values[size * first / 3]);
      ASSERT_EQ(cudaHostRegister(registered.back(), size * length / 3 * sizeof(double),
                                 cudaHostRegisterDefault),
                cudaSuccess);
    }
    for (const Index tile : {0, 64}) {
      job.run({.tile = tile, .placement = Placement::gpu});
      EXPECT_TRUE(job.is_right()) << first << " + " << length << ", tile " << tile;
    }
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    for (void* start : registered) EXPECT_EQ(cudaHostUnregister(start), cudaSuccess);
  }
}

/// A·B + C, all of ones but for one operand, which a kernel on `stream` has yet to fill with twos.
void expect_wait_for_kernel(int late, Memory memory, cudaStream_t stream,
                            const GemmOptions& options) {
  constexpr Index n = 20;
  std::vector<Dense<double>> operands(3, Dense<double>(n, n, 1.0));
  {
    const PlacedDense written(operands[late], memory);
    std::array views{operands[0].view(), operands[1].view(), operands[2].view()};
    views.at(late) = written.view;
    // A first call loads kernels and allocates, which may wait for the device by accident.
    Dense<double> spare(n, n);
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    gemm(1, views[0], views[1], 1, spare.view(), options);

    ASSERT_EQ(fill_late(written.span(), 2, stream), cudaSuccess);
    gemm(1, views[0], views[1], 1, views[2], options);
    EXPECT_EQ(cudaStreamQuery(stream), cudaSuccess);
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }
  EXPECT_TRUE(is_near(operands[2], Dense<double>(n, n, late == 2 ? n + 2.0 : 2 * n + 1.0), 0));
}

TEST_F(GemmMemory, CallWaitsForAKernelThatIsStillWritingAnOperand) {
  cudaStream_t own = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), cudaSuccess);
  int trial = 0;
  for (const Memory memory : {Memory::device, Memory::pinned, Memory::managed}) {
    for (const Placement placement : {Placement::automatic, Placement::gpu}) {
      SCOPED_TRACE(++trial);
      expect_wait_for_kernel(trial % 3, memory, nullptr, {.placement = placement});
      expect_wait_for_kernel((trial + 1) % 3, memory, own, {.placement = placement});
      expect_wait_for_kernel((trial + 2) % 3, memory, own, {.placement = placement, .stream = own});
    }
  }
  EXPECT_EQ(cudaStreamDestroy(own), cudaSuccess);
}
#endif

}  // namespace
}  // namespace starling::tests
