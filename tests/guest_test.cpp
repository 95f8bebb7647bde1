// Starling in someone else's process.
#include "tests/guest.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <ctime>
#include <thread>

#include "tests/api/lapack.hpp"
#include "tests/api/new_process.hpp"
#include "tests/io/files.hpp"

#if STARLING_CUDA
#include "tests/api/fill_late.hpp"
#endif

namespace starling::tests {
namespace {

bool computes() {
  Dense<double> a(50, 50, 1.0);
  Dense<double> c(50, 50);
  square(a.view(), c.view());
  Dense<double> x(50, 1, 100.0);
  for (Index i = 0; i < 50; ++i) a((i + 7) % 50, i) += 50;
  solve(a.view(), x.view());
  return is_near(c, Dense<double>(50, 50, 50.0), 0) && is_near(x, Dense<double>(50, 1, 1.0), 100);
}

pid_t fork_to_compute() {
  const pid_t child = fork();
  if (child != 0) return child;
  close(STDERR_FILENO);
  std::exit(computes() ? 0 : 1);
}

void expect_success_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

Index thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(Guest, ThreadsRaceToTheFirstCallAndKeepCalling) {
  as_guest([] {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        for (int call = 0; call < 20; ++call) EXPECT_TRUE(computes());
      });
    }
  });
}

TEST(Guest, IdleWorkersTakeNoCpuTime) {
  // A threaded OpenBLAS spins for a while after it is loaded.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  as_guest([] {
    ASSERT_TRUE(computes());
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(2));
    EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 10);
  });
  unsetenv("OPENBLAS_NUM_THREADS");
}

TEST(Guest, ParentAndChildBothWorkAfterAForkAndBothExit) {
  as_guest([] {
    ASSERT_TRUE(computes());
    const pid_t child = fork_to_compute();
    EXPECT_TRUE(computes());
    expect_success_of(child);
  });
}

TEST(Guest, TheCallersBlasKeepsItsThreadsAndOursHasNone) {
  setenv("OPENBLAS_NUM_THREADS", "16", 1);
  as_guest([] {
    setenv("STARPU_NCPU", "1", 1);
    setenv("STARPU_NCUDA", "0", 1);
    const int threads_of_blas = openblas_get_num_threads();
    const Index threads_before = thread_count();
    EXPECT_TRUE(computes());
    EXPECT_EQ(openblas_get_num_threads(), threads_of_blas);
    const bool has_driver = access("/dev/nvidiactl", F_OK) == 0;  // It has threads of its own.
    EXPECT_LE(thread_count() - threads_before, has_driver ? 4 : 1);
  });
  unsetenv("OPENBLAS_NUM_THREADS");
}

TEST(Guest, KeepsSignalHandlersAndToItsOneCore) {
  as_guest([] {
    setenv("STARPU_NCUDA", "0", 1);
    unsetenv("STARPU_NCPU");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    const auto handler = +[](int) {};
    for (const int signal : {SIGINT, SIGSEGV}) std::signal(signal, handler);
    EXPECT_TRUE(computes());
    for (const int signal : {SIGINT, SIGSEGV}) EXPECT_EQ(std::signal(signal, SIG_DFL), handler);
    cpu_set_t after;
    sched_getaffinity(0, sizeof after, &after);
    EXPECT_TRUE(CPU_EQUAL(&one, &after));
    int workers = 0;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
      workers += contents(thread.path() / "comm").starts_with("CPU ") ? 1 : 0;
    }
    EXPECT_EQ(workers, 1);
  });
}

TEST(Guest, SpringsNoFloatingPointTrap) {
  as_guest([] {
    Dense<double> a(300, 300, 1.0);
    Dense<double> c(300, 300);
    std::feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
    square(a.view(), c.view());
    solve(a.view(), c.view().block(0, 0, 300, 1));
    EXPECT_EQ(std::fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW), 0);
    EXPECT_EQ(c(7, 7), 300);
  });
}

TEST(Guest, NeedsNoHomeThatItCanWrite) {
  as_guest([] {
    for (const char* variable : {"HOME", "XDG_CACHE_HOME", "STARLING_HOME"}) {
      setenv(variable, "/dev/null/none", 1);
    }
    EXPECT_TRUE(computes());
  });
}

