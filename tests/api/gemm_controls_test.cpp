// The manual controls of `GemmOptions`, and products of shapes that strain the tiling.
#include <cblas.h>
#include <sched.h>

#include <atomic>
#include <thread>

#include "tests/api/placed.hpp"
#include "tests/products.hpp"

namespace starling::tests {
namespace {

using namespace std::chrono_literals;

std::atomic<Index> multiplications_seen;
std::atomic<int> calls_inside;
std::atomic<bool> calls_met;

void count_multiplications(Index count) { multiplications_seen += count; }

template <int milliseconds>
void wait_for_company(Index /*multiplications*/) {
  if (++calls_inside > 1) calls_met = true;
  for (int waited = 0; waited < milliseconds && !calls_met; ++waited)
    std::this_thread::sleep_for(1ms);
  --calls_inside;
}

/// For sizes at which plain loops are too slow. Declared as older Fortran wrappers are.
int counted_dgemm(char* op_a, char* op_b, int* m, int* n, int* k, double* alpha, double* a,
                  int* lda, double* b, int* ldb, double* beta, double* c, int* ldc,
                  std::size_t length_a, std::size_t length_b) {
  EXPECT_TRUE(*op_a == 'N' && *op_b == 'N' && length_a == 1 && length_b == 1);
  count_multiplications(Index{*m} * *n * *k);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, *m, *n, *k, *alpha, a, *lda, b, *ldb,
              *beta, c, *ldc);
  return 0;
}

/// The part of a right product that `counted_dgemm` was given.
double share_taken(IntegerProduct& job, GemmOptions options, bool on_matrices = false) {
  multiplications_seen = 0;
  options.cpu_gemm = counted_dgemm;
  const Report report = on_matrices ? job.run_on_matrices(options) : job.run(options);
  EXPECT_TRUE(job.is_right());
  const double taken = 2 * static_cast<double>(multiplications_seen);
  const bool has_gpu = options.placement != Placement::cpu && system_info().cuda_workers > 0;
  EXPECT_EQ(report.cuda().flops, has_gpu ? job.flops() - taken : 0);
  EXPECT_EQ(report.cpu().flops, has_gpu ? taken : job.flops());
  return taken / job.flops();
}

class GemmRoutine : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string why = obstacle(Placement::cpu); !why.empty()) GTEST_SKIP() << why;
    multiplications_seen = 0;
    calls_met = false;
  }

  Random random_{31};
};

TEST_F(GemmRoutine, GetsATenthOfTheFlopsWhenAskedTo) {
  IntegerProduct job(1024, 1024, 1024);
  for (const Placement placement : {Placement::automatic, Placement::cpu}) {
    for (const Index tile : {0, 300}) {
      EXPECT_NEAR(share_taken(job, {.tile = tile, .placement = placement, .cpu_share = 0.1}), 0.1,
                  0.02)
          << tile;
    }
  }
  EXPECT_NEAR(share_taken(job, {.cpu_share = 0.1}, true), 0.1, 0.02);
}

TEST_F(GemmRoutine, GetsItsShareOfAnyShapeFromNothingToAll) {
  for (IntegerProduct job : {IntegerProduct(200, 3, 50), IntegerProduct(3, 200, 50)}) {
    for (const double share : {0.0, 0.25, 1.0}) {
      SCOPED_TRACE(share);
      EXPECT_EQ(share_taken(job, {.cpu_share = share}), share);
      EXPECT_EQ(share_taken(job, {.tile = 32, .cpu_share = share}), share);
      EXPECT_EQ(share_taken(job, {.cpu_share = share, .reproducible = true}, true), share);
    }
    EXPECT_EQ(share_taken(job, {.placement = Placement::cpu}), 1);
  }
}

