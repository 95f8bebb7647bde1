// `exit` while calls are in progress.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "tests/host/work.hpp"

namespace starling::tests {
namespace {

constexpr int exit_status = 7;

template <class Body>
void expect_clean_exit(Body body, const char* output = "^$") {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    alarm(120);  // Ends a hang.
    body();
    std::exit(exit_status);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(exit_status), output);
}

void sleep_for_milliseconds(int count) {
  std::this_thread::sleep_for(std::chrono::milliseconds(count));
}

/// Handlers run in reverse, so this one follows ours, and gives the other threads time to crash.
template <int milliseconds>
void slow_down_the_exit() {
  std::atexit([] { sleep_for_milliseconds(milliseconds); });
}

std::atomic<int> calls_ended = 0;

void wait_for_calls(int count) {
  while (calls_ended < count) sleep_for_milliseconds(1);
}

/// On the calling thread for a small order and no tile, and otherwise on the workers.
void multiply_until(const std::atomic<bool>& stop, Index n, Index tile) {
  std::vector<double> a(n * n, 1.0);
  std::vector<double> c(n * n);
  for (; !stop; ++calls_ended) {
    gemm(1, view(a, n, n), view(a, n, n), 0, view(c, n, n), {.tile = tile});
    if (c.back() != static_cast<double>(n)) std::abort();
  }
}

void keep_multiplying() {
  static const std::atomic<bool> never = false;
  for (const auto& [n, tile] : {std::pair{60, 0}, {60, 0}, {400, 0}, {400, 100}}) {
    std::thread(multiply_until, std::cref(never), n, tile).detach();
  }
}

TEST(Exit, HoldsAThreadThatReleasesGpuMemory) {
  expect_clean_exit([] {
    static std::atomic<int> releases = 0;
    std::atexit([] {
      sleep_for_milliseconds(20);
      const int before = releases;
      sleep_for_milliseconds(50);
      if (releases != before) std::abort();
    });
    expect_right_product(8, 4);
    std::thread([] {
      for (;; ++releases) release_gpu_memory();
    }).detach();
  });
}

/// Goes on for ever, unless a routine ends it.
void iterate(KrylovOptions options) {
  const Sparse<double> a = mesh<double>(100);
  const std::vector<double> b(a.rows, 1.0);
  std::vector<double> x(a.rows);
  options.tolerance = 1e-300;
  options.max_iterations = 1'000'000'000;
  for (;;) static_cast<void>(cg(a.view(), b, x, options));
}

TEST(Exit, WhileOtherThreadsKeepCalling) {
  for (const int calls : {0, 1, 5, 20, 100, 300}) {
    expect_clean_exit([&] {
      slow_down_the_exit<20>();
      keep_multiplying();
      wait_for_calls(calls);
    });
  }
}

TEST(Exit, SoSlowThatTheThreadsAreLetGoAgain) {
  expect_clean_exit([] {
    slow_down_the_exit<2500>();
    keep_multiplying();
    wait_for_calls(20);
  });
}

TEST(Exit, ThatJoinsAThreadWhichIsStillCalling) {
  expect_clean_exit(
      [] {
        static std::atomic<bool> stop = false;
        static std::thread* thread = nullptr;
        std::atexit([] {
          wait_for_calls(calls_ended + 2);
          stop = true;
          thread->join();
          expect_right_product(40, 10);
          std::cerr << "joined";
        });
        thread = new std::thread(multiply_until, std::cref(stop), 200, 50);
        wait_for_calls(3);
      },
      "^joined$");
}

TEST(Exit, DoesNotWaitForALongCall) {
  expect_clean_exit([] {
    const auto slowly = [](const double* r, double* z, Index n, void* /*context*/) {
      sleep_for_milliseconds(++calls_ended > 2 ? 100 : 0);
      std::copy_n(r, n, z);
    };
    std::thread(iterate, KrylovOptions{.tile = 5000, .precondition = +slowly}).detach();
    wait_for_calls(2);
  });
}

TEST(Exit, DoesNotWaitForARoutineThatWaitsForIt) {
  static constexpr auto block = [] {
    ++calls_ended;
    for (;;) pause();
  };
  const auto precondition = [](const double*, double*, Index, void*) { block(); };
  const auto progress = [](Index, double, void*) { return block(), true; };
  for (const KrylovOptions& options : {KrylovOptions{.tile = 5000, .precondition = +precondition},
                                       KrylovOptions{.progress = +progress}}) {
    expect_clean_exit([&] {
      std::thread(iterate, options).detach();
      wait_for_calls(1);
    });
  }
}

// Handlers and destructors still run, with a `Matrix` that the workers have used among them.
TEST(Exit, FromARoutineOfTheCallers) {
  using Gemm = void(char*, char*, int*, int*, int*, double*, double*, int*, double*, int*, double*,
                    double*, int*);
  Gemm* const multiply = [](auto...) { std::exit(exit_status); };
  const auto precondition = [](const double*, double*, Index, void*) { std::exit(exit_status); };
  const auto progress = [](Index, double, void*) -> bool { std::exit(exit_status); };
  const std::vector<std::function<void()>> calls{
      [&] { iterate({.precondition = +precondition}); },
      [&] { iterate({.tile = 5000, .precondition = +precondition}); },
      [&] { iterate({.tile = 5000, .progress = +progress}); },
      [&] {
        Dense<double> a(40, 40);
        Dense<double> c(40, 40);
        gemm(1, a.view(), a.view(), 0, c.view(),
             {.tile = 20, .placement = Placement::cpu, .cpu_gemm = multiply});
      }};
  for (const auto& call : calls) {
    expect_clean_exit(
        [&] {
          std::atexit([] { std::cerr << "handled"; });
          static const Runtime runtime;
          static const Matrix<double> a(1000, 1000);
          static Matrix<double> c(1000, 1000);
          gemm(1, a, a, 0, c);
          keep_multiplying();
          call();
          std::abort();
        },
        "^handled$");
  }
}

TEST(Exit, OfAChildThatWasForkedWhileOtherThreadsCalled) {
  expect_clean_exit([] {
    keep_multiplying();
    for (int child = 1; child <= 5; ++child) {
      wait_for_calls(10 * child);
      if (fork() == 0) {
        alarm(60);
        std::exit(exit_status);
      }
      int status = 0;
      ::wait(&status);
      if (!testing::ExitedWithCode(exit_status)(status)) std::abort();
    }
  });
}

}  // namespace
}  // namespace starling::tests
