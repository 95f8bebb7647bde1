#include "algorithms/dense/refinement.hpp"

#include "tests/dense.hpp"

namespace starling::tests {
namespace {

/// The identity, with an inverse that is far off in some rows. Each costs GMRES one step.
class Refinement : public testing::Test {
 protected:
  using T = std::complex<double>;
  static constexpr Index n = 200;

  algorithms::Refined solve(Index wrong_rows, double deadline) {
    const auto scaling = [](auto factor) {
      return [factor](View<const T> from, View<T> to) {
        for (Index j = 0; j < from.columns; ++j) {
          for (Index i = 0; i < n; ++i) to(i, j) = factor(i) * from(i, j);
        }
      };
    };
    const auto inverse = [&](Index i) {
      return i < wrong_rows ? std::polar(2.0, static_cast<double>(i + 1)) : 1;
    };
    Dense<T> residual(n, 2);
    return algorithms::refine<T>(
        {expected_.view(), x_.view(), 1, scaling([](Index /*i*/) { return 1.0; }), scaling(inverse),
         epsilon<T>, algorithms::accepted_error(n, epsilon<T>), deadline},
        residual.view());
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