TEST_F(GemmRoutine, MatchesPlainLoopsOnViewsAndMatrices) {
  for_each_scalar([&]<class T>(T zero) {
    for (int trial = 0; trial < 36; ++trial) {
      SCOPED_TRACE(trial);
      const Index m = between(random_, 2, 24);
      const Index n = between(random_, 2, 24);
      const Index k = between(random_, 1, 24);
      const auto op_a = static_cast<Operation>(trial % 3);
      const auto op_b = static_cast<Operation>(trial / 3 % 3);
      auto a = op_a == Operation::none ? Dense<T>(m, k, random_) : Dense<T>(k, m, random_);
      auto b = op_b == Operation::none ? Dense<T>(k, n, random_) : Dense<T>(n, k, random_);
      const T alpha = random_scalar<T>(random_);
      const T beta = trial % 4 == 0 ? zero : random_scalar<T>(random_);
      auto c = beta == zero ? Dense<T>(m, n, not_a_number<T>, 1) : Dense<T>(m, n, random_);
      const Dense<T> expected = product(alpha, a, b, beta, c, op_a, op_b);

      const auto toss = [&] { return random_() % 2 == 0; };
      const auto some_tile = [&] { return toss() ? 0 : between(random_, 4, 12); };
      const Matrix<T> own_a(a.view(), {.tile = some_tile()});
      const Matrix<T> own_b(b.view(), {.tile = some_tile()});
      const auto left = toss() ? Operand<T>(own_a, op_a) : Operand<T>(a.view(), op_a);
      const auto right = toss() ? Operand<T>(own_b, op_b) : Operand<T>(b.view(), op_b);
      const GemmOptions options{.tile = some_tile(),
                                .cpu_share = toss() ? 1 : 0.5,
                                .cpu_gemm = plain_gemm<T, count_multiplications>,
                                .cpu_gemm_is_thread_safe = toss(),
                                .reproducible = toss()};
      multiplications_seen = 0;
      if (toss()) {
        Matrix<T> own_c(c.view(), {.tile = some_tile()});
        gemm(alpha, left, right, beta, own_c, options);
        own_c.copy_to(c.view());
      } else {
        gemm(alpha, left, right, beta, c.view(), options);
      }
      EXPECT_TRUE(is_near(c, expected, 100));
      EXPECT_GE(multiplications_seen, options.cpu_share == 1 ? m * n * k : m * n * k / 2);
    }
  });
}

TEST_F(GemmRoutine, IsNeverCalledTwiceAtOnceEvenFromSeveralThreads) {
  const auto multiply = []<class T>(T one, Index tile) {
    Dense<T> a(12, 12, one);
    Dense<T> c(12, 12);
    for (int call = 0; call < 5; ++call) {
      gemm(one, a.view(), a.view(), one, c.view(),
           {.tile = tile, .cpu_share = 1, .cpu_gemm = plain_gemm<T, wait_for_company<2>>});
    }
    EXPECT_TRUE(is_near(c, Dense<T>(12, 12, T{60}), 0));
  };
  {
    // Without a tile, so small a product runs on the calling thread.
    std::vector<std::jthread> threads;
    for (const Index tile : {0, 6}) {
      threads.emplace_back(multiply, 1.0, tile);
      threads.emplace_back(multiply, 1.0F, tile);
    }
  }
  EXPECT_FALSE(calls_met);
}

TEST_F(GemmRoutine, RunsOnSeveralWorkersOnceDeclaredThreadSafe) {
  if (system_info().cpu_workers < 2) GTEST_SKIP() << "one CPU worker";
  if (system_info().memory_nodes > 1 + std::ssize(system_info().gpus)) {
    GTEST_SKIP() << "a scheduler may keep such short tasks on the one worker that has their tiles";
  }
  IntegerProduct job(64, 64, 8);
  job.run({.tile = 8,
           .cpu_share = 1,
           .cpu_gemm = plain_gemm<double, wait_for_company<200>>,
           .cpu_gemm_is_thread_safe = true});
  EXPECT_TRUE(job.is_right());
  EXPECT_TRUE(calls_met);
}

