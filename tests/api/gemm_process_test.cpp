// What GEMM promises whatever the workers, the scheduler, the models and the GPU's memory are.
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
      EXPECT_GE(job.run({}).cpu().tasks, system_info().cpu_workers) << m << " x " << n;
      EXPECT_TRUE(job.is_right());
      EXPECT_GE(job.run_on_matrices({}).cpu().tasks, system_info().cpu_workers) << m << " x " << n;
      EXPECT_TRUE(job.is_right());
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
