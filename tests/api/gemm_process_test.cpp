// What GEMM promises whatever the workers, the scheduler, the models and the GPU's memory are.
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "tests/api/new_process.hpp"
#include "tests/io/files.hpp"
#include "tests/products.hpp"

namespace starling::tests {
namespace {

void print_digests_of_reproducible_products() {
  for (const auto& [n, k, tile] :
       {std::array<Index, 3>{24, 13000, 0}, {530, 400, 0}, {40, 500, 16}}) {
    IntegerProduct job(n, n, k);
    job.a.for_each([](double& entry) { entry /= 7; });  // So that the order of the sums shows.
    for (const GemmOptions& way :
         {GemmOptions{}, {.placement = Placement::cpu}, {.cpu_share = 0.3}}) {
      const GemmOptions options{.tile = tile,
                                .placement = way.placement,
                                .cpu_share = way.cpu_share,
                                .reproducible = true};
      job.run(options);
      job.run_on_matrices(options);
      const std::string_view bits(reinterpret_cast<const char*>(job.c.values.data()),
                                  job.c.values.size() * sizeof(double));
      std::cerr << std::hash<std::string_view>()(bits) << '\n';
    }
  }
}

TEST(GemmProcess, ReproducibleBitsDependOnNeitherSchedulerNorWorkersNorModels) {
  const auto digests = [](const char* scheduler, const char* workers, bool has_learnt) {
    return output_of_new_process([&] {
      const Scratch store;
      setenv("STARLING_HOME", (store / "models").c_str(), 1);
      setenv("STARPU_SCHED", scheduler, 1);
      setenv("STARPU_NCPU", workers, 1);
      if (has_learnt) {
        const Runtime earlier;
        for (const Index n : {30, 100, 300, 600}) IntegerProduct(n, n, n).run({});
      }
      const Runtime runtime;
      print_digests_of_reproducible_products();
    });
  };
  const std::array all{digests("dmdas", "1", false), digests("eager", "2", false),
                       digests("dmda", "2", true), digests("lws", "5", true)};
  EXPECT_THAT(all[0], testing::MatchesRegex("([0-9]+\n){9}"));
  EXPECT_THAT(all, testing::Each(all[0]));
}

// What a busy machine teaches the models could send a call to the calling thread, so each shape
// starts from the priors.
TEST(GemmProcess, LongTallAndWideProductsUseEveryCore) {
  in_new_process([] {
    for (const auto& [m, n, k] :
         {std::array<Index, 3>{48, 48, 60'000}, {60'000, 48, 48}, {48, 60'000, 48}}) {
      const Scratch store;
      setenv("STARLING_HOME", (store / "models").c_str(), 1);
      const Runtime runtime({.cpu_workers = 4, .gpus = 0});
      IntegerProduct job(m, n, k);
      job.run({});  // The team may share it as one task: see the tests of the plans.
      EXPECT_TRUE(job.is_right());
      EXPECT_GE(job.run_on_matrices({}).cpu().tasks, system_info().cpu_workers) << m << " x " << n;
      EXPECT_TRUE(job.is_right());
    }
  });
}

Index peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return Index{usage.ru_maxrss} << 10;
}

// Each call has a mebibyte of partial sums, or of copies.
TEST(GemmProcess, QueuedCallsDoNotPileUpTheirScratch) {
  in_new_process([] {
    const Runtime runtime({.cpu_workers = 2, .gpus = 0});
    constexpr Index n = 360;
    constexpr int calls = 300;
    Dense<double> ones(n, n, 1.0);
    // LU leaves block columns, which cut k alone; unit columns are their own factors.
    Dense<double> units(n, 8);
    for (Index j = 0; j < 8; ++j) units(j, j) = 1;
    Matrix<double> a(units.view());
    static_cast<void>(lu(a, {.tile = 4}));
    const Matrix<double> b(ones.view().block(0, 0, 8, n), {.tile = n});
    for (const bool reproducible : {false, true}) {
      Matrix<double> c(ones.view(), {.tile = n});
      [[maybe_unused]] const Index before = peak_resident_bytes();
      for (int call = 0; call < calls; ++call) gemm(1, a, b, 1, c, {.reproducible = reproducible});
      EXPECT_EQ(c.to_vector().at(0), 1 + calls);
#ifndef __SANITIZE_ADDRESS__  // Which holds freed memory back.
      EXPECT_LT(peak_resident_bytes() - before, 60 << 20);
#endif
    }
  });
}

std::atomic<bool> routine_is_running = false;

void slow_routine(char*, char*, int*, int*, int*, double*, double*, int*, double*, int*, double*,
                  double* c, int*) {
  routine_is_running = true;
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  *c = 5;
}

TEST(GemmProcess, AChildForkedDuringASerialRoutineCanCallOne) {
  in_new_process([] {
    const auto call = [] {
      double a = 1;
      double c = 0;
      gemm(1, view(&a, 1, 1), view(&a, 1, 1), 0, view(&c, 1, 1),
           {.cpu_share = 1, .cpu_gemm = slow_routine});
      return c;
    };
    const std::jthread other(call);
    while (!routine_is_running) std::this_thread::yield();
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(call() == 5 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  });
}

void failing_routine(char*, char*, int*, int*, int*, double*, double*, int*, double*, int*, double*,
                     double*, int*) {
  throw std::logic_error("the routine failed");
}

TEST(GemmProcess, AFailedMatrixRecoversWhenItIsOverwrittenInPieces) {
  in_new_process([] {
    Dense<double> ones(20, 20, 1.0);
    const Matrix<double> a(ones.view(), {.tile = 7});
    Matrix<double> c(20, 20);
    const std::array<std::function<void()>, 3> overwrites{
        [&] { gemm(0.05, a, a, 0, c); }, [&] { copy(a, c); }, [&] { add(1, a, 0, c); }};
    for (const auto& overwrite : overwrites) {
      EXPECT_THROW(gemm(1, a, a, 0, c, {.cpu_share = 1, .cpu_gemm = failing_routine}).wait(),
                   std::logic_error);
      overwrite();
      EXPECT_THAT(c.to_vector(), testing::Each(testing::DoubleNear(1, 1e-14)));
    }
  });
}

TEST(GemmProcess, AGpuThatTheRuntimeLeavesOutCannotBeNamed) {
  in_new_process([] {
    setenv("STARPU_NCUDA", "0", 1);
    expect_refusal("options.gpus names GPU 0, which is not in use: ",
                   [] { IntegerProduct(2, 2, 2).run({.gpus = 1}); });
  });
}

#if STARLING_CUDA
TEST_F(CudaProcess, ACpuShareNeedsACpuWorker) {
  in_new_process([] {
    setenv("STARPU_NCPU", "0", 1);
    IntegerProduct job(30, 20, 10);
    expect_refusal("options.cpu_share asks for the CPU, and the runtime has no CPU worker",
                   [&] { job.run({.cpu_share = 0.1}); });
    job.run({.cpu_share = 0, .reproducible = true});
    EXPECT_TRUE(job.is_right());
  });
}

TEST_F(CudaProcess, AProductOnDeviceMemoryLeavesTheCallersContextCurrent) {
  in_new_process([] {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    const auto create =
        reinterpret_cast<int (*)(void**, unsigned, int)>(dlsym(driver, "cuCtxCreate_v2"));
    const auto current = reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"));
    const auto destroy = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxDestroy_v2"));
    IntegerProduct job(70, 50, 30);
    {
      const PlacedDense a(job.a, Memory::device);
      const PlacedDense b(job.b, Memory::device);
      const PlacedDense c(job.c, Memory::device);
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      void* own = nullptr;
      ASSERT_EQ(create(&own, 0, 0), 0);
      EXPECT_EQ(gemm(job.alpha, a.view, b.view, job.beta, c.view).mode(), Mode::native);
      void* after = nullptr;
      current(&after);
      EXPECT_EQ(after, own);
      destroy(own);
    }
    EXPECT_TRUE(job.is_right());
  });
}

TEST_F(CudaProcess, ProductLargerThanGpuMemoryCrossesTheBusAFewTimes) {
  in_new_process([] {
    setenv("STARPU_LIMIT_CUDA_MEM", "128", 1);
    constexpr Index n = 4000;
    constexpr Index matrix_bytes = n * n * Index{sizeof(double)};  // 122 MiB.
    IntegerProduct job(n, n, n);
    const GemmOptions options{.placement = Placement::gpu};
    for (const bool on_matrices : {false, true}) {
      SCOPED_TRACE(on_matrices ? "Matrix" : "views");
      const Report report = on_matrices ? job.run_on_matrices(options) : job.run(options);
      EXPECT_TRUE(job.is_right());
      // A quarter of C fits, so 5 would do: C once, A and B twice. With no reuse it would be 17.
      EXPECT_LE(report.bytes_to_gpu(), 9 * matrix_bytes);
      EXPECT_GE(report.bytes_to_gpu(), 2 * matrix_bytes);
    }
  });
}
#endif

}  // namespace
}  // namespace starling::tests
