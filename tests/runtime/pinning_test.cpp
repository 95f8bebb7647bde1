#include "runtime/memory/pinning.hpp"

#include <sys/mman.h>

#include <atomic>

#include "planning/route.hpp"
#include "tests/products.hpp"

namespace starling::tests {
namespace {

using runtime::Pinning;

MemoryKind kind_at(const void* address) { return runtime::locate(address).kind; }

class PinningPages : public testing::Test {
 protected:
  static constexpr Index quarter = Index{1} << 20;

  void SetUp() override {
    if (const std::string why = obstacle(Placement::gpu); !why.empty()) GTEST_SKIP() << why;
  }

  [[nodiscard]] runtime::Bytes quarters(Index first, Index count) const {
    return {pages_.get() + first * quarter, count * quarter, 1, count * quarter};
  }

  std::shared_ptr<std::byte> pages_ = runtime::allocate_zeros(4 * quarter);
};

TEST_F(PinningPages, HoldsFromTheFirstByteToTheLastUntilItGoes) {
  const runtime::Bytes strided{pages_.get() + 8, 80, 3, quarter};
  const std::byte* last = strided.data + strided.span() - 1;
  {
    const Pinning pinning(strided);
    ASSERT_TRUE(pinning.holds());
    EXPECT_EQ(kind_at(strided.data), MemoryKind::pinned);
    EXPECT_EQ(kind_at(last), MemoryKind::pinned);
  }
  EXPECT_EQ(kind_at(strided.data), MemoryKind::pageable);
  EXPECT_EQ(kind_at(last), MemoryKind::pageable);
}

TEST_F(PinningPages, IsRefusedForReadOnlyMemory) {
  ASSERT_EQ(mprotect(pages_.get(), 4 * quarter, PROT_READ), 0);
  EXPECT_FALSE(Pinning(quarters(0, 4)).holds());
}

TEST_F(PinningPages, LeavesWhatWasPinnedAlreadyAsItIs) {
  const runtime::Bytes theirs = quarters(1, 2);
  ASSERT_TRUE(runtime::pin(theirs.data, theirs.span()));
  EXPECT_FALSE(Pinning(theirs).holds());
  EXPECT_FALSE(Pinning(quarters(0, 2)).holds());
  EXPECT_EQ(Pinning::locate_lasting(theirs).kind, MemoryKind::pinned);
  runtime::unpin(theirs.data);
}

TEST_F(PinningPages, DoesNotCountAsLasting) {
  const runtime::Bytes theirs = quarters(2, 2);
  ASSERT_TRUE(runtime::pin(theirs.data, theirs.span()));
  {
    const Pinning pinning(quarters(0, 2));
    EXPECT_TRUE(pinning.holds());
    EXPECT_EQ(Pinning::locate_lasting(quarters(1, 1)).kind, MemoryKind::pageable);
    EXPECT_EQ(Pinning::locate_lasting(theirs).kind, MemoryKind::pinned);
  }
  runtime::unpin(theirs.data);
}

std::atomic<const void*> watched_address;
std::atomic<MemoryKind> watched_kind;

void watch_address(Index /*multiplications*/) { watched_kind = kind_at(watched_address); }

/// Products on the route that pins. Their small tiles make them long enough for the plan to
/// consider it, and a CPU routine looks at the memory while they run.
class PinningGemm : public PinningPages {
 protected:
  static constexpr Index n = 512;

  void SetUp() override {
    PinningPages::SetUp();
    if (const std::string why = obstacle(Placement::cpu); !why.empty()) GTEST_SKIP() << why;
  }

  /// Returns the kind of memory at `address` during the call.
  MemoryKind run(View<const double> a, View<const double> b, const void* address) {
    const planning::Experiment experiment(planning::Route::pinning, false);
    watched_address = address;
    watched_kind = MemoryKind::device;
    gemm(IntegerProduct::alpha, a, b, IntegerProduct::beta, job_.c.view(),
         {.tile = 32, .cpu_share = 0.002, .cpu_gemm = plain_gemm<double, watch_address>});
    EXPECT_TRUE(job_.is_right());
    return watched_kind;
  }

  /// A copy of `source` in `pages_`, from that row on.
  View<double> in_pages(const Dense<double>& source, Index row, Index ld) {
    const View<double> copy = view(reinterpret_cast<double*>(pages_.get()) + row, n, n, ld);
    for (Index at = 0; at < n * n; ++at) copy(at % n, at / n) = source(at % n, at / n);
    return copy;
  }

  IntegerProduct job_{n, n, n};
};

TEST_F(PinningGemm, PinsForTheLengthOfTheCall) {
  EXPECT_EQ(run(job_.a.view(), job_.b.view(), job_.c.values.data()), MemoryKind::pinned);
  for (const Dense<double>* each : {&job_.a, &job_.b, &job_.c}) {
    EXPECT_EQ(kind_at(each->values.data()), MemoryKind::pageable);
  }
}

TEST_F(PinningGemm, StagesWhatCannotBePinned) {
  const View<double> a = in_pages(job_.a, 0, n);
  ASSERT_EQ(mprotect(pages_.get(), 4 * quarter, PROT_READ), 0);
  EXPECT_EQ(run(a, job_.b.view(), job_.c.values.data()), MemoryKind::pinned);
}

TEST_F(PinningGemm, StagesWhatIsPartlyPinnedAndLeavesItSo) {
  const View<double> a = in_pages(job_.a, 0, n);
  const runtime::Bytes theirs = quarters(1, 1);
  ASSERT_TRUE(runtime::pin(theirs.data, theirs.span()));
  EXPECT_EQ(run(a, job_.b.view(), job_.c.values.data()), MemoryKind::pinned);
  EXPECT_EQ(kind_at(theirs.data), MemoryKind::pinned);
  runtime::unpin(theirs.data);
}

TEST_F(PinningGemm, TakesAAndBFromOneArray) {
  const View<double> a = in_pages(job_.a, 0, 2 * n);
  const View<double> b = in_pages(job_.b, n, 2 * n);
  EXPECT_EQ(run(a, b, b.data), MemoryKind::pinned);
  EXPECT_EQ(kind_at(b.data), MemoryKind::pageable);
}

}  // namespace
}  // namespace starling::tests
