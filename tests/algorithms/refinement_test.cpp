#include "algorithms/refinement.hpp"

#include "tests/dense.hpp"

namespace starling::tests {
namespace {

/// A diagonal system with an inverse that is far off in some rows. Each costs GMRES one step.
class Refinement : public testing::Test {
 protected:
  using T = std::complex<double>;
  static constexpr Index n = 200;

  algorithms::Refined solve(Index wrong_rows, double deadline) {
    std::vector<double> diagonal;
    std::vector<double> row_scales;
    const std::vector<double> column_scales(n, 1);
    Dense<T> b = expected_;
    for (int i = 0; i < n; ++i) {
      diagonal.push_back(std::ldexp(1.0, i % 7 * 20));
      row_scales.push_back(1 / diagonal[i]);
      for (const Index j : {0, 1}) b(i, j) *= diagonal[i];
    }
    const auto scaling = [](auto factor) {
      return [factor](View<const T> from, View<T> to) {
        for (Index j = 0; j < from.columns; ++j) {
          for (Index i = 0; i < n; ++i) to(i, j) = factor(i) * from(i, j);
        }
      };
    };
    const auto inverse = [&](Index i) {
      return row_scales[i] * (i < wrong_rows ? std::polar(2.0, static_cast<double>(i + 1)) : 1);
    };
    return algorithms::refine<T>({b.view(),
                                  x_.view(),
                                  std::ranges::max(diagonal),
                                  scaling([&](Index i) { return diagonal[i]; }),
                                  scaling(inverse),
                                  {row_scales, column_scales, 1},
                                  deadline});
  }

  Random random_{9};
  Dense<T> expected_{n, 2, random_};
  Dense<T> x_{n, 2};
};

TEST_F(Refinement, GmresConvergesWherePlainStepsDiverge) {
  for (const Index wrong_rows : {1, 4, 12}) {
    const algorithms::Refined refined = solve(wrong_rows, HUGE_VAL);
    EXPECT_TRUE(refined.converged);
    EXPECT_GE(refined.gmres_steps, wrong_rows);
    EXPECT_LE(refined.gmres_steps, 3 * (wrong_rows + 1));  // Rounding may ask for a restart.
    EXPECT_TRUE(is_near(x_, expected_, 16)) << wrong_rows;
  }
}

TEST_F(Refinement, SlowGmresEndsAtItsDeadlineOrItsLastStep) {
  for (const auto& [deadline, steps] : {std::pair{-HUGE_VAL, 3}, {HUGE_VAL, 100}}) {
    const algorithms::Refined refined = solve(n, deadline);
    EXPECT_FALSE(refined.converged);
    EXPECT_EQ(refined.gmres_steps, steps);
  }
}

}  // namespace
}  // namespace starling::tests
