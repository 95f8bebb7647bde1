#include <algorithm>

#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

constexpr std::array all_norms{Norm::one, Norm::infinity, Norm::frobenius, Norm::max};

/// Long double has the range for the squares of all doubles.
template <class T>
long double plain_norm(Norm which, const Dense<T>& a) {
  std::vector<long double> of_column(a.columns + 1);
  std::vector<long double> of_row(a.rows + 1);
  long double squares = 0;
  long double largest = 0;
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      const long double size = std::abs(widened(a(i, j)));
      of_column[j] += size;
      of_row[i] += size;
      squares += size * size;
      largest = std::max(largest, size);
    }
  }
  if (which == Norm::frobenius) return std::sqrt(squares);
  if (which == Norm::max) return largest;
  const auto& sums = which == Norm::one ? of_column : of_row;
  return *std::max_element(sums.begin(), sums.end());
}

template <class T, class Entry>
Dense<T> tabulated(const Dense<T>& like, Entry entry) {
  Dense<T> result(like.rows, like.columns);
  for (Index j = 0; j < like.columns; ++j) {
    for (Index i = 0; i < like.rows; ++i) result(i, j) = narrowed<T>(entry(i, j));
  }
  return result;
}

class Elementwise : public ScenarioTest {
 protected:
  Index some_tile() { return between(random_, 0, 2) == 0 ? 0 : between(random_, 4, 19); }
  Options some_options() { return {.tile = some_tile(), .placement = placement()}; }

  /// Lends `a` to `use` as a view or as a `Matrix` with cuts of its own, and takes it back.
  template <class T, class Use>
  void lend(Dense<T>& a, Use use) {
    const PlacedDense placed(a, memory());
    if (between(random_, 0, 1) == 0) return use(placed.view);
    Matrix<T> own(placed.view, some_options());
    use(own);
    own.copy_to(placed.view);
  }

  /// Calls `check` with a zero of each type and many shapes, among them empty and thin ones.
  template <class Check>
  void for_each_shape(Check check) {
    for_each_scalar([&](auto zero) {
      const auto extent = [&] { return between(random_, 0, between(random_, 0, 3) == 0 ? 2 : 45); };
      for (int round = 0; round < 25; ++round) {
        const Index rows = extent();
        const Index columns = extent();
        SCOPED_TRACE(testing::Message() << rows << " x " << columns);
        check(zero, rows, columns);
      }
    });
  }

  template <class T>
  T some_factor() {
    const Index kind = between(random_, 0, 3);
    return kind == 0 ? T{0} : kind == 1 ? T{1} : random_scalar<T>(random_);
  }

  template <class T, class A>
  static void expect_norms(const Dense<T>& a, const A& lent, const Options& options) {
    for (const Norm which : all_norms) {
      const auto expected = static_cast<Real<T>>(plain_norm(which, a));
      const Real<T> got = norm(which, lent, options);
      const double slack = (4 + std::sqrt(static_cast<double>(a.values.size()))) * epsilon<double>;
      const double bound =
          (slack + epsilon<T>)*expected + static_cast<double>(std::max(a.rows, a.columns)) *
                                              std::numeric_limits<Real<T>>::denorm_min();
      EXPECT_TRUE(std::isinf(expected) ? got == expected : std::abs(got - expected) <= bound)
          << "norm " << static_cast<int>(which) << " is " << got << ", not " << expected;
    }
  }

  template <class T>
  void expect_norms(Dense<T> a) {
    lend(a, [&](auto& lent) { expect_norms(a, lent, some_options()); });
  }
};
INSTANTIATE_TEST_SUITE_P(, Elementwise, scenarios, scenario_name);

TEST_P(Elementwise, Copies) {
  for_each_shape([&]<class T>(T, Index rows, Index columns) {
    Dense<T> a(rows, columns, random_);
    const Dense<T> expected = a;
    Dense<T> b(rows, columns, not_a_number<T>, 2);
    // Unqualified and with three arguments, where `std::copy` competes.
    lend(a, [&](auto& from) { lend(b, [&](auto& to) { copy(from, to, some_options()); }); });
    EXPECT_TRUE(is_near(a, expected, 0));
    EXPECT_TRUE(is_near(b, expected, 0));
  });
}