TEST(Guest, OneStoreServesEightProcessesOnNewHostsAndRecoversFromHalfAFile) {
  as_guest([] {
    const Scratch home;
    setenv("STARLING_HOME", (home / "").c_str(), 1);
    std::vector<pid_t> children;
    for (int i = 0; i < 8; ++i) {
      setenv("STARPU_HOSTNAME", ("node" + std::to_string(i)).c_str(), 1);
      children.push_back(fork_to_compute());
    }
    for (const pid_t child : children) expect_success_of(child);

    std::vector<std::filesystem::path> stores;
    for (const auto& file : std::filesystem::recursive_directory_iterator(home / "")) {
      if (file.path().extension() == ".json") stores.push_back(file);
    }
    ASSERT_EQ(stores.size(), 1U);
    const auto open_braces = [&] {
      const std::string text = contents(stores[0]);
      return std::ranges::count(text, '{') - std::ranges::count(text, '}');
    };
    resize_file(stores[0], file_size(stores[0]) / 2);
    ASSERT_GT(open_braces(), 0);
    expect_success_of(fork_to_compute());
    EXPECT_THAT(contents(stores[0]), testing::HasSubstr("bins"));
    EXPECT_EQ(open_braces(), 0);

    setenv("STARLING_HOME", "/dev/null/none", 1);
    EXPECT_TRUE(computes());
  });
}

#if STARLING_CUDA
using CudaGuest = CudaProcess;

/// Takes all but about `left` bytes of the GPU's memory.
std::shared_ptr<void> hog(std::size_t left) {
  std::size_t free = 0;
  std::size_t total = 0;
  void* memory = nullptr;
  EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  EXPECT_EQ(cudaMalloc(&memory, free - left), cudaSuccess);
  return {memory, cudaFree};
}

TEST_F(CudaGuest, BuffersFromBeforeTheFirstStartSurvive) {
  as_guest([] {
    std::array<char, 1000> held{};
    void* buffer = nullptr;
    ASSERT_EQ(cudaMalloc(&buffer, held.size()), cudaSuccess);
    cudaMemset(buffer, 3, held.size());
    int device = -1;
    EXPECT_TRUE(computes());
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    cudaGetDevice(&device);
    EXPECT_EQ(device, 0);
    cudaMemcpy(held.data(), buffer, held.size(), cudaMemcpyDefault);
    EXPECT_THAT(held, testing::Each(3));
  });
}

TEST_F(CudaGuest, TheCallersContextStaysCurrent) {
  as_guest([] {
    setenv("STARPU_NCPU", "0", 1);
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    const auto create =
        reinterpret_cast<int (*)(void**, unsigned, int)>(dlsym(driver, "cuCtxCreate_v2"));
    const auto current = reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"));
    void* own = nullptr;
    ASSERT_EQ(create(&own, 0, 0), 0);
    EXPECT_TRUE(computes());
    void* after = nullptr;
    current(&after);
    EXPECT_EQ(after, own);
  });
}

TEST_F(CudaGuest, ACallSeesWhatAKernelIsStillWriting) {
  as_guest([] {
    ASSERT_TRUE(computes());
    Dense<double> c(40, 40);
    double* a = nullptr;
    ASSERT_EQ(cudaMallocManaged(&a, 1600 * sizeof(double)), cudaSuccess);
    ASSERT_EQ(fill_late({a, 1600}, 1, nullptr), cudaSuccess);
    square(view(a, 40, 40), c.view());
    EXPECT_TRUE(is_near(c, Dense<double>(40, 40, 40.0), 0));
  });
}

TEST_F(CudaGuest, AGpuThatIsNearlyFullAtTheStartDoesNoHarm) {
  as_guest([] {
    unsetenv("STARPU_NCPU");
    const auto held = hog(100 << 20);
    EXPECT_TRUE(computes());
  });
}

TEST_F(CudaGuest, AGpuThatFillsUpLaterStillGivesTheResult) {
  as_guest([] {
    setenv("STARPU_NCPU", "0", 1);
    ASSERT_TRUE(computes());
    constexpr Index rows = 100'000;
    Dense<double> loads_the_kernels(rows, 1, 1.0);
    factor(loads_the_kernels.view());
    const auto held = hog(8 << 20);  // A block column takes 16 MB.
    Dense<double> a(rows, 20, 1.0);
    for (Index j = 0; j < 20; ++j) a(j, j) = 2;
    factor(a.view());
    EXPECT_EQ(a(rows - 1, 0), 0.5);
    EXPECT_NEAR(a(19, 19), 21.0 / 20, 1e-14);
  });
}
#endif

}  // namespace
}  // namespace starling::tests
