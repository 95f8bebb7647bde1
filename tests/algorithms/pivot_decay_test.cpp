#include "algorithms/dense/pivot_decay.hpp"

#include "api/solve/factors_of_copy.hpp"
#include "tests/codelets/on_worker.hpp"

namespace starling::tests {
namespace {

/// `digits(t)` is how far the pivots have fallen at that share of the way.
template <class Digits>
bool is_given_up(Digits digits) {
  constexpr Index n = 20000;
  Random random(3);
  std::vector<codelets::Pivot> pivots;
  for (int i = 0; i < algorithms::pivots_for_forecast(n); ++i) {
    const double scatter = i % 50 == 0 ? 1e-9 : 1 + 0.1 * random_scalar<double>(random);
    pivots.push_back(codelets::Pivot::in_place(i, scatter * std::pow(10, -digits(real_of(i) / n))));
  }
  return algorithms::pivots_decay_too_fast(pivots, n, true);
}

TEST(PivotDecay, OnlyASteadyAndSteepFallCounts) {
  for (const double in_all : {-2.0, 0.0, 1.0, 2.5, 12.0})
    EXPECT_EQ(is_given_up([&](double t) { return in_all * t; }), in_all > 2) << in_all;
  EXPECT_FALSE(is_given_up([](double t) { return std::min(60 * t, 3.0); }));
  EXPECT_FALSE(is_given_up([](double t) { return 3 - 3 * std::exp(-20 * t); }));
  for (int step = 1; step < 40; ++step) {
    for (const double height : {0.1, 0.3, 3.0})
      EXPECT_FALSE(is_given_up([&](double t) { return t < step / 240.0 ? 0 : height; })) << step;
  }
  EXPECT_EQ(algorithms::pivots_for_forecast(1000), 1000);
}

class SingleFactors : public OnWorker {};
INSTANTIATE_TEST_SUITE_P(, SingleFactors, workers, worker_name);

TEST_P(SingleFactors, AreGivenUpEarlyOnlyIfThePivotsFall) {
  constexpr Index n = 3072;
  for (const double condition : {1.0, 1e8}) {
    Dense<double> a(n, n);
    for (Index i = 0; i < n; ++i) a(i, i) = std::pow(condition, -real_of(i) / n);
    api::Call call("solve", GetParam(), nullptr);
    const planning::Planner planner = call.planner();
    const planning::LuPlan plan = planning::plan_lu<float>(
        planner, {.rows = n, .columns = n, .memory = MemoryKind::pageable, .tile = 256});
    Graph graph = call.graph(plan.policy);
    const bool on_gpu = GetParam() == Placement::gpu;
    api::TiledSystemMatrix<double> tiles(graph, planner, {a.view()}, plan.width, on_gpu);
    api::LuOfCopy<double, float> factors(graph, planner, n, plan, on_gpu, true);
    EXPECT_EQ(factors.factor(tiles, {}, 0), condition > 1 ? api::Factors<double>::given_up : 0);
    const Report report = call.finish(graph);
    const double share = (report.cpu().flops + report.cuda().flops) / (2.0 / 3 * n * n * n);
    EXPECT_NEAR(share, condition > 1 ? 0.25 : 1, 0.1);
  }
}

}  // namespace
}  // namespace starling::tests