int cpus_of_this_thread() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

std::atomic<int> cpus_seen;
void count_cpus(Index /*multiplications*/) { cpus_seen = cpus_of_this_thread(); }

TEST_F(GemmRoutine, MayUseAllOfTheCallersCpusWhenCalledSerially) {
  IntegerProduct(9, 9, 9).run(
      {.tile = 5, .cpu_share = 1, .cpu_gemm = plain_gemm<double, count_cpus>});
  EXPECT_EQ(cpus_seen, cpus_of_this_thread());
}

void give_up(Index /*multiplications*/) { throw std::domain_error("on purpose"); }

TEST_F(GemmRoutine, ItsExceptionReachesTheCallerAndLaterCallsWork) {
  for (const GemmOptions& way :
       {GemmOptions{.cpu_share = 1}, GemmOptions{.tile = 7, .cpu_share = 0.5},
        GemmOptions{.tile = 7, .cpu_share = 1, .reproducible = true}}) {
    GemmOptions options = way;
    options.cpu_gemm = plain_gemm<double, give_up>;
    IntegerProduct spoilt(20, 20, 20);
    EXPECT_THROW(spoilt.run(options), std::domain_error);

    const Matrix<double> a(spoilt.a.view());
    Matrix<double> c(20, 20);
    EXPECT_THROW(gemm(1, a, a, 0, c, options).wait(), std::domain_error);
    EXPECT_THROW(c.wait(), std::domain_error);
    EXPECT_THROW(c.copy_to(spoilt.c.view()), std::domain_error);

    IntegerProduct job(20, 20, 20);
    EXPECT_EQ(share_taken(job, way), way.cpu_share);
  }
}

TEST(GemmControls, MisuseIsRefusedByNameBeforeAnythingIsWritten) {
  Dense<double> a(4, 4, 1.0);
  Dense<double> c(4, 4, 7.0);
  for (const double alpha : {1.0, 0.0}) {
    const auto refuses = [&](const std::string& words, const GemmOptions& options) {
      expect_refusal(words, [&] { gemm(alpha, a.view(), a.view(), 0, c.view(), options); });
    };
    refuses("options.cpu_share is 1.5, and must be at most 1", {.cpu_share = 1.5});
    refuses("options.cpu_share is nan", {.cpu_share = not_a_number<double>});
    refuses("options.cpu_share asks for the CPU, which options.placement",
            {.placement = Placement::gpu, .cpu_share = 0.1});
    refuses("options.gpus asks for a GPU, which options.placement",
            {.placement = Placement::cpu, .gpus = 1});
    refuses("options.gpus names GPU 63, which is not in use", {.gpus = std::uint64_t{1} << 63U});
    refuses("options.cpu_gemm has the signature of sgemm, and the matrices need dgemm",
            {.cpu_gemm = plain_gemm<float, notice_nothing>});
    refuses("signature of zgemm", {.cpu_gemm = plain_gemm<std::complex<double>, notice_nothing>});
  }
  EXPECT_TRUE(is_near(c, Dense<double>(4, 4, 7.0), 0));
}

TEST(GemmControls, EachGpuInUseCanBeNamed) {
  if (const std::string why = obstacle(Placement::gpu); !why.empty()) GTEST_SKIP() << why;
  IntegerProduct job(70, 60, 50);
  for (const GpuInfo& gpu : system_info().gpus) {
    if (gpu.workers == 0) continue;
    const GemmOptions options{
        .tile = 32, .placement = Placement::gpu, .gpus = std::uint64_t{1} << gpu.device};
    EXPECT_EQ(job.run(options).cuda().flops, job.flops());
    EXPECT_TRUE(job.is_right());
    EXPECT_EQ(job.run_on_matrices(options).cuda().flops, job.flops());
    EXPECT_TRUE(job.is_right());
  }
}

