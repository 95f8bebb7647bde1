// Where the drop-in sends a call. Netlib's programs check the routines themselves; see `netlib`.
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <thread>

#include "tests/api/lapack.hpp"
#include "tests/api/new_process.hpp"
#include "tests/io/files.hpp"

namespace {
std::string last_complaint;
}

extern "C" [[gnu::visibility("default")]] void xerbla_(const char* name, const int* position,
                                                       std::size_t length) {
  last_complaint = std::string(name, length) + std::to_string(*position);
}

namespace starling::tests {
namespace {

bool is_loaded(const std::string& library) {
  return contents("/proc/self/maps").find("/" + library) != std::string::npos;
}

/// The counts that it prints, after `body` has run with these variables.
template <class Body>
std::string counts_with(const std::vector<std::pair<const char*, const char*>>& variables,
                        Body body) {
  return output_of_new_process([&] {
    setenv("STARLING_VERBOSE", "1", 1);
    for (const auto& [name, value] : variables) setenv(name, value, 1);
    body();
  });
}

void multiply(Index n) {
  const Dense<double> a(n, n, 1.0);
  EXPECT_TRUE(is_near(lapack::gemm(CblasTrans, a, a), Dense<double>(n, n, double(n)), 0));
}

/// By ?getrf and ?getrs, which are two calls.
template <class T>
void factor_and_solve(Index n, Operation operation, Random& random) {
  Dense<T> a(n, n, random);
  for (Index i = 0; i < n; ++i) a((i + 3) % n, i) += static_cast<Real<T>>(2 * n);
  const Dense<T> x(n, between(random, 1, 9), random);
  Dense<T> b = product(T{1}, a, x, T{0}, x, operation);
  const std::vector<int> pivots = lapack::getrf(a);
  lapack::getrs(operation, a, pivots, b);
  EXPECT_TRUE(is_near(b, x, 200));
}

TEST(DropIn, SmallCallsLoadNeitherStarpuNorCuda) {
  const std::string counts = counts_with({}, [] {
    Random random(1);
    multiply(8);
    factor_and_solve<double>(30, Operation::none, random);
    for (const char* library : {"libstarling.so", "libstarpu", "libcublas", "libcuda.so"}) {
      EXPECT_FALSE(is_loaded(library)) << library;
    }
  });
  EXPECT_EQ(counts, "starling: 0 calls offloaded, 3 passed through\n");
}

TEST(DropIn, TheThresholdCanBeSetAndOurWorkersDoNotComeBack) {
  const std::string counts =
      counts_with({{"STARLING_OFFLOAD_MIN", "40"}, {"STARLING_TILE", "7"}}, [] {
        multiply(39);
        EXPECT_FALSE(is_loaded("libstarpu"));
        multiply(40);
        EXPECT_TRUE(is_loaded("libstarpu"));
      });
  EXPECT_EQ(counts, "starling: 1 calls offloaded, 1 passed through\n");
}

TEST(DropIn, SolvesInEveryPrecisionAndOperation) {
  const std::string counts =
      counts_with({{"STARLING_OFFLOAD_MIN", "0"}, {"STARLING_TILE", "7"}}, [] {
        Random random(2);
        for_each_scalar([&]<class T>(T) {
          for (int i = 0; i < 3; ++i) {
            factor_and_solve<T>(between(random, 1, 40), static_cast<Operation>(i), random);
          }
        });
      });
  EXPECT_EQ(counts, "starling: 24 calls offloaded, 0 passed through\n");
}

TEST(DropIn, FallsBackIfStarlingCannotStart) {
  const std::string counts =
      counts_with({{"STARLING_OFFLOAD_MIN", "0"}, {"STARPU_SCHED", "none"}}, [] {
        Random random(3);
        multiply(20);
        factor_and_solve<float>(20, Operation::none, random);
      });
  EXPECT_THAT(counts, testing::StartsWith("starling: cannot offload: "));
  EXPECT_THAT(counts, testing::EndsWith("starling: 0 calls offloaded, 3 passed through\n"));
}

TEST(DropIn, IsNotLoadedWhereALimitOnMemoryLeavesLittleRoom) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer maps terabytes";
#endif
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    in_new_process([&] {
      setenv("STARLING_OFFLOAD_MIN", "300", 1);
      multiply(200);
      const rlim_t bytes = std::stoul(contents("/proc/self/statm")) * getpagesize() + (250 << 20);
      const rlimit limit{bytes, bytes};
      setrlimit(resource, &limit);
      multiply(300);
      EXPECT_FALSE(is_loaded("libstarling.so"));
    });
  }
}

