// What follows from LU's and Cholesky's factors: determinant, inverse and condition.
#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {
namespace {

class Inverse : public ScenarioTest {
 protected:
  template <class T>
  static void expect_inverse(const Dense<T>& a, const Dense<T>& inverse) {
    Dense<T> identity(a.rows, a.rows);
    for (Index i = 0; i < a.rows; ++i) identity(i, i) = 1;
    EXPECT_TRUE(is_near(product(a, inverse), identity, 20));
    EXPECT_TRUE(is_near(inverse, inverse, 0));
  }

  template <class T>
  static Wide determinant_by_lapack(Dense<T> a) {
    Wide determinant = 1;
    for (Index i = 0; const int row : lapack::getrf(a)) {
      determinant *= row == i + 1 ? widened(a(i, i)) : -widened(a(i, i));
      ++i;
    }
    return determinant;
  }
};
INSTANTIATE_TEST_SUITE_P(, Inverse, scenarios, scenario_name);

TEST_P(Inverse, FromLu) {
  for_each_scalar([&]<class T>(T) {
    for (const Index tile : {0, 7, 16}) {
      const Index n = between(random_, 20, 40);
      Dense<T> a = unsymmetric<T>(n, random_);
      for (Index j = 0; j < n; ++j) std::swap(a(1, j), a(n - 1, j));
      Dense<T> factored = a, inverse(n, n, not_a_number<T>, 2);
      const PlacedDense placed(factored, memory());
      Matrix<T> owned(a.view());
      const LuOptions options{.tile = tile, .placement = placement()};
      const LuFactors<T> factors = tile == 7 ? lu(owned, options) : lu(placed.view, options);
      factors.invert(PlacedDense(inverse, memory()).view, {.tile = tile, .placement = placement()});
      expect_inverse(a, inverse);
      const auto [sign, log] = factors.log_determinant();
      EXPECT_LE(std::abs(widened(sign) * std::exp(static_cast<long double>(log)) /
                             determinant_by_lapack(a) -
                         1.0L),
                200 * epsilon<T>);
    }
  });
  Dense<double> ones(3, 3, 1.0), inverse(3, 3, 7.0);
  const LuFactors<double> singular = lu(ones.view());
  EXPECT_EQ(singular.log_determinant().sign, 0);
  EXPECT_EQ(singular.log_determinant().log, -HUGE_VAL);
  expect_refusal("singular", [&] { singular.invert(inverse.view()); });
  EXPECT_THAT(inverse.values, testing::Each(7));
}

TEST_P(Inverse, FromCholesky) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 4; ++trial) {
      const Index n = between(random_, 20, 40);
      const Options options{.tile = trial < 2 ? 0 : 9, .placement = placement()};
      const Dense<T> a = positive_definite<T>(n, random_);
      Dense<T> factored = a, inverse(n, n, not_a_number<T>, 2);
      const PlacedDense placed(factored, memory());
      const CholeskyFactor<T> factor = cholesky(static_cast<Triangle>(trial % 2), placed.view);
      factor.invert(PlacedDense(inverse, memory()).view, options);
      expect_inverse(a, inverse);
      EXPECT_NEAR(factor.log_determinant(),
                  static_cast<double>(std::log(determinant_by_lapack(a).real())), 200 * epsilon<T>);
      const double norm_of_a = norm(Norm::one, a.view());
      const double ratio = factor.reciprocal_condition(norm_of_a, options) * norm_of_a *
                           norm(Norm::one, inverse.view());
      EXPECT_TRUE(ratio > 0.999 && ratio < 3) << ratio;
    }
  });
}

}  // namespace
}  // namespace starling::tests
