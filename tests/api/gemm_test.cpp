#include "tests/api/far_columns.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

class Gemm : public ScenarioTest {
 protected:
  template <class T>
  static Report run(T alpha, Dense<T>& a, Dense<T>& b, T beta, Dense<T>& c, Index tile,
                    Operation op_a = Operation::none, Operation op_b = Operation::none) {
    return gemm(alpha, {PlacedDense(a, memory()).view, op_a}, {PlacedDense(b, memory()).view, op_b},
                beta, PlacedDense(c, memory()).view, {.tile = tile, .placement = placement()});
  }
};
INSTANTIATE_TEST_SUITE_P(, Gemm, scenarios, scenario_name);

TEST_P(Gemm, MatchesPlainLoopsOverShapesStridesAndTiles) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 27; ++trial) {
      const Index m = between(random_, 1, 40);
      const Index n = between(random_, 1, 40);
      const Index k = between(random_, 1, 40);
      const Index tile = trial % 4 == 0 ? 0 : between(random_, 5, 24);
      const auto op_a = static_cast<Operation>(trial % 3);
      const auto op_b = static_cast<Operation>(trial / 3 % 3);
      SCOPED_TRACE(testing::Message() << m << " x " << n << " x " << k << ", tile " << tile);
      auto a = op_a == Operation::none ? Dense<T>(m, k, random_) : Dense<T>(k, m, random_);
      auto b = op_b == Operation::none ? Dense<T>(k, n, random_) : Dense<T>(n, k, random_);
      Dense<T> c(m, n, random_);
      const T alpha = random_scalar<T>(random_);
      const T beta = random_scalar<T>(random_);
      const Dense<T> expected = product(alpha, a, b, beta, c, op_a, op_b);
      run(alpha, a, b, beta, c, tile, op_a, op_b);
      EXPECT_TRUE(is_near(c, expected, 100));
    }
  });
}

// Such products are shared with the team, or cross the bus in a few block columns.
TEST_P(Gemm, MiddlingProductsMatchPlainLoops) {
  for_each_scalar([&]<class T>(T zero) {
    for (int trial = 0; trial < 4; ++trial) {
      const bool is_wide = trial % 2 == 0;
      const Index m = is_wide ? between(random_, 380, 420) : between(random_, 60, 130);
      const Index n = is_wide ? between(random_, 380, 420) : between(random_, 60, 130);
      const Index k = is_wide ? between(random_, 2, 4) : between(random_, 40, 70);
      const auto op_a = static_cast<Operation>(random_() % 3);
      const auto op_b = static_cast<Operation>(random_() % 3);
      auto a = op_a == Operation::none ? Dense<T>(m, k, random_) : Dense<T>(k, m, random_);
      auto b = op_b == Operation::none ? Dense<T>(k, n, random_) : Dense<T>(n, k, random_);
      Dense<T> c(m, n, random_);
      const T beta = trial < 2 ? zero : random_scalar<T>(random_);
      const Dense<T> expected = product(T{2}, a, b, beta, c, op_a, op_b);
      run(T{2}, a, b, beta, c, 0, op_a, op_b);
      EXPECT_TRUE(is_near(c, expected, 100 + 10 * static_cast<double>(k)))
          << m << " x " << n << " x " << k;
    }
  });
}

TEST_P(Gemm, LargeProductWithTheModelsTilesIsExactOnIntegers) {
  constexpr Index m = 1501;
  constexpr Index n = 1203;
  constexpr Index k = 707;
  Dense<double> a(m, k, 0, 3);
  Dense<double> b(k, n);
  Dense<double> c(m, n, 1, 1);
  Dense<double> v(n, 1);
  for (Dense<double>* each : {&a, &b, &v}) {
    each->for_each([&](double& entry) { entry = static_cast<double>(random_() % 7) - 3; });
  }
  const Dense<double> expected = product(2.0, a, product(b, v), 1.0, product(c, v));
  const Report report = run(2.0, a, b, 1.0, c, 0);
  EXPECT_TRUE(is_near(product(c, v), expected, 0));
  EXPECT_EQ(report.cpu().flops + report.cuda().flops, 2.0 * m * n * k);
  EXPECT_EQ((placement() == Placement::gpu ? report.cpu() : report.cuda()).tasks *
                (placement() == Placement::automatic ? 0 : 1),
            0);
}

TEST_P(Gemm, ReadsNeitherCWhenBetaIsZeroNorAWhenAlphaIsZero) {
  for_each_scalar([&]<class T>(T zero) {
    for (const Index tile : {0, 4}) {
      Dense<T> a(9, 7, random_);
      Dense<T> b(7, 10, random_);
      Dense<T> c(9, 10, not_a_number<T>, 2);
      run(T{1}, a, b, zero, c, tile);
      EXPECT_TRUE(is_near(c, product(a, b), 20));

      const Dense<T> doubled = product(zero, a, b, T{2}, c);
      Dense<T> spoilt(9, 7, not_a_number<T>);
      run(zero, spoilt, b, T{2}, c, tile);
      EXPECT_TRUE(is_near(c, doubled, 0));

      Dense<T> no_columns(9, 0);
      Dense<T> no_rows(0, 10);
      c(3, 3) = not_a_number<T>;
      run(T{1}, no_columns, no_rows, zero, c, tile);
      EXPECT_TRUE(is_near(c, Dense<T>(9, 10), 0));
    }
  });
}

