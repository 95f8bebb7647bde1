#include "tests/api/far_columns.hpp"
#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

class Lu : public ScenarioTest {
 protected:
  static LuOptions options(Index tile) {
    return {.tile = tile, .placement = placement(), .mode = GetParam().mode};
  }

  /// Only the pivots and `info` of the result may be used.
  template <class T>
  static LuFactors<T> factor(Dense<T>& a, Index tile) {
    return lu(PlacedDense(a, memory()).view, options(tile));
  }
};
INSTANTIATE_TEST_SUITE_P(, Lu, scenarios, scenario_name);
INSTANTIATE_TEST_SUITE_P(Forced, Lu, mode_scenarios, scenario_name);

TEST_P(Lu, FactorsMultiplyBackOverShapesStridesAndTiles) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 20; ++trial) {
      const Index m = between(random_, 1, 50);
      const Index n = trial % 2 == 0 ? m : between(random_, 1, 50);
      const Index tile = trial % 5 == 0 ? 0 : between(random_, 1, 17);
      SCOPED_TRACE(testing::Message() << m << " x " << n << ", tile " << tile);
      const Dense<T> original(m, n, random_);
      Dense<T> a = original;
      const auto factors = factor(a, tile);
      ASSERT_EQ(std::ssize(factors.pivots()), std::min(m, n));
      EXPECT_EQ(factors.status(), Status::success);
      EXPECT_TRUE(is_near(a, a, 0));
      EXPECT_TRUE(is_near(recomposed(a, factors.pivots()), original, 200));
    }
  });
}

TEST_P(Lu, GivesLapacksPivotsAndFactors) {
  for (const auto& [n, tile] : {std::pair(61, 8), std::pair(700, 0), std::pair(1100, 300)}) {
    Dense<double> a(n, n, random_);
    a(n - 1, 0) = 100;  // In the last row, far from the diagonal tile.
    Dense<double> expected = a;
    const std::vector<int> pivots = lapack::getrf(expected);
    const auto factors = factor(a, tile);
    EXPECT_THAT(factors.pivots(), ElementsAreArray(pivots));
    EXPECT_TRUE(is_near(a, expected, 1e6));
  }
}

TEST_P(Lu, TheLargestEntryIsThePivotWhereverItLies) {
  for (const Index tile : {0, 7}) {
    Dense<float> a(1500, 20, random_);
    a(1499, 0) = -3;
    EXPECT_EQ(factor(a, tile).pivots()[0], 1500);
    float largest = 0;
    for (Index j = 0; j < a.columns; ++j) {
      for (Index i = j + 1; i < a.rows; ++i) largest = std::max(largest, std::abs(a(i, j)));
    }
    EXPECT_LE(largest, 1);
  }
}

TEST_P(Lu, TheLeadingDimensionNeedOnlyCoverTheRows) {
  Dense<double> original(3, 5);
  original.for_each([&](double& entry) { entry = random_scalar<double>(random_); });
  Dense<double> a = original;
  const auto factors = factor(a, 2);
  EXPECT_TRUE(is_near(recomposed(a, factors.pivots()), original, 20));
  const PlacedDense placed(a, memory());
  expect_refusal("(lda) of 3", [&] { return lu(view(placed.view.data, 5, 3, 3), options(2)); });
}

TEST_P(Lu, OnesAreSingularAtTheSecondColumn) {
  for_each_scalar([&]<class T>(T) {
    for (const Index tile : {0, 1, 2}) {
      Dense<T> a(3, 3, T{1});
      const auto factors = factor(a, tile);
      EXPECT_EQ(factors.info(), 2);
      EXPECT_EQ(factors.status(), Status::singular);
      EXPECT_THAT(factors.pivots(), ElementsAre(1, 2, 3));
      EXPECT_TRUE(is_near(recomposed(a, factors.pivots()), Dense<T>(3, 3, T{1}), 0));
    }
  });
}

TEST_P(Lu, ZeroColumnsNameTheFirstAndTheFactorizationFinishes) {
  for (const auto& [n, tile] : {std::pair(30, 7), std::pair(150, 0)}) {
    Dense<double> original(n, n, random_);
    for (Index i = 0; i < n; ++i) original(i, 9) = original(i, 17) = original(i, n - 1) = 0;
    Dense<double> a = original;
    const auto factors = factor(a, tile);
    EXPECT_EQ(factors.info(), 10);
    EXPECT_TRUE(is_near(recomposed(a, factors.pivots()), original, 500));
  }
}

TEST_P(Lu, NansGiveValidPivotsAndNeverAFiniteAnswer) {
  for_each_scalar([&]<class T>(T) {
    for (const Index tile : {0, 3}) {
      Dense<T> all(8, 8, not_a_number<T>);
      const auto factors = factor(all, tile);
      for (int i = 0; i < 8; ++i) {
        EXPECT_THAT(factors.pivots()[i], testing::AllOf(testing::Gt(i), testing::Le(8)));
      }
    }
    for (Index at = 0; at < 9; ++at) {
      Dense<T> a(3, 3, random_);
      a(at % 3, at / 3) = not_a_number<T>;
      factor(a, at % 2 * 2);
      EXPECT_FALSE(is_near(a, a, 0)) << at;
    }
    for (int trial = 0; trial < 10; ++trial) {
      Dense<T> a(between(random_, 1, 150), between(random_, 1, 150), random_);
      a(between(random_, 0, a.rows - 1), between(random_, 0, a.columns - 1)) =
          trial % 3 == 0 ? std::numeric_limits<Real<T>>::infinity() : not_a_number<T>;
      factor(a, trial % 2 * Index{40});
      EXPECT_FALSE(is_near(a, a, 0)) << trial;
    }
  });
}

TEST_P(Lu, ReachesOffsetsBeyond32Bits) {
  if (memory() != Memory::pageable) GTEST_SKIP() << "the array would take 32 GiB";
  with_far_columns(1, [&](View<float> wide) {
    const Index n = wide.columns;
    const Dense<float> original(n, n, random_);
    Dense<float> a = original;
    for (Index at = 0; at < n * n; ++at) wide(at % n, at / n) = a(at % n, at / n);
    const auto factors = lu(wide, {.placement = placement()});
    for (Index at = 0; at < n * n; ++at) a(at % n, at / n) = wide(at % n, at / n);
    EXPECT_TRUE(is_near(recomposed(a, factors.pivots()), original, 20));
  });
}

TEST(LuArguments, MisuseIsRefused) {
  Dense<double> a(3, 5, 1.0);
  Dense<double> b(3, 1, 7.0);
  const auto wide = lu(view(a.values.data(), 3, 5, 3));
  expect_refusal("not square", [&] { wide.solve(b.view()); });

  Dense<double> ones(3, 3, 1.0);
  const auto singular = lu(ones.view());
  expect_refusal("singular: U(2, 2)", [&] { singular.solve(b.view()); });
  expect_refusal("b is 2 x 1", [&] { singular.solve(b.view().block(0, 0, 2, 1)); });
  EXPECT_TRUE(is_near(b, Dense<double>(3, 1, 7.0), 0));

  Dense<double> one(1, 1, 2.0);
  expect_refusal("b overlaps the factors", [&] { return lu(one.view()).solve(one.view()); });
  EXPECT_EQ(lu(View<double>{}).status(), Status::success);
}

}  // namespace
}  // namespace starling::tests
