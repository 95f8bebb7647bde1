// Products on the 8-bit tensor cores, through the calls that use them.
#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"
#include "tests/hard_products.hpp"

namespace starling::tests {
namespace {

constexpr Arithmetic emulated = Arithmetic::emulated;

TEST(ArithmeticOption, IsCheckedAndLeavesTheCoresAlone) {
  Dense<double> a(3, 3, 2.0);
  Dense<double> c(3, 3);
  expect_refusal("options.arithmetic", [&] {
    return gemm(1, a.view(), a.view(), 0, c.view(), {.arithmetic = Arithmetic{3}});
  });
  if (!obstacle(Placement::cpu).empty()) return;
  const Report report = gemm(1, a.view(), a.view(), 0, c.view(),
                             {.placement = Placement::cpu, .arithmetic = emulated});
  EXPECT_TRUE(is_near(c, Dense<double>(3, 3, 12.0), 0));
  EXPECT_EQ(report.emulated_flops(), 0);
}

class Emulated : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string why = obstacle(Placement::gpu); !why.empty()) GTEST_SKIP() << why;
    if (system_info().gpus.front().compute_capability < 75) GTEST_SKIP() << "no 8-bit tensor cores";
  }

  /// The matrix whose op() is `a`.
  template <class T>
  static Dense<T> stored_for(Operation operation, const Dense<T>& a) {
    if (operation == Operation::none) return a;
    Dense<T> stored(a.columns, a.rows, T{0}, 1);
    for (Index j = 0; j < a.rows; ++j) {
      for (Index i = 0; i < a.columns; ++i) stored(i, j) = narrowed<T>(a.at(operation, i, j));
    }
    return stored;
  }

  template <class T>
  Report multiply(const Factors<T>& factors, Dense<T>& c, Arithmetic arithmetic = emulated,
                  T alpha = 1, T beta = 0) {
    const auto op_a = static_cast<Operation>(between(random_, 0, 2));
    const auto op_b = static_cast<Operation>(between(random_, 0, 2));
    const auto memory = static_cast<Memory>(between(random_, 0, 3));
    Dense<T> a = stored_for(op_a, factors.a);
    Dense<T> b = stored_for(op_b, factors.b);
    return gemm(alpha, {PlacedDense(a, memory).view, op_a}, {PlacedDense(b, memory).view, op_b},
                beta, PlacedDense(c, memory).view,
                {.tile = Index{1} << 20, .placement = Placement::gpu, .arithmetic = arithmetic});
  }

  template <class T>
  double worst_excess(const Factors<T>& factors, const Dense<T>& c, int samples) {
    double worst = 0;
    for (int sample = 0; sample < samples; ++sample) {
      const Index i = sample == 0 ? c.rows - 1 : between(random_, 0, c.rows - 1);
      const Index j = sample == 0 ? c.columns - 1 : between(random_, 0, c.columns - 1);
      const double excess = factors.excess(i, j, c(i, j));
      worst = std::isnan(excess) ? HUGE_VAL : std::max(worst, excess);
    }
    return worst;
  }

  Random random_{18};
};

TEST_F(Emulated, ProductsKeepTheBoundOnAnyData) {
  for_each_scalar([&]<class T>(T) {
    for (int kind = 0; kind < kinds_of_data; ++kind) {
      SCOPED_TRACE(kind);
      const auto data = static_cast<Data>(kind);
      const Factors<T> factors(data, between(random_, 100, 300), between(random_, 100, 300),
                               between(random_, 400, 600), random_);
      Dense<T> c(factors.a.rows, factors.b.columns, not_a_number<T>, 1);
      const Report report = multiply(factors, c);
      // cuBLAS proves nothing. After one huge term, its roundings add up to about the bound.
      const double allowed = data == Data::integers ? 0 : report.emulated_flops() > 0 ? 1 : 3;
      EXPECT_LE(worst_excess(factors, c, 200), allowed);
      EXPECT_TRUE(report.emulated_flops() == report.cuda().flops || !is_easy(data));
      EXPECT_TRUE(report.emulated_flops() == 0 || data != Data::graded_inner_index);
    }
  });
}