class GemmTiling : public ScenarioTest {};
INSTANTIATE_TEST_SUITE_P(, GemmTiling,
                         testing::Values(Scenario{"Automatic", Placement::automatic,
                                                  Memory::pageable},
                                         Scenario{"Cuda", Placement::gpu, Memory::pageable}),
                         scenario_name);

TEST_P(GemmTiling, ReproducibleBitsDependNeitherOnTheRunNorOnHowAMatrixIsCut) {
  // The sum over k is split in the first two.
  for (const auto& [n, k, tile] :
       {std::array<Index, 3>{6, 9000, 0}, {20, 300, 16}, {70, 50, 9}, {30, 30, 0}}) {
    SCOPED_TRACE(k);
    Dense<float> a(k, n, random_);
    Dense<float> b(k, n, random_);
    const Dense<float> start(n, n, random_);
    const GemmOptions options{.tile = tile, .placement = placement(), .reproducible = true};
    Dense<float> first = start;
    gemm(0.7F, transposed(a.view()), b.view(), 0.3F, first.view(), options);
    EXPECT_TRUE(is_near(first, product(0.7F, a, b, 0.3F, start, Operation::transpose),
                        30 + static_cast<double>(k)));

    const auto on_matrices = [&](Index cut, Index cut_of_c) {
      Dense<float> result = start;
      const Matrix<float> own_a(a.view(), {.tile = cut});
      const Matrix<float> own_b(b.view(), {.tile = 2 * cut});
      Matrix<float> own_c(result.view(), {.tile = cut_of_c});
      gemm(0.7F, transposed(own_a), own_b, 0.3F, own_c, options);
      own_c.copy_to(result.view());
      return result;
    };
    const Dense<float> uncut = on_matrices(0, 0);
    EXPECT_TRUE(is_near(uncut, first, 30 + static_cast<double>(k)));

    for (const Index pieces : {2, 3, 5}) {
      Dense<float> again = start;
      gemm(0.7F, transposed(a.view()), b.view(), 0.3F, again.view(), options);
      EXPECT_TRUE(is_near(again, first, 0));
      EXPECT_TRUE(is_near(on_matrices(k / pieces + 1, n / pieces + 1), uncut, 0)) << pieces;
    }
  }
}

TEST_P(GemmTiling, SplitSumsTakeCOnceAndOnlyIfBetaIsNotZero) {
  for_each_scalar([&]<class T>(T zero) {
    for (const T beta : {zero, random_scalar<T>(random_)}) {
      for (const bool reproducible : {false, true}) {
        Dense<T> a(5, 150, random_);
        Dense<T> b(150, 4, random_);
        auto c = beta == zero ? Dense<T>(5, 4, not_a_number<T>, 1) : Dense<T>(5, 4, random_);
        const Dense<T> expected = product(T{2}, a, b, beta, c);
        gemm(T{2}, a.view(), b.view(), beta, c.view(),
             {.tile = 7, .placement = placement(), .reproducible = reproducible});
        EXPECT_TRUE(is_near(c, expected, 300));
      }
    }
  });
}

TEST_P(GemmTiling, MoreTilesThanMayHaveHandlesAreTakenInParts) {
  const GemmOptions options{.tile = 2, .placement = placement()};
  IntegerProduct broad(183, 181, 2);
  broad.run(options);
  EXPECT_TRUE(broad.is_right());

  IntegerProduct deep(2, 2, 8401);
  deep.run(options);
  EXPECT_TRUE(deep.is_right());

  Matrix<double> c(deep.c.view());
  gemm(IntegerProduct::alpha, deep.a.view(), deep.b.view(), IntegerProduct::beta, c,
       {.tile = 2, .placement = placement(), .reproducible = true});
  c.copy_to(deep.c.view());
  EXPECT_TRUE(deep.is_right());
}

}  // namespace
}  // namespace starling::tests
