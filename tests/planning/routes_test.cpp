// The plans of every operation, on machines that this one need not be.
#include "codelets/blas/trsm.hpp"
#include "planning/cholesky_plan.hpp"
#include "planning/direct_plan.hpp"
#include "planning/gemm_plan.hpp"
#include "planning/krylov_problem.hpp"
#include "planning/lu_plan.hpp"
#include "planning/lu_solve_plan.hpp"
#include "tests/dense.hpp"
#include "tests/planning/machines.hpp"

namespace starling::tests {
namespace {

using namespace planning;
using enum MemoryKind;
using testing::Each;
using testing::ElementsAre;

template <class T = double>
GemmPlan gemm_on(const Planner& planner, Index n, MemoryKind kind) {
  const double bytes = kind == pageable ? 3 * bytes_of(shape<T>(n, n)) : 0;
  return plan_gemm<T>(planner, {{n, n, n}, kind, kind, kind, true, {}, true, true, false, bytes});
}

template <class T = double>
LuPlan lu_on(const Planner& planner, Index n, MemoryKind kind) {
  return plan_lu<T>(
      planner, {.rows = n, .columns = n, .memory = kind, .is_view = true, .may_be_resident = true});
}

SparsePlan cg_on(const Planner& planner, Index rows, MemoryKind kind) {
  const MatrixFacts a{rows, 7 * rows, 88 * real_of(rows), kind, Residence{}.with(kind)};
  return plan_sparse(planner, krylov_problem<double>(algorithms::cg_method, a, {}));
}

/// Of GEMM, LU and Cholesky.
template <class T = double>
std::array<Route, 3> dense_routes(const Planner& planner, Index n, MemoryKind kind) {
  return {gemm_on<T>(planner, n, kind).route, lu_on<T>(planner, n, kind).route,
          plan_cholesky<T>(planner, {.order = n, .memory = kind, .may_copy_inline = true}).route};
}

class OnHopper : public testing::TestWithParam<Card> {
 protected:
  TestMachine machine_{14, GetParam()};
};
INSTANTIATE_TEST_SUITE_P(, OnHopper, testing::Values(h100, h200),
                         [](const auto& card) { return card.index == 0 ? "H100" : "H200"; });

TEST_P(OnHopper, TinyCallsRunInlineAndNeverAskTheGpu) {
  EXPECT_THAT(dense_routes(machine_.planner(), 16, pageable), Each(Route::direct));
  EXPECT_THAT(dense_routes(machine_.planner(), 64, pinned), Each(Route::direct));
  EXPECT_EQ(cg_on(machine_.planner(), 50, pageable).route, Route::direct);
  EXPECT_EQ(machine_.looks, 0);
}

TEST_P(OnHopper, TheGpuGetsAllOfALargeCall) {
  ASSERT_TRUE(machine_.has_curves);
  for (const MemoryKind kind : {pageable, pinned}) {
    EXPECT_THAT(dense_routes(machine_.planner(), 16384, kind),
                Each(testing::AnyOf(Route::gpu, Route::pinning)));
    EXPECT_TRUE(lu_on(machine_.planner(), 16384, kind).stays_on_gpu());
    const SparsePlan cg = cg_on(machine_.planner(), 10'000'000, kind);
    EXPECT_EQ(cg.layout.gpu_rows, 10'000'000);
    EXPECT_TRUE(cg.fused);
  }
}

TEST_P(OnHopper, LongTallAndWideProductsKeepTheCoresBusy) {
  for (const Index length : {6000, 60'000, 6'000'000}) {
    for (const algorithms::Box size :
         {algorithms::Box{48, 48, length}, {length, 48, 48}, {48, length, 48}}) {
      const GemmPlan plan =
          plan_gemm<double>(machine_.planner(Placement::cpu),
                            {size, pageable, pageable, pageable, true, {}, true, true});
      const std::optional<runtime::TileShape> block = plan.schedule.team_block;
      const Index busy = block ? divide_up(size.i, block->rows) * divide_up(size.j, block->columns)
                               : plan.schedule.workers;
      EXPECT_GE(busy, 12) << size.i << " x " << size.j << " x " << size.k;
      EXPECT_LE(busy, 14);
    }
  }
}

TEST_P(OnHopper, AShortProductLeavesTheCoresOnceTheyHaveProvedSlow) {
  const auto plan = [&] { return gemm_on(machine_.planner(), 200, pinned); };
  const GemmPlan first = plan();
  ASSERT_EQ(first.route, Route::direct);
  machine_.models().learn(first.estimate, 2.9 * first.estimate.seconds);
  EXPECT_EQ(plan().route, Route::direct) << "a first call says little";
  for (int call = 0; call < 2; ++call)
    machine_.models().learn(first.estimate, 3.9 * first.estimate.seconds);
  EXPECT_EQ(plan().route, Route::resident);
}

TEST_P(OnHopper, DataOnTheGpuStaysThere) {
  for (const Index n : {16, 256, 1024}) {
    EXPECT_THAT(dense_routes(machine_.planner(), n, device), Each(Route::resident));
    EXPECT_EQ(cg_on(machine_.planner(), n * n, device).route, Route::resident);
  }
  for (Index rows = 100; rows < 10'000'000; rows += rows / 4)
    EXPECT_EQ(cg_on(machine_.planner(), rows, device).route, Route::resident) << rows;
  EXPECT_EQ(lu_on(machine_.planner(), 8192, device).route, Route::gpu);
}

TEST_P(OnHopper, AShortCallOnTheGpusDataNeverAsksWhatMemoryIsFree) {
  machine_.has_device_arrays = true;
  EXPECT_THAT(dense_routes(machine_.planner(), 32, device), Each(Route::resident));
  EXPECT_EQ(machine_.looks_at_memory, 0);
}

TEST_P(OnHopper, TheCallingThreadCopiesOnlySmallHostArrays) {
  for (const MemoryKind kind : {pageable, pinned}) {
    EXPECT_THAT(dense_routes(machine_.planner(Placement::gpu), 256, kind), Each(Route::resident));
    EXPECT_THAT(dense_routes(machine_.planner(), 4096, kind), Each(testing::Ne(Route::resident)));
  }
  EXPECT_THAT(dense_routes(machine_.planner(Placement::gpu), 256, managed), Each(Route::gpu));
  machine_.capacity = 1 << 20;
  EXPECT_THAT(dense_routes(machine_.planner(Placement::gpu), 256, pinned), Each(Route::gpu));
}

TEST_P(OnHopper, ASmallSolveInDeviceMemoryNeedsNoWorkerUnlessBIsWide) {
  machine_.has_device_arrays = true;
  const auto is_resident = [&](Method method, Index n, Index right_sides) {
    const LuProblem problem{.rows = n, .columns = n, .memory = device};
    return plan_direct<double>(machine_.planner(), method, problem, right_sides).policy.direct;
  };
  for (const Method method : {Method::lu, Method::mixed}) {
    EXPECT_TRUE(is_resident(method, 256, 1));
    EXPECT_FALSE(is_resident(method, 256, 100000));
    EXPECT_FALSE(is_resident(method, 8192, 1));
  }
}

TEST_P(OnHopper, AFallbackIsAsWideAsAnLuOfItsOwn) {
  machine_.has_device_arrays = true;
  const LuProblem problem{.rows = 32768, .columns = 32768, .memory = device};
  const DirectPlan plan = plan_direct<double>(machine_.planner(), Method::mixed, problem, 1);
  EXPECT_TRUE(plan.single_may_gain);
  EXPECT_EQ(plan.lu.width, plan_lu<double>(machine_.planner(), problem).width);
}

TEST_P(OnHopper, FactorsTravelOnlyForManyRightHandSides) {
  constexpr Index n = 4096;
  const auto solves = [&](Index columns, bool is_kept) {
    const Planner planner = machine_.planner();
    return std::array{
        plan_lu_solve<double>(
            planner, {{n, pageable, true, is_kept}, {columns, pageable, true}, 512, is_kept})
            .route,
        plan_cholesky_solve<double>(planner, {n, pageable, 0, columns, pageable, is_kept}).route};
  };
  EXPECT_THAT(solves(n, false), Each(Route::gpu));
  EXPECT_THAT(solves(1, true), Each(Route::gpu));
  EXPECT_EQ(
      plan_lu_solve<double>(machine_.planner(), {{256, pageable, true}, {1, pageable, true}, 256})
          .route,
      Route::direct);
  for (const MemoryKind of_b : {pageable, device}) {
    EXPECT_EQ(
        plan_lu_solve<double>(machine_.planner(), {{n, device, true}, {1, of_b, true}, 512}).route,
        Route::resident);
  }
  EXPECT_EQ(plan_cholesky_solve<double>(machine_.planner(), {256, pageable, 0, 1}).route,
            Route::direct);
}

TEST_P(OnHopper, AFullGpuLeavesHostArraysToTheCores) {
  machine_.is_full = true;
  EXPECT_THAT(dense_routes(machine_.planner(), 8192, pinned), Each(Route::cpu));
}

TEST_P(OnHopper, ADeviceViewTakesNoRoom) {
  constexpr Index n = 80'000;
  const auto plan = [&](MemoryKind kind, Index tile) {
    return plan_cholesky<double>(machine_.planner(Placement::gpu), {n, kind, tile});
  };
  machine_.capacity = Index{1} << 30;
  EXPECT_EQ(plan(device, 4096).policy.window, 32);
  EXPECT_EQ(plan(pinned, 4096).policy.window, 4);
  machine_.capacity = Index{8} << 30;
  const TiledPlan solve =
      plan_cholesky_solve<double>(machine_.planner(Placement::gpu), {n, device, 0, 100, pinned});
  EXPECT_EQ(solve.policy.window, 32);
}

TEST_P(OnHopper, ABusyDriverDelaysEveryTaskAndLaunch) {
  const auto seconds = [&] {
    const Planner planner = machine_.planner(Placement::gpu);
    return std::array{plan_lu<double>(planner, {8192, 8192, device, true, 512}).estimate.seconds,
                      cg_on(planner, 1 << 20, device).seconds_per_pass};
  };
  const std::array undisturbed = seconds();
  machine_.delay = 1e-3;
  EXPECT_GT(seconds()[0], undisturbed[0] + 16 * machine_.delay);  // It has 16 panels.
  EXPECT_NEAR(seconds()[1], undisturbed[1] + algorithms::cg_method.steps * machine_.delay, 1e-9);
}

TEST_P(OnHopper, WhatAPlanKeepsOnTheGpuFitsThere) {
  Random random(3);
  for (int trial = 0; trial < 40; ++trial) {
    machine_.capacity = Index{1} << between(random, 27, 35);
    const Index n = between(random, 2000, 60'000);
    SCOPED_TRACE(testing::Message() << "n = " << n << " in " << machine_.capacity);
    const Planner planner = machine_.planner(Placement::gpu);
    const Index room = machine_.capacity / Index{sizeof(double)};

    const GemmPlan gemm = gemm_on(planner, n, pinned);
    const auto kept = [&](Index tiles, Index side) {
      return std::min(std::min(tiles, n) * side, n);
    };
    EXPECT_LE(kept(gemm.schedule.order.block_rows, gemm.tile.i) *
                  kept(gemm.schedule.order.block_columns, gemm.tile.j),
              room);
    const LuPlan lu = lu_on(planner, n, pinned);
    EXPECT_LE(n * kept(lu.schedule.resident, lu.width), room);
    const TiledPlan cholesky = plan_cholesky<double>(planner, {n, pinned});
    EXPECT_LE(
        cholesky.fits_gpu ? n * n / 2 : 3 * cholesky.policy.window * cholesky.tile * cholesky.tile,
        std::max(room, 12 * divide_up(n, 127) * divide_up(n, 127) * 2));
    const SparsePlan cg = cg_on(planner, 1000 * n, pinned);
    EXPECT_LE(15 * (cg.fused ? 1000 * n : cg.layout.block_rows), room);
  }
}

TEST_P(OnHopper, KeysAreThoseOfUsersStores) {
  const Planner planner = machine_.planner();
  EXPECT_EQ(gemm_on(planner, 16384, pinned).estimate.name, "d_gemm/gpu/pinned");
  EXPECT_EQ(lu_on<float>(planner, 64, pinned).estimate.name, "s_lu/direct/pageable");
  EXPECT_EQ(cg_on(planner, 1 << 20, device).estimate.name, "d_cg/resident/device");
  const TiledPlan cholesky =
      plan_cholesky<double>(machine_.planner(Placement::cpu), {3000, pageable});
  EXPECT_EQ(cholesky.estimate.name, "d_cholesky/cpu/pageable");
  EXPECT_DOUBLE_EQ(cholesky.estimate.work, 9e9 + 8 * 9e6);
}

TEST_P(OnHopper, ARouteThatProvesSlowIsGivenUp) {
  for (const double slowness : {3.9, 12.0, 100.0}) {
    TestMachine machine(14, GetParam());
    const auto plan = [&] { return plan_cholesky<double>(machine.planner(), {700, pageable}); };
    const TiledPlan first = plan();
    for (int call = 0; call < 5; ++call)
      machine.models().learn(first.estimate, slowness * first.estimate.seconds);
    EXPECT_NE(plan().route, first.route) << slowness;
  }
}

TEST_P(OnHopper, ASlowishCallDoesNotLeadToRoutesThatCanOnlyBeSlower) {
  for (const Index n : {512, 1024, 2048, 3000}) {
    const auto plan = [&] {
      return plan_cholesky<double>(machine_.planner(),
                                   {.order = n, .memory = pinned, .may_copy_inline = true});
    };
    const TiledPlan first = plan();
    machine_.models().learn(first.estimate, 1.5 * first.estimate.seconds);
    EXPECT_NE(plan().route, Route::shared) << n;
    EXPECT_TRUE(n > 1024 || plan().route == Route::resident) << n;
  }
}

TEST_P(OnHopper, OnlyLargeProductsAreExpectedToGainFromEmulation) {
  const auto gain = [&](Index n) {
    machine_.arithmetic = Arithmetic::native;
    const double native = gemm_on(machine_.planner(), n, device).estimate.seconds;
    machine_.arithmetic = Arithmetic::automatic;
    return native / gemm_on(machine_.planner(), n, device).estimate.seconds;
  };
  EXPECT_EQ(gain(1024), 1);
  EXPECT_GT(gain(16384), 1.3);
}

TEST_P(OnHopper, SlowLeftSolvesDoNotKeepALargeCholeskyFromItsTiles) {
  using Trsm = codelets::Trsm<double>;
  const Cost cost = Trsm::cost({}, 1, shape<double>(8192, 8192), shape<double>(8192, 8192));
  perfmodels::Models& models = machine_.models();
  models.learn(Trsm::kernel, Processor::cuda, cost,
               2 * models.prior(Trsm::kernel, Processor::cuda, cost), true);
  EXPECT_EQ(plan_cholesky<double>(machine_.planner(), {32768, device}).route, Route::gpu);
}

TEST(OnASlowCard, EmulationTakesOverDoublePrecision) {
  TestMachine machine(14, slow_in_double);
  const GemmPlan plan = gemm_on(machine.planner(), 12'000, pinned);
  EXPECT_EQ(plan.route, Route::gpu);
  EXPECT_GT(2 * std::pow(12'000, 3) / plan.estimate.seconds, 8 * slow_in_double.peak.double_flops);
}

TEST(OnASlowCard, TheCoresShareNativeDoublePrecisionAndNotSingle) {
  TestMachine machine(14, slow_in_double);
  machine.arithmetic = Arithmetic::native;
  EXPECT_THAT(dense_routes(machine.planner(), 12'000, pinned), Each(Route::shared));
  EXPECT_THAT(dense_routes<float>(machine.planner(), 12'000, pinned), Each(Route::gpu));
}

TEST(OnASlowCard, TheGpuKeepsTheRowsThatItCanHold) {
  TestMachine machine(14, slow_in_double);
  constexpr Index rows = 100'000'000;
  const SparsePlan plan = cg_on(machine.planner(), rows, pageable);
  EXPECT_EQ(plan.route, Route::shared);
  EXPECT_THAT(170 * plan.layout.gpu_rows,
              testing::AllOf(testing::Gt(machine.capacity / 2), testing::Le(machine.capacity)));
}

TEST(OnTwoGpus, BothGetWorkAndNeitherIsDrivenInline) {
  TestMachine one(14, h100);
  TestMachine two(14, h100, 2);
  EXPECT_EQ(gemm_on(two.planner(), 32768, pinned).schedule.owners, 2);
  EXPECT_EQ(lu_on(two.planner(), 32768, pinned).schedule.owners, 2);
  EXPECT_LT(plan_cholesky<double>(two.planner(), {32768, pinned}).estimate.seconds,
            0.7 * plan_cholesky<double>(one.planner(), {32768, pinned}).estimate.seconds);
  const SparsePlan cg = cg_on(two.planner(), 200'000'000, pinned);
  EXPECT_EQ(cg.route, Route::gpus);
  EXPECT_EQ(cg.layout.block_rows, 100'000'000);
  EXPECT_THAT(dense_routes(two.planner(), 1024, device), Each(Route::gpu));
}

TEST(OnCoresAlone, SlowMemoryDoesNotLeaveALongSolveToOneCore) {
  TestMachine machine(2, h100, 0);
  const Kernel& kernel = codelets::ProductStep<codelets::KeepProduct, double>::kernel;
  for (int sample = 0; sample < 50; ++sample) {
    const double bytes = 1e7 * std::pow(1.1, sample);
    const Cost cost{bytes / 8, bytes};
    machine.models().learn(kernel, Processor::cpu, cost,
                           2.5 * machine.models().prior(kernel, Processor::cpu, cost), true);
  }
  EXPECT_EQ(cg_on(machine.planner(), 1'000'000, pageable).route, Route::cpu);
}

TEST(OnCoresAlone, EveryCoreGetsWork) {
  for (const Index cores : {2, 128}) {
    TestMachine machine(cores, h100, 0);
    const Planner planner = machine.planner();
    constexpr Index n = 16384;
    EXPECT_THAT(dense_routes(planner, n, pageable), Each(Route::cpu));
    EXPECT_EQ(gemm_on(planner, n, pageable).schedule.workers, cores);
    EXPECT_GE(n / lu_on(planner, n, pageable).width, cores);
    const Index side = n / plan_cholesky<double>(planner, {n, pageable}).tile;
    EXPECT_GE(side * side / 2, cores);
    EXPECT_LE(side * side, 2 * runtime::most_handles);
    EXPECT_GE(50'000'000 / cg_on(planner, 50'000'000, pageable).layout.block_rows, cores / 2);
    EXPECT_EQ(machine.looks, 0);
  }
}

}  // namespace
}  // namespace starling::tests