TEST_F(Emulated, EveryEntryOfAnyShapeIsRight) {
  for_each_scalar([&]<class T>(T) {
    for (const auto [m, n, k] : {std::array<Index, 3>{1, 1, 1},
                                 {3, 2, 129},
                                 {257, 513, 31},
                                 {2400, 300, 40},
                                 {40, 4500, 20},
                                 {5, 4, 140'000}}) {
      SCOPED_TRACE(testing::Message() << m << " x " << n << " x " << k);
      const Factors<T> factors(Data::integers, m, n, k, random_);
      Dense<T> c(m, n, T{3}, 2);
      Dense<T> expected = c;
      multiply(factors, expected, Arithmetic::native, T{-2}, T{5});
      EXPECT_GT(multiply(factors, c, emulated, T{-2}, T{5}).emulated_flops(), 0);
      EXPECT_TRUE(is_near(c, expected, 0));
    }
  });
}

TEST_F(Emulated, ADepthBeyondOnePassKeepsTheBound) {
  const Factors<double> factors(Data::normal, 3, 3, 140'000, random_);
  Dense<double> c(3, 3);
  EXPECT_GT(multiply(factors, c).emulated_flops(), 0);
  EXPECT_LE(worst_excess(factors, c, 9), 1);
}

TEST_F(Emulated, NaNsAndInfinitiesSpreadAsInCublas) {
  for (const double odd : {not_a_number<double>, HUGE_VAL}) {
    Factors<double> factors(Data::integers, 40, 30, 300, random_);
    factors.b.for_each([](double& entry) { entry = std::abs(entry) + 1; });
    factors.a(7, 9) = odd;
    Dense<double> c(40, 30, not_a_number<double>);
    EXPECT_EQ(multiply(factors, c).emulated_flops(), 0);
    const Dense<double> expected = product(factors.a, factors.b);
    for (Index j = 0; j < c.columns; ++j) {
      EXPECT_THAT(c(7, j), testing::NanSensitiveDoubleEq(odd));
      EXPECT_EQ(c(8, j), expected(8, j));
    }
  }
}

TEST_F(Emulated, NativeAndReproducibleCallsNeverAre) {
  constexpr Index n = 1024;
  std::vector<float> a(n * n, 1);
  std::vector<float> c(n * n);
  const Placed ones(a, Memory::device);
  const Placed result(c, Memory::device);
  const auto share = [&](const GemmOptions& options) {
    const View<float> factor = view(ones.span().data(), n, n);
    return gemm(1, factor, factor, 0, view(result.span().data(), n, n), options).emulated_flops();
  };
  EXPECT_GT(share({.arithmetic = emulated}), 0);
  EXPECT_EQ(share({.arithmetic = Arithmetic::native}), 0);
  EXPECT_EQ(share({.reproducible = true, .arithmetic = emulated}), 0);
}

TEST_F(Emulated, FactorizationsAndTheirSolvesAgreeWithLapack) {
  constexpr Index n = 700;
  for_each_scalar([&]<class T>(T) {
    Dense<T> a(n, n, random_);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < j; ++i) a(j, i) = narrowed<T>(conj(widened(a(i, j) /= 60)));
      a(j, j) = 1;
    }
    const Dense<T> b(n, 70, random_);
    Dense<T> expected = b;
    Dense<T> by_lapack = a;
    lapack::getrs(Operation::none, by_lapack, lapack::getrf(by_lapack), expected);
    const auto check = [&](const auto& factors, auto... operation) {
      Dense<T> x = b;
      const Report solve =
          factors.solve(operation..., x.view(),
                        {.tile = 300, .placement = Placement::gpu, .arithmetic = emulated});
      EXPECT_GT(factors.report().emulated_flops(), 0.4 * factors.report().cuda().flops);
      EXPECT_GT(solve.emulated_flops(), 0);
      EXPECT_TRUE(is_near(x, expected, 200));
    };
    for (const Operation operation : {Operation::none, Operation::adjoint}) {
      Dense<T> copy = a;
      check(lu(copy.view(), {.tile = 150, .placement = Placement::gpu, .arithmetic = emulated}),
            operation);
    }
    for (const Triangle stored : {Triangle::lower, Triangle::upper}) {
      Dense<T> copy = a;
      check(cholesky(stored, copy.view(),
                     {.tile = 300, .placement = Placement::gpu, .arithmetic = emulated}));
      by_lapack = a;
      lapack::potrf(stored, by_lapack);
      EXPECT_TRUE(is_near(copy, by_lapack, 20));
    }
  });
}

}  // namespace
}  // namespace starling::tests