TEST_P(Gemm, TakesBlocksOfOneArray) {
  Dense<double> all(30, 30, random_);
  Dense<double> expected = all;
  for (Index j = 10; j < 30; ++j) {
    for (Index i = 10; i < 30; ++i) {
      for (Index k = 0; k < 10; ++k) expected(i, j) -= all(i, k) * all(j, k);
    }
  }
  {
    const PlacedDense placed(all, memory());
    const View<double> left = placed.view.block(10, 0, 20, 10);
    gemm(-1, left, transposed(left), 1, placed.view.block(10, 10, 20, 20),
         {.tile = 7, .placement = placement()});
  }
  EXPECT_TRUE(is_near(all, expected, 50));
}

TEST_P(Gemm, SmallIntegersAreExactEveryTime) {
  Dense<float> a(37, 37);
  a.for_each([&](float& entry) { entry = static_cast<float>(between(random_, -4, 4)); });
  const Dense<float> expected = product(a, a);
  for (int repeat = 0; repeat < 100; ++repeat) {
    Dense<float> c(37, 37, not_a_number<float>);
    run(1.0F, a, a, 0.0F, c, 13);
    ASSERT_TRUE(is_near(c, expected, 0)) << repeat;
  }
}

TEST_P(Gemm, ReachesOffsetsBeyond32Bits) {
  if (memory() != Memory::pageable) GTEST_SKIP() << "the array would take 32 GiB";
  with_far_columns(2, [&](View<float> wide) {
    const Index n = wide.columns;
    Dense<float> a(n, n, random_);
    Dense<float> c(n, n);
    for (Index at = 0; at < n * n; ++at) wide(at % n, at / n) = a(at % n, at / n);
    gemm(1, wide.block(0, 0, n, n), a.view(), 0, wide.block(n, 0, n, n),
         {.placement = placement()});
    for (Index at = 0; at < n * n; ++at) c(at % n, at / n) = wide(n + at % n, at / n);
    EXPECT_TRUE(is_near(c, product(a, a), 20));
  });
}

TEST(GemmArguments, EmptyProductTouchesNothing) {
  const double* nothing = nullptr;
  Dense<double> b(4, 5, 1.0);
  EXPECT_EQ(gemm(1, view(nothing, 0, 4), b.view(), 0, View<double>{nullptr, 0, 5, 0}).cpu().tasks,
            0);
}

TEST(GemmArguments, MisuseIsRefusedByNameBeforeAnythingIsWritten) {
  Dense<double> a(4, 4, 1.0);
  Dense<double> c(4, 4, 7.0);
  const View<double> square = a.view();
  const auto into_c = [&](View<double> left, View<double> right, const GemmOptions& options = {}) {
    return [=, &c] { gemm(1, left, right, 0, c.view(), options); };
  };
  expect_refusal("(lda) of 3", into_c({square.data, 4, 4, 3}, square));
  expect_refusal("b is a null pointer", into_c(square, {nullptr, 4, 4, 4}));
  expect_refusal("a has a negative size", into_c({square.data, -4, 4, 4}, square));
  expect_refusal("b is 3 x 4", into_c(square, square.block(0, 0, 3, 4)));
  expect_refusal("c is 4 x 4, and must be 4 x 2", into_c(square, square.block(0, 0, 4, 2)));
  expect_refusal("c overlaps b", into_c(square, c.view()));
  expect_refusal("options.tile", into_c(square, square, {.tile = -1}));
  expect_refusal("options.size", into_c(square, square, {.size = 4096}));
  expect_refusal("options.placement", into_c(square, square, {.placement = Placement{9}}));
  expect_refusal("cannot hold 4 x 5", [&] { view(a.values, 4, 5); });
  EXPECT_TRUE(is_near(c, Dense<double>(4, 4, 7.0), 0));
}

TEST(GemmArguments, OverlapIsFoundExactly) {
  Random random(3);
  std::vector<double> memory(200, 1.0);
  const auto random_view = [&](Index rows, Index columns, std::vector<int>& marks) {
    const View<double> made =
        view(&memory[between(random, 0, 40)], rows, columns, between(random, rows, 12));
    for (Index at = 0; at < rows * columns; ++at)
      ++marks[&made(at % rows, at / rows) - memory.data()];
    return made;
  };
  Dense<double> b(3, 4, 0.0);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<int> marks(memory.size());
    const View<double> a = random_view(2, 3, marks);
    const View<double> c = random_view(2, 4, marks);
    if (std::count(marks.begin(), marks.end(), 2) > 0) {
      expect_refusal("overlaps", [&] { gemm(1, a, b.view(), 1, c); });
    } else {
      gemm(1, a, b.view(), 1, c);
    }
  }
}

TEST(GemmArguments, OptionsFromAnOlderHeaderGetDefaults) {
  Dense<double> a(2, 2, 1.0);
  Dense<double> c(2, 2);
  gemm(1, a.view(), a.view(), 0, c.view(),
       {.size = offsetof(GemmOptions, placement), .placement = Placement{9}});
  EXPECT_TRUE(is_near(c, Dense<double>(2, 2, 2.0), 0));
}

}  // namespace
}  // namespace starling::tests