TEST_P(Elementwise, AddsWithoutReadingWhatZeroMultiplies) {
  for_each_shape([&]<class T>(T zero, Index rows, Index columns) {
    const T alpha = some_factor<T>();
    const T beta = some_factor<T>();
    Dense<T> a(rows, columns, random_);
    Dense<T> b(rows, columns, random_);
    const Dense<T> expected = tabulated(b, [&](Index i, Index j) {
      return widened(alpha) * widened(a(i, j)) + widened(beta) * widened(b(i, j));
    });
    if (alpha == zero) a.for_each([](T& entry) { entry = not_a_number<T>; });
    if (beta == zero) b.for_each([](T& entry) { entry = not_a_number<T>; });
    lend(a, [&](auto& from) {
      lend(b, [&](auto& to) { add(alpha, from, beta, to, some_options()); });
    });
    EXPECT_TRUE(is_near(b, expected, 8));
  });
}

TEST_P(Elementwise, Scales) {
  for_each_shape([&]<class T>(T zero, Index rows, Index columns) {
    const T alpha = some_factor<T>();
    Dense<T> a(rows, columns, random_);
    const Dense<T> expected =
        tabulated(a, [&](Index i, Index j) { return widened(alpha) * widened(a(i, j)); });
    if (alpha == zero) a.for_each([](T& entry) { entry = not_a_number<T>; });
    lend(a, [&](auto& lent) { scale(alpha, lent, some_options()); });
    EXPECT_TRUE(is_near(a, expected, 4));
  });
}

TEST_P(Elementwise, ScalesRows) {
  for_each_shape([&]<class T>(T, Index rows, Index columns) {
    Dense<T> h(rows, 1, random_);
    Dense<T> a(rows, columns, random_);
    const Dense<T> expected =
        tabulated(a, [&](Index i, Index j) { return widened(h(i, 0)) * widened(a(i, j)); });
    lend(h, [&](auto& factors) {
      lend(a, [&](auto& lent) { scale_rows(factors, lent, some_options()); });
    });
    EXPECT_TRUE(is_near(a, expected, 4));
  });
}

TEST_P(Elementwise, NormsMatchPlainLoops) {
  for_each_shape([&]<class T>(T, Index rows, Index columns) {
    expect_norms(Dense<T>(rows, columns, random_));
  });
}

