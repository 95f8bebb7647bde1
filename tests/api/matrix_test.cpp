#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

class OwnMatrix : public ScenarioTest {
 protected:
  /// Each is cut differently.
  template <class T>
  Matrix<T> upload(Dense<T>& a) {
    return Matrix<T>(PlacedDense(a, memory()).view,
                     {.tile = between(random_, 5, 19), .placement = placement()});
  }

  template <class T>
  static Dense<T> download(const Matrix<T>& a) {
    Dense<T> result(a.rows(), a.columns(), not_a_number<T>, 2);
    a.copy_to(PlacedDense(result, memory()).view, {.placement = placement()});
    return result;
  }
};
INSTANTIATE_TEST_SUITE_P(, OwnMatrix, scenarios, scenario_name);

TEST_P(OwnMatrix, ChainOfProductsTakesEffectInOrder) {
  for_each_scalar([&]<class T>(T zero) {
    Dense<T> p(41, 12, random_);
    Dense<T> y(41, 9, random_);
    const Matrix<T> basis = upload(p);
    Matrix<T> v = upload(y);
    Matrix<T> x(12, 9);
    const T step = static_cast<Real<T>>(-0.03);
    for (int pass = 0; pass < 4; ++pass) {
      gemm(1, adjoint(basis), v, 0, x, {.placement = placement()});
      gemm(step, basis, x, 1, v, {.placement = placement()});
      y = product(step, p, product(T{1}, p, y, zero, Dense<T>(12, 9), Operation::adjoint), T{1}, y);
    }
    EXPECT_TRUE(is_near(download(v), y, 100));
  });
}

TEST_P(OwnMatrix, MixesWithViews) {
  Dense<double> a(23, 31, random_);
  Dense<double> b(31, 17, random_);
  Dense<double> c(23, 17, not_a_number<double>, 1);
  const Matrix<double> own = upload(a);
  Matrix<double> result(23, 17);
  gemm(1, own, PlacedDense(b, memory()).view, 0, PlacedDense(c, memory()).view,
       {.tile = 6, .placement = placement()});
  gemm(1, own, PlacedDense(b, memory()).view, 1, result, {.placement = placement()});
  EXPECT_TRUE(is_near(c, product(a, b), 50));
  EXPECT_TRUE(is_near(download(result), c, 50));
}

TEST_P(OwnMatrix, GoesFromGemmIntoLuAndItsSolves) {
  for_each_scalar([&]<class T>(T) {
    Dense<T> g(33, 33, random_);
    const Dense<T> expected = product(T{1}, g, g, T{1}, g);
    const Matrix<T> factor = upload(g);
    Matrix<T> a = upload(g);
    gemm(1, factor, factor, 1, a, {.placement = placement()});
    const auto factors = lu(a, {.tile = between(random_, 0, 1) * 7, .placement = placement()});

    Dense<T> b = product(expected, Dense<T>(33, 11, random_));
    Matrix<T> x = upload(b);
    factors.solve(x, {.tile = 4, .placement = placement()});
    Dense<T> in_view = b;
    factors.solve(PlacedDense(in_view, memory()).view, {.placement = placement()});
    EXPECT_TRUE(is_near(recomposed(download(a), factors.pivots()), expected, 500));
    EXPECT_TRUE(is_near(product(expected, download(x)), b, 3000));
    EXPECT_TRUE(is_near(product(expected, in_view), b, 3000));
  });
}

TEST(OwnMatrixLife, StartsAsZerosAndMayGoWhileItsTasksRun) {
  EXPECT_THAT(Matrix<float>(2, 3).to_vector(), testing::ElementsAre(0, 0, 0, 0, 0, 0));
  EXPECT_TRUE(Matrix<float>(0, 3).to_vector().empty());
  Matrix<double> c(300, 300);
  {
    Dense<double> ones(300, 300, 1.0);
    const Matrix a(ones.view());
    gemm(1, a, a, 0, c);
  }
  wait();
  EXPECT_THAT(c.to_vector(), testing::Each(300.0));
}

TEST(OwnMatrixLife, MisuseIsRefused) {
  Matrix<double> a(3, 3);
  Dense<double> other(3, 2);
  expect_refusal("negative size", [] { Matrix<double>(-1, 2); });
  expect_refusal("too large", [] { Matrix<double>(Index{1} << 40, Index{1} << 40); });
  EXPECT_THROW(Matrix<double>(1 << 22, 1 << 22), Error);
  expect_refusal("source is 3 x 2", [&] { a.assign(other.view()); });
  expect_refusal("target is 3 x 2", [&] { a.copy_to(other.view()); });
  expect_refusal("c is the same Matrix as a", [&] { gemm(1, a, a, 0, a); });
  EXPECT_TRUE(Matrix<float>(Index{1} << 40, 0).to_vector().empty());
  Dense<double> one(1, 1, 2.0);
  Matrix factored(one.view());
  const auto factors = lu(factored);
  factored.assign(one.view());
  expect_refusal("overwritten", [&] { factors.solve(one.view()); });
  const Matrix<double> taken = std::move(a);
  expect_refusal("moved from", [&] { return lu(a); });  // NOLINT(bugprone-use-after-move)
}

}  // namespace
}  // namespace starling::tests
