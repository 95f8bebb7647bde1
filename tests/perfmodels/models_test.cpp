#include "perfmodels/models.hpp"

#include <gtest/gtest.h>

namespace starling::perfmodels {
namespace {

constexpr Kernel kernel{"test", 'd', {.cpu = {0.5}, .cuda = {1, 1e-3}}};
const Hardware hardware{.peak = {.cpu = {4e9, 2e9, 1e9, 1e-6}, .cuda = {1e12, 1e12, 1e12, 0}}};
constexpr Cost second_of_work{1e9};

double predict(Models& models, const Cost& cost = second_of_work) {
  return models.predict(kernel, Processor::cpu, cost);
}

void learn(Models& models, double seconds, bool alone = true) {
  models.learn(kernel, Processor::cpu, second_of_work, seconds, alone);
}

TEST(Models, PriorIsARooflineWithLatencyAndSteps) {
  Models models(hardware);
  EXPECT_DOUBLE_EQ(predict(models, {}), 1e-6);
  EXPECT_DOUBLE_EQ(predict(models, {1e9, 1e6}), 1.000001);
  EXPECT_DOUBLE_EQ(predict(models, {1e9, 3e9}), 3.000001);
  EXPECT_DOUBLE_EQ(models.predict(kernel, Processor::cuda, {1e12, 0, 500}), 1.5);
}

TEST(Models, LearnAndCarryOverToSizesNeverSeen) {
  Models models(hardware);
  learn(models, 2);
  EXPECT_NEAR(predict(models), 2, 1e-9);
  EXPECT_NEAR(predict(models, {3e9}), 6, 0.3);
  EXPECT_DOUBLE_EQ(models.predict(kernel, Processor::cuda, {1e12}), 1);
}

TEST(Models, SpikesFirstCallCostsAndContentionSpoilNothing) {
  Models models(hardware);
  for (const double seconds : {400.0, 1.1, 90.0, 1.1, 2.9, 1.1}) {
    learn(models, seconds);
    EXPECT_NEAR(predict(models), 1.05, 0.06);
  }
  for (int i = 0; i < 9; ++i) learn(models, 2.5, false);
  EXPECT_NEAR(predict(models), 1.1, 1e-9);
}

TEST(Models, FollowARealChangeEitherWay) {
  Models models(hardware);
  learn(models, 500);
  learn(models, 500);
  EXPECT_NEAR(predict(models), 500, 1e-6);
  learn(models, 1);
  EXPECT_NEAR(predict(models), 1, 1e-6);
}

TEST(Models, StoredRatiosThatAreFarOffCountForNothing) {
  for (const double factor : {500.0, 1 / 500.0}) {
    Models models(hardware);
    learn(models, 1.5);
    Calibration stored = models.snapshot();
    stored.curves.at("cpu/d_test").bins.begin()->second[0].ratio *= factor;
    models.restore(stored);
    EXPECT_NEAR(predict(models), 1, 1e-5);
    for (int call = 0; call < 2; ++call) learn(models, 1.5);
    EXPECT_NEAR(predict(models), 1.5, 1e-9);
    EXPECT_NEAR(models.merged_with(stored).curves.at("cpu/d_test").bins.begin()->second[0].ratio,
                1.5, 1e-5);
  }
}

TEST(Models, ASlowWorkerStaysSlowAtEverySizeWhileItWorksAtAny) {
  Models models(hardware);
  for (int call = 0; call < 2; ++call) learn(models, 50);
  for (int call = 0; call < 9; ++call) {
    models.count_call();
    models.learn(kernel, Processor::cpu, {1e7}, 0.5, true);
    EXPECT_NEAR(predict(models), 50, 1e-6);
  }
}

TEST(Models, AWorkerThatLooksHopelessIsTriedAgainEverMoreRarely) {
  Models models(hardware);
  learn(models, 500);
  learn(models, 500);
  std::vector<int> tried;
  for (int call = 1; call <= 100; ++call) {
    models.count_call();
    if (predict(models) > 10) continue;
    tried.push_back(call);
    learn(models, 500);
  }
  EXPECT_EQ(tried, (std::vector{2, 11, 76}));
}

TEST(Models, LargeCopiesOfAnySizeShareOneSpeed) {
  Models models({.pinned_bytes_per_second = 50e9});
  for (int copy = 0; copy < 3; ++copy) models.learn(Link::pinned_to_gpu, 1e8, 1e8 / 40e9);
  for (const double bytes : {5e7, 1e9, 1e11}) {
    EXPECT_NEAR(bytes / models.predict(Link::pinned_to_gpu, bytes), 40e9, 1e9);
  }
}

}  // namespace
}  // namespace starling::perfmodels