TEST(DropIn, PassesThroughUnlessRoundingIsToNearest) {
  const std::string counts = counts_with({{"STARLING_OFFLOAD_MIN", "0"}}, [] {
    const auto square = [](int mode) {
      std::fesetround(mode);
      const Dense<double> a(1, 1, 1 + 0x1p-52);
      return lapack::gemm(CblasNoTrans, a, a)(0, 0);
    };
    EXPECT_EQ(square(FE_UPWARD), 1 + 0x3p-52);
    for (const int mode : {FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
      EXPECT_EQ(square(mode), 1 + 0x2p-52);
    }
    std::fesetround(FE_UPWARD);
    Random random(4);
    factor_and_solve<double>(20, Operation::none, random);
  });
  EXPECT_EQ(counts, "starling: 1 calls offloaded, 5 passed through\n");
}

/// The flags that C = A·op(B) + β·C raises, for arrays of ones but for one entry of A and one of B.
template <class T>
int flags_of_product(int n, Real<T> in_a, Real<T> in_b, T beta, const char* op_b) {
  constexpr int k = 3;
  std::vector<T> a(n * k, 1);
  std::vector<T> b(k * n, 1);
  std::vector<T> c(n * n, 1);
  a.back() = in_a;
  b.back() = in_b;
  const T one = 1;
  const char symbol[] = {lapack::routine<T>('s', 'd', 'c', 'z'), 'g', 'e', 'm', 'm', '_', '\0'};
  using Size = const int*;
  const auto gemm =
      reinterpret_cast<void (*)(const char*, const char*, Size, Size, Size, const T*, T*, Size, T*,
                                Size, T*, T*, Size)>(dlsym(RTLD_DEFAULT, symbol));
  std::feclearexcept(FE_ALL_EXCEPT);
  gemm("N", op_b, &n, &n, &k, &one, a.data(), &n, b.data(), *op_b == 'N' ? &k : &n, &beta, c.data(),
       &n);
  const int flags = std::fetestexcept(FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO);
  EXPECT_EQ(c.front(), T{k} + beta);
  EXPECT_EQ(std::isfinite(std::abs(c.back())), std::isfinite(in_a * in_b));
  return flags;
}

TEST(DropIn, AnOffloadedProductRaisesTheCallersFlags) {
  in_new_process([] {
    setenv("STARLING_OFFLOAD_MIN", "0", 1);
    setenv("STARLING_TILE", "50", 1);
    openblas_set_num_threads(1);  // The flags of its other threads are lost without us too.
    for_each_scalar([]<class T>(T) {
      using Limits = std::numeric_limits<Real<T>>;
      for (const T beta : {T{0}, T{1}}) {
        for (const auto& [n, op_b] : {std::pair(7, "N"), {130, "T"}, {1100, "N"}}) {
          const auto flags = [&, n = n, op_b = op_b](Real<T> in_a, Real<T> in_b) {
            return flags_of_product(n, in_a, in_b, beta, op_b);
          };
          EXPECT_EQ(flags(Limits::max() / 16, 2), 0);
          EXPECT_EQ(flags(Limits::quiet_NaN(), 2), 0);
          EXPECT_TRUE(flags(Limits::max() / 16, 32) & FE_OVERFLOW);
          EXPECT_EQ(flags(Limits::infinity(), 0), FE_INVALID);
        }
      }
    });
  });
}

TEST(DropIn, DriversSolveWithNumbersThatAreNotFiniteAsLapackDoes) {
  in_new_process([] {
    setenv("STARLING_OFFLOAD_MIN", "0", 1);
    const int n = 2;
    const int one = 1;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    for (const double corner : {infinity, std::numeric_limits<double>::quiet_NaN()}) {
      for (const bool by_cholesky : {false, true}) {
        std::array<double, 4> a{4, 0, 0, corner};
        std::array<double, 2> b{8, 6};
        std::array<int, 2> pivots{};
        int info = -1;
        if (by_cholesky) {
          LAPACK_dposv("L", &n, &one, a.data(), &n, b.data(), &n, &info);
        } else {
          LAPACK_dgesv(&n, &one, a.data(), &n, pivots.data(), b.data(), &n, &info);
        }
        if (corner == infinity) {
          EXPECT_EQ(info, 0);
          EXPECT_THAT(b, testing::ElementsAre(2, 0));
        } else {
          EXPECT_EQ(info, by_cholesky ? 2 : 0);
          EXPECT_EQ(std::isnan(b[1]), !by_cholesky);
        }
      }
    }
  });
}

TEST(DropIn, AChildForkedDuringTheStartDoesNotWaitForIt) {
  in_new_process([] {
    setenv("STARLING_OFFLOAD_MIN", "10", 1);
    multiply(2);
    const std::jthread first(multiply, 20);
    while (!is_loaded("libstarling.so")) std::this_thread::yield();
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      multiply(20);
      _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  });
}

TEST(DropIn, KeepsTheExtensionsOfOpenBlas) {
  const std::complex<double> one = 1;
  const std::complex<double> a(1, 2);
  std::complex<double> c = 0;
  cblas_zgemm(CblasRowMajor, CblasConjNoTrans, CblasNoTrans, 1, 1, 1, &one, &a, 1, &one, 1, &one,
              &c, 1);
  EXPECT_EQ(c, conj(a));
  double stale = 9;
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, 0, 1, nullptr, 1, nullptr, 0, 0,
              &stale, 1);
  EXPECT_EQ(stale, 0);
}

TEST(DropIn, IgnoresABadVariableAndSaysSo) {
  EXPECT_EQ(counts_with({{"STARLING_TILE", "big"}}, [] { multiply(3); }),
            "starling: STARLING_TILE must be a whole number, so 'big' is ignored\n"
            "starling: 0 calls offloaded, 1 passed through\n");
}

TEST(DropIn, TellsTheProgramsHandlerOfABadArgumentAndPrintsNothing) {
  in_new_process([] {
    setenv("STARLING_OFFLOAD_MIN", "0", 1);
    std::array<double, 4> a{1, 2, 2, 4};
    std::array<double, 2> b{5, 6};
    std::array<int, 2> pivots{};
    const auto gesv = [&](int ldb) {
      const int n = 2;
      const int one = 1;
      int info = 0;
      LAPACK_dgesv(&n, &one, a.data(), &n, pivots.data(), b.data(), &ldb, &info);
      return info;
    };
    EXPECT_EQ(gesv(1), -7);
    EXPECT_EQ(last_complaint, "DGESV 7");
    EXPECT_THAT(a, testing::ElementsAre(1, 2, 2, 4));
    EXPECT_EQ(gesv(2), 2);
    EXPECT_THAT(b, testing::ElementsAre(5, 6));
  });
}

}  // namespace
}  // namespace starling::tests
