#include <thread>

#include "tests/api/krylov.hpp"

namespace starling::tests {
namespace {

using KrylovControls = KrylovTest;
INSTANTIATE_TEST_SUITE_P(, KrylovControls, scenarios, scenario_name);

TEST_P(KrylovControls, EitherToleranceEndsTheSolve) {
  for_each_solver([&](Solver solver) {
    Sparse<double> a = mesh_for(solver, 10);
    Dense<double> b(100, 1, 100.0);  // Its norm is 1000.
    Dense<double> x(100, 1);
    const Index relative = solve(solver, a, b, x, {.tolerance = 1e-4}).iterations;
    for (const KrylovOptions& options : {KrylovOptions{.absolute_tolerance = 0.1},
                                         {.tolerance = 1e-12, .absolute_tolerance = 0.1},
                                         {.tolerance = 1e-4, .absolute_tolerance = 1e-9}}) {
      EXPECT_EQ(solve(solver, a, b, x, options).iterations, relative);
      EXPECT_LE(relative_residual(a.view(), x, b), 1e-4);
    }
    EXPECT_EQ(solve(solver, a, b, x, {.absolute_tolerance = 1001}).iterations, 0);
  });
}

TEST_P(KrylovControls, HistoryHoldsTheResidualOfEachIterate) {
  for_each_solver([&](Solver solver) {
    Sparse<double> a = mesh_for(solver, 12);
    Dense<double> b(144, 1, random_);
    Dense<double> x(144, 1);
    for (const Index tile : {0, 50}) {
      std::vector<double> history(999, -1);
      const KrylovResult result = solve(solver, a, b, x, {.tile = tile, .history = &history});
      ASSERT_EQ(std::ssize(history), result.iterations + 1);
      for (const Index limit : {0, 1, 7}) {
        EXPECT_EQ(solve(solver, a, b, x, {.max_iterations = limit}).iterations, limit);
        EXPECT_NEAR(history[limit], relative_residual(a.view(), x, b), 1e-10);
      }
    }
  });
}

TEST_P(KrylovControls, ProgressIsReportedAndCanCancel) {
  struct Watch {
    Index cancel_from;
    std::vector<Index> seen;
    std::thread::id caller = std::this_thread::get_id();
  };
  const auto progress = [](Index iterations, double residual, void* context) {
    Watch& watch = *static_cast<Watch*>(context);
    EXPECT_EQ(std::this_thread::get_id(), watch.caller);
    EXPECT_GT(residual, 0);
    watch.seen.push_back(iterations);
    return iterations < watch.cancel_from;
  };
  for_each_solver([&](Solver solver) {
    Sparse<double> a = mesh_for(solver, 30);
    Dense<double> b(900, 1, random_);
    Dense<double> x(900, 1);
    for (const Index tile : {0, 400}) {
      for (const Index cancel_from : {10, 10'000}) {
        Watch watch{cancel_from};
        const KrylovResult result =
            solve(solver, a, b, x, {.tile = tile, .progress = progress, .context = &watch});
        EXPECT_EQ(result.status, cancel_from == 10 ? Status::cancelled : Status::success);
        ASSERT_GE(watch.seen.size(), 2);
        EXPECT_EQ(std::ranges::adjacent_find(watch.seen, std::greater_equal()), watch.seen.end());
        EXPECT_EQ(watch.seen.back(), result.iterations + result.confirming_iterations);
        EXPECT_NEAR(result.relative_residual, relative_residual(a.view(), x, b), 1e-13);
      }
    }
  });
}

// Solves with tridiag(−1, 4, −1) by elimination.
void solve_tridiagonal(const double* r, double* z, Index n, void* calls) {
  ++*static_cast<int*>(calls);
  std::vector<double> pivot(n, 4);
  z[0] = r[0];
  for (Index i = 1; i < n; ++i) {
    pivot[i] -= 1 / pivot[i - 1];
    z[i] = r[i] + z[i - 1] / pivot[i - 1];
  }
  for (Index i = n - 1; i >= 0; --i) z[i] = (z[i] + (i + 1 < n ? z[i + 1] : 0)) / pivot[i];
}

TEST_P(KrylovControls, TheCallersExactPreconditionerSolvesInOneIteration) {
  Sparse<double> a(70, [](int row, auto add) {
    if (row > 0) add(row - 1, -1);
    add(row, 4);
    if (row < 69) add(row + 1, -1);
  });
  Dense<double> b(70, 1, random_);
  for_each_transpose_free_solver([&](Solver solver) {
    for (const Index tile : {0, 30}) {
      Dense<double> x(70, 1);
      int calls = 0;
      const KrylovResult result = solve(
          solver, a, b, x, {.tile = tile, .precondition = solve_tridiagonal, .context = &calls});
      EXPECT_EQ(result.iterations, 1);
      EXPECT_EQ(calls, solver == Solver::cg || solver == Solver::gmres ? 1 : 2);
      EXPECT_LE(relative_residual(a.view(), x, b), 1e-14);
    }
  });
}

TEST_P(KrylovControls, AnExceptionFromTheCallersRoutineReachesTheCaller) {
  Sparse<double> a = mesh<double>(8);
  Dense<double> b(64, 1, random_);
  Dense<double> x(64, 1);
  const HostPreconditioner<double> fails = [](const double*, double*, Index, void*) {
    throw std::range_error("from the routine");
  };
  const auto gives_up = [](Index, double, void*) -> bool {
    throw std::range_error("from progress");
  };
  for (const Index tile : {0, 30}) {
    EXPECT_THAT([&] { solve(Solver::cg, a, b, x, {.tile = tile, .precondition = fails}); },
                testing::ThrowsMessage<std::exception>(testing::HasSubstr("from the routine")));
    EXPECT_THROW(solve(Solver::cg, a, b, x, {.tile = tile, .progress = gives_up}),
                 std::range_error);
    EXPECT_EQ(solve(Solver::cg, a, b, x, {.tile = tile}).status, Status::success);
  }
}

#if STARLING_CUDA
TEST_P(KrylovControls, TheCallersGpuPreconditioner) {
  const GpuPreconditioner<double> identity = [](const double* r, double* z, Index n, void* stream,
                                                void* calls) {
    ++*static_cast<int*>(calls);
    EXPECT_EQ(cudaMemcpyAsync(z, r, n * sizeof(double), cudaMemcpyDeviceToDevice,
                              static_cast<cudaStream_t>(stream)),
              cudaSuccess);
  };
  for_each_transpose_free_solver([&](Solver solver) {
    Sparse<double> a = mesh_for(solver, 8);
    Dense<double> b(64, 1, random_);
    for (const Index tile : {0, 30}) {
      Dense<double> x(64, 1);
      int calls = 0;
      const auto call = [&] {
        return solve(solver, a, b, x,
                     {.tile = tile, .precondition_on_gpu = identity, .context = &calls});
      };
      if (placement() == Placement::cpu || !obstacle(Placement::gpu).empty()) {
        return expect_refusal("precondition_on_gpu needs a GPU", call);
      }
      const Index iterations = call().iterations;
      EXPECT_GE(calls, iterations);
      EXPECT_LE(relative_residual(a.view(), x, b), 1e-8);
    }
  });
}
#endif

}  // namespace
}  // namespace starling::tests
