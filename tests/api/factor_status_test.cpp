// What LU and Cholesky say of numbers that are not finite, and the vectors that their solves take.
#include "tests/api/placed.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {
namespace {

using FactorStatus = ScenarioTest;
INSTANTIATE_TEST_SUITE_P(, FactorStatus, scenarios, scenario_name);

template <class T>
T spoiler(int trial) {
  const Real<T> bad =
      trial % 2 == 0 ? std::real(not_a_number<T>) : std::numeric_limits<Real<T>>::infinity();
  if constexpr (is_complex<T>) {
    if (trial % 4 >= 2) return {1, bad};
  }
  return bad;
}

// Zeros around it give it the least chance to spread.
TEST_P(FactorStatus, LuFindsANaNOrAnInfinityAnywhere) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 36; ++trial) {
      const Index rows = between(random_, 1, 40);
      const Index columns = trial % 3 == 0 ? rows : between(random_, 1, 40);
      Dense<T> a(rows, columns);
      for (Index i = 0; i < std::min(rows, columns); ++i) a(i, i) = 1;
      const LuOptions options{.tile = trial % 5 == 0 ? 0 : between(random_, 4, 12),
                              .placement = placement(),
                              .pivoting = trial < 24 ? Pivoting::partial : Pivoting::none};
      Dense<T> sound = a;
      EXPECT_EQ(lu(PlacedDense(sound, memory()).view, options).status(), Status::success);
      const Index i = between(random_, 0, rows - 1);
      const Index j = between(random_, 0, columns - 1);
      a(i, j) = spoiler<T>(trial);
      SCOPED_TRACE(testing::Message()
                   << trial << ": " << i << ", " << j << " of " << rows << " x " << columns);
      Matrix<T> owned(a.view());
      EXPECT_EQ(lu(owned, options).status(), Status::not_finite);
      EXPECT_EQ(lu(PlacedDense(a, memory()).view, options).status(), Status::not_finite);
    }
  });
}

TEST_P(FactorStatus, CholeskyFindsThemInItsTriangleAlone) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 12; ++trial) {
      const Index n = between(random_, 2, 40);
      const Index j = between(random_, 0, n - 2);
      const Index i = trial % 6 < 2 ? j : between(random_, j + 1, n - 1);
      for (const Triangle stored : {Triangle::lower, Triangle::upper}) {
        Dense<T> a = positive_definite<T>(n, random_);
        a(i, j) = spoiler<T>(i == j ? trial % 2 : trial);
        const CholeskyOptions options{.tile = trial % 3 == 0 ? 0 : 8, .placement = placement()};
        EXPECT_EQ(cholesky(stored, PlacedDense(a, memory()).view, options).status(),
                  stored == Triangle::lower || i == j ? Status::not_finite : Status::success)
            << trial;
      }
    }
  });
}

TEST_P(FactorStatus, FactorsFromElsewhereHaveTheirDiagonalChecked) {
  const std::vector<std::int32_t> pivots{1, 2, 3};
  for (const double entry : {0.0, not_a_number<double>}) {
    Dense<double> a(3, 3, 1.0);
    a(1, 1) = entry;
    const PlacedDense placed(a, memory());
    const auto factor = cholesky_factor(Triangle::lower, placed.view);
    EXPECT_EQ(factor.status(), entry == 0 ? Status::not_positive_definite : Status::not_finite);
    EXPECT_EQ(factor.info(), 2);
    EXPECT_EQ(lu_factors(placed.view, pivots).status(),
              entry == 0 ? Status::singular : Status::not_finite);
  }
}

TEST(FactorSolve, TakesContainersAndPointers) {
  std::vector<double> a{4, 2, 1, 3};
  const auto factors = lu(view(a, 2, 2));
  std::vector<double> b{6, 8};
  factors.solve(b);
  EXPECT_THAT(b, testing::ElementsAre(1, 2));
  std::array<double, 2> c{8, 7};
  factors.solve(Operation::transpose, c.data());
  EXPECT_THAT(c, testing::ElementsAre(1, 2));
  expect_refusal("b has 4 entries", [&] { factors.solve(a); });

  std::vector<double> positive{4, 2, 2, 2};
  b = {8, 6};
  cholesky(Triangle::lower, view(positive, 2, 2)).solve(std::span(b));
  EXPECT_THAT(b, testing::ElementsAre(1, 2));
}

}  // namespace
}  // namespace starling::tests