// These take each way in which the GPU deals out lines: a thread, a team or several blocks to a
// line, and more lines than the grid takes at once.
TEST_P(Elementwise, NormsOfTallWideAndSquareTiles) {
  const auto check = [&]<class T>(T, Index rows, Index columns) {
    SCOPED_TRACE(testing::Message() << rows << " x " << columns);
    Dense<T> a(rows, columns, T{0}, 1);
    std::uniform_real_distribution<Real<T>> uniform(-1, 1);
    a.for_each([&](T& entry) { entry = uniform(random_); });
    a(rows - 1, columns - 1) = 9;  // So that the last line counts.
    const PlacedDense placed(a, memory());
    for (const Index tile : {Index{0}, std::max(rows, columns), std::max(rows, columns) / 2 + 1})
      expect_norms(a, placed.view, {.tile = tile, .placement = placement()});
  };
  for (const auto& shape : {std::pair{20'001, 3}, {9'000, 37}, {530, 530}}) {
    check(double{}, shape.first, shape.second);
    check(std::complex<float>{}, shape.second, shape.first);
  }
  check(float{}, 530'000, 1);
  check(float{}, 1, 530'000);
}

TEST_P(Elementwise, NormsKeepTheirRange) {
  for_each_scalar([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    // From subnormal to overflowing sums, and astride the bounds where squares begin to be scaled.
    for (const int exponent :
         {Limits::min_exponent - 10, Limits::min_exponent + 10, Limits::min_exponent / 2,
          Limits::max_exponent / 2 - 25, Limits::max_exponent - 8, Limits::max_exponent - 1}) {
      SCOPED_TRACE(exponent);
      Dense<T> a(21, 13, random_);
      a.for_each([&](T& entry) { entry *= std::ldexp(Real<T>{1}, exponent); });
      expect_norms(a);
      a(20, 3) = 1;
      expect_norms(a);
    }
  });
}

TEST_P(Elementwise, NormsKeepNanAndInfinity) {
  for_each_shape([&]<class T>(T, Index rows, Index columns) {
    if (rows * columns == 0) return;
    constexpr Real<T> infinity = std::numeric_limits<Real<T>>::infinity();
    Dense<T> a(rows, columns, random_);
    const auto any_entry = [&]() -> T& {
      const Index i = between(random_, 0, rows - 1);
      return a(i, between(random_, 0, columns - 1));
    };
    any_entry() = -infinity;
    any_entry() = infinity;
    expect_norms(a);
    T& spoilt = any_entry() = not_a_number<T>;
    if constexpr (is_complex<T>) spoilt.imag(infinity);
    lend(a, [&](auto& lent) {
      for (const Norm which : all_norms) EXPECT_TRUE(std::isnan(norm(which, lent, some_options())));
    });
  });
}

TEST_P(Elementwise, NormsRepeatBitForBit) {
  Dense<double> a(300, 200, random_);
  const PlacedDense placed(a, memory());
  for (const Index tile : {0, 40}) {
    for (const Norm which : all_norms) {
      const Options options{.tile = tile, .placement = placement()};
      const double first = norm(which, placed.view, options);
      for (int again = 0; again < 5; ++again) EXPECT_EQ(norm(which, placed.view, options), first);
    }
  }
}

TEST_P(Elementwise, ChainTakesEffectInOrder) {
  Dense<double> ones(30, 20, 1.0);
  Matrix<double> sum(ones.view(), some_options());
  {
    Matrix<double> term(ones.view(), some_options());
    const Matrix<double> h(ones.view().block(0, 0, 30, 1), some_options());
    for (int pass = 0; pass < 10; ++pass) {
      copy(sum, term, some_options());
      scale_rows(h, term, some_options());
      scale(3, term, some_options());
      add(1, term, -1, sum, some_options());
    }
  }
  EXPECT_EQ(norm(Norm::one, sum), 30 * 1024);
  EXPECT_THAT(sum.to_vector(), testing::Each(1024.0));
}

TEST(ElementwiseCalls, DeduceTheirTypesBesideTheStandardLibrary) {
  using std::copy;
  using T = std::complex<float>;
  const std::vector<T> given{{3, 4}, {0, 1}};
  std::vector<T> values(2);
  copy(given.begin(), given.end(), values.begin());
  const View<const T> constant = view(given, 2, 1);
  const Matrix<T> own(constant);
  Options options;
  copy(own, view(values, 2, 1), options);
  add(2, constant, -1, view(values, 2, 1));
  scale_rows(constant, view(values, 2, 1));
  EXPECT_THAT(values, testing::ElementsAre(T(-7, 24), T(-1, 0)));
  static_assert(std::same_as<decltype(norm(Norm::max, constant)), float>);
  EXPECT_EQ(norm(Norm::max, constant), 5);
  EXPECT_EQ(norm(Norm::one, own), 6);
}

TEST(ElementwiseCalls, SmallHostViewsAreOneStepOnTheCpu) {
  if (const std::string why = obstacle(Placement::cpu); !why.empty()) GTEST_SKIP() << why;
  Dense<float> a(130, 130, 1.0F);  // Four tiles, if it were cut.
  const Report report = scale(2, a.view());
  EXPECT_EQ(report.cpu().tasks, 1);
  EXPECT_EQ(report.bytes_to_gpu(), 0);
}

TEST(ElementwiseCalls, MisuseIsRefusedBeforeAnythingIsWritten) {
  Dense<double> storage(6, 6, 2.0);
  const View<double> all = storage.view();
  const View<double> top = all.block(0, 0, 3, 3);
  const View<double> below = all.block(3, 0, 3, 3);
  Matrix<double> own(top);
  expect_refusal("copy: b is 6 x 6, and must be 3 x 3", [&] { copy(own, all); });
  expect_refusal("add: b is 3 x 3, and must be 6 x 6", [&] { add(0, all, 0, own); });
  expect_refusal("scale_rows: h is 3 x 3, and must be 3 x 1", [&] { scale_rows(top, own); });
  expect_refusal("copy: b overlaps a", [&] { copy(top, all.block(2, 2, 3, 3)); });
  expect_refusal("add: b is the same Matrix as a", [&] { add(1, own, 1, own); });
  expect_refusal("scale_rows: a overlaps h", [&] { scale_rows(all.block(0, 5, 6, 1), all); });
  expect_refusal("add: a cannot be transposed", [&] { add(1, adjoint(own), 1, below); });
  expect_refusal("h cannot be transposed",
                 [&] { scale_rows(transposed(all.block(0, 0, 1, 3)), own); });
  expect_refusal("scale: a is a null pointer", [] { scale(2, View<double>{nullptr, 2, 2, 2}); });
  expect_refusal("scale: a has a leading dimension", [&] { scale(2, view(all.data, 3, 2, 2)); });
  expect_refusal("options.tile", [&] { scale(3, all, {.tile = -1}); });
  expect_refusal("norm: which", [&] { return norm(static_cast<Norm>(4), all); });
  const Matrix<double> taken = std::move(own);
  // NOLINTBEGIN(bugprone-use-after-move)
  expect_refusal("copy: a has been moved from", [&] { copy(own, top); });
  expect_refusal("scale: a has been moved from", [&] { scale(1, own); });
  expect_refusal("norm: a has been moved from", [&] { return norm(Norm::one, own); });
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_THAT(storage.values, testing::Each(2.0));
  EXPECT_THAT(taken.to_vector(), testing::Each(2.0));

  add(1, top, 1, below);  // Their columns interleave, and do not overlap.
  EXPECT_EQ(storage(5, 2), 4);
}

TEST(ElementwiseCalls, WritingAFactoredMatrixEndsItsSolves) {
  Dense<double> one(1, 1, 2.0);
  Matrix a(one.view());
  const auto factors = lu(a);
  EXPECT_EQ(norm(Norm::max, a), 2);
  factors.solve(one.view());
  scale(2, a);
  expect_refusal("overwritten", [&] { factors.solve(one.view()); });
}

class ChainOnCuda : public testing::Test {
 protected:
  static constexpr Index n = 1500;
  static constexpr Index matrix_bytes = n * n * sizeof(double);
  /// For pivots and the partial results of norms.
  static constexpr Index next_to_nothing = matrix_bytes / 100;

  void SetUp() override {
    if (const std::string why = obstacle(Placement::gpu); !why.empty()) GTEST_SKIP() << why;
  }

  Matrix<double> input(Dense<double>& a) {
    Matrix<double> own(a.rows, a.columns);
    reports_.push_back(own.assign(a.view()));
    input_bytes_ += a.rows * a.columns * Index{sizeof(double)};
    return own;
  }

  void expect_only_inputs_crossed() const {
    Index up = 0;
    Index down = 0;
    for (const Report& report : reports_) report.wait();
    for (const Report& report : reports_) {
      up += report.bytes_to_gpu();
      down += report.bytes_from_gpu();
    }
    EXPECT_GE(up, input_bytes_);
    EXPECT_LE(up, input_bytes_ + next_to_nothing);
    EXPECT_LE(down, next_to_nothing);
  }

  Random random_{21};
  std::vector<Report> reports_;
  Index input_bytes_ = 0;
};

TEST_F(ChainOnCuda, AssignSendsAMatrixUpAndCountsIt) {
  Dense<double> ones(n, n, 1.0);
  const Matrix<double> a = input(ones);
  EXPECT_EQ(reports_[0].bytes_to_gpu(), matrix_bytes);
  Matrix<double> sum(n, n);
  Matrix<double> twin(n, n);
  reports_.push_back(add(2, a, 1, sum));
  reports_.push_back(copy(sum, twin));
  EXPECT_EQ(norm(Norm::infinity, twin), 2 * n);
  reports_.push_back(scale(2, twin));
  expect_only_inputs_crossed();
  for (const Report& report : reports_) EXPECT_EQ(report.cpu().tasks, 0);
}

TEST_F(ChainOnCuda, StaysThereFromGemmIntoLuAndItsSolve) {
  Dense<double> square(n, n, random_);
  Dense<double> weights(n, 1, random_);
  weights.for_each([](double& entry) { entry += 2; });
  Dense<double> sides(n, 64, random_);
  const Matrix<double> g = input(square);
  const Matrix<double> h = input(weights);
  const Matrix<double> b = input(sides);
  Matrix<double> x(n, n);
  Matrix<double> a(n, n);
  Matrix<double> original(n, n);
  Matrix<double> solution(n, 64);
  reports_.push_back(gemm(1, transposed(g), g, 0, x));
  reports_.push_back(scale_rows(h, x));
  reports_.push_back(gemm(1, g, x, 1, a));
  reports_.push_back(copy(a, original));
  reports_.push_back(copy(b, solution));
  const auto factors = lu(a);
  reports_.push_back(factors.report());
  reports_.push_back(factors.solve(solution));
  expect_only_inputs_crossed();

  Matrix<double> residual(sides.view());
  gemm(-1, original, solution, 1, residual);
  EXPECT_LE(norm(Norm::one, residual),
            n * epsilon<double> * norm(Norm::one, original) * norm(Norm::one, solution));
}

TEST_F(ChainOnCuda, RecuttingForLuSendsNoZerosUp) {
  Dense<double> square(n, n, random_);
  Matrix<double> a(square.view(), {.tile = 400});
  reports_.push_back(lu(a, {.placement = Placement::gpu}).report());
  expect_only_inputs_crossed();
}

}  // namespace
}  // namespace starling::tests
