// Solves with LU factors, and the condition estimate that is made of them.
#include <numeric>
#include <thread>

#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

constexpr std::array every_operation{Operation::none, Operation::transpose, Operation::adjoint};

/// Well conditioned, with its large entries off the diagonal so that rows must be exchanged.
template <class T>
Dense<T> shuffled_dominant(Index n, Random& random) {
  Dense<T> a(n, n, random);
  std::vector<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  std::shuffle(rows.begin(), rows.end(), random);
  const auto weight = static_cast<Real<T>>(2 * std::sqrt(n) + 2);
  for (Index j = 0; j < n; ++j) a(rows[j], j) += weight;
  return a;
}

template <class T>
Dense<T> solved_by_lapack(Operation operation, Dense<T> a, Dense<T> b) {
  const std::vector<int> pivots = lapack::getrf(a);
  lapack::getrs(operation, a, pivots, b);
  return b;
}

class LuSolve : public ScenarioTest {
 protected:
  static Options options(Index tile = 0) { return {.tile = tile, .placement = placement()}; }

  template <class T>
  static double condition_of(Dense<T> a, double norm_of_a, Norm which = Norm::one) {
    return lu(PlacedDense(a, memory()).view, {.tile = 7, .placement = placement()})
        .reciprocal_condition(norm_of_a, which, options());
  }
};
INSTANTIATE_TEST_SUITE_P(, LuSolve, scenarios, scenario_name);

TEST_P(LuSolve, AgreesWithLapackForEachOperation) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 6; ++trial) {
      const Index n = trial == 5 ? 1 : between(random_, 2, 60);
      const Index tile = trial % 3 == 0 ? 0 : between(random_, 3, 16);
      const Dense<T> original = shuffled_dominant<T>(n, random_);
      Dense<T> a = original;
      const PlacedDense placed(a, memory());
      const auto factors =
          lu(placed.view, {.tile = tile, .placement = placement(), .keep_on_gpu = trial % 2 == 1});
      for (const Operation operation : every_operation) {
        const Dense<T> b(n, trial < 2 ? 1 : between(random_, 0, 40), random_);
        Dense<T> x = b;
        factors.solve(operation, PlacedDense(x, memory()).view, options(trial == 4 ? 0 : tile));
        EXPECT_TRUE(is_near(x, solved_by_lapack(operation, original, b), 30))
            << n << " x " << b.columns << ", tile " << tile << ", operation "
            << static_cast<int>(operation);
      }
    }
  });
}

TEST_P(LuSolve, LeavesASmallResidualOnRandomMatrices) {
  for_each_scalar([&]<class T>(T) {
    const Dense<T> original(45, 45, random_);
    Dense<T> a = original;
    const PlacedDense placed(a, memory());
    const auto factors = lu(placed.view, {.tile = 8, .placement = placement()});
    for (const Operation operation : every_operation) {
      const auto image = [&](const Dense<T>& x) {
        return product(T{1}, original, x, T{0}, Dense<T>(45, 3), operation);
      };
      const Dense<T> b = image(Dense<T>(45, 3, random_));
      Dense<T> x = b;
      factors.solve(operation, PlacedDense(x, memory()).view, options());
      EXPECT_TRUE(is_near(image(x), b, 1000));
    }
  });
}

// Past the sizes at which a GPU cuts the factors and B into several blocks of its own choice.
TEST_P(LuSolve, TakesLargeSystemsAndManyRightHandSides) {
  for (const auto& [n, columns] : {std::pair(1100, 1), std::pair(1100, 5), std::pair(40, 2100)}) {
    const Dense<double> original = shuffled_dominant<double>(n, random_);
    Dense<double> a = original;
    const PlacedDense placed(a, memory());
    const auto factors = lu(placed.view, {.placement = placement()});
    const Dense<double> b(n, columns, random_);
    for (const Operation operation : {Operation::none, Operation::transpose}) {
      Dense<double> x = b;
      factors.solve(operation, PlacedDense(x, memory()).view, options());
      EXPECT_TRUE(is_near(x, solved_by_lapack(operation, original, b), 30))
          << n << " x " << columns;
    }
  }
}

TEST_P(LuSolve, MixesViewsAndMatrices) {
  for_each_scalar([&]<class T>(T) {
    Dense<T> original = shuffled_dominant<T>(37, random_);
    Dense<T> a = original;
    const PlacedDense placed(a, memory());
    Matrix<T> own(original.view(), options(10));
    const LuOptions ragged{.tile = 8, .placement = placement()};
    for (const auto& factors : {lu(placed.view, ragged), lu(own, ragged)}) {
      for (const Operation operation : every_operation) {
        Dense<T> x(37, 9, random_);
        const Dense<T> expected = solved_by_lapack(operation, original, x);
        Matrix<T> b(x.view(), options(5));
        factors.solve(operation, b, options(operation == Operation::none ? 0 : 4));
        factors.solve(operation, PlacedDense(x, memory()).view, options());
        EXPECT_TRUE(is_near(x, expected, 30));
        b.copy_to(x.view());
        EXPECT_TRUE(is_near(x, expected, 30));
      }
    }
  });
}

TEST_P(LuSolve, ReportsWhereItFoundItsArguments) {
  Dense<double> a = shuffled_dominant<double>(20, random_);
  Dense<double> b(20, 1, random_);
  const PlacedDense placed(a, memory());
  const auto factors = lu(placed.view, {.placement = placement()});
  EXPECT_EQ(factors.solve(PlacedDense(b, memory()).view, options()).memory(), kind_of(memory()));
  EXPECT_EQ(factors.solve(b.view(), options()).memory(), MemoryKind::pageable);
}

TEST_P(LuSolve, ThreadsShareOneFactorization) {
  Dense<double> original = shuffled_dominant<double>(50, random_);
  Matrix<double> a(original.view());
  const auto factors = lu(a, {.tile = 16, .placement = placement()});
  const Dense<double> b(50, 2, random_);
  std::vector<Dense<double>> solutions(3, b);
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < solutions.size(); ++i) {
      threads.emplace_back(
          [&, i] { factors.solve(every_operation[i], solutions[i].view(), options()); });
    }
  }
  for (std::size_t i = 0; i < solutions.size(); ++i) {
    EXPECT_TRUE(is_near(solutions[i], solved_by_lapack(every_operation[i], original, b), 30));
  }
}

TEST_P(LuSolve, EstimatesTheConditionAsLapackDoes) {
  for_each_scalar([&]<class T>(T) {
    for (const Index n : {1, 2, 9, 40}) {
      Dense<T> a(n, n, random_);
      for (Index j = 0; j < n; ++j) a(n / 2, j) *= Real<T>{50};  // So that the two norms differ.
      Dense<T> factors = a;
      lapack::getrf(factors);
      for (const Norm which : {Norm::one, Norm::infinity}) {
        const Real<T> size = lapack::lange(which, a);
        EXPECT_NEAR(condition_of(a, size, which) / lapack::gecon(which, factors, size), 1, 0.01)
            << n;
      }
    }
  });
}

TEST_P(LuSolve, TheConditionDoesNotDependOnTheScale) {
  for_each_scalar([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    // The inverse has entries of up to 2¹⁸, which overflow at the smaller scale.
    Dense<T> a(20, 20);
    for (Index j = 0; j < 20; ++j) {
      for (Index i = 0; i <= j; ++i) a(i, j) = i == j ? 1 : -1;
    }
    for (const int exponent : {0, Limits::min_exponent + 8, Limits::max_exponent - 10}) {
      Dense<T> scaled = a;
      scaled.for_each([&](T& entry) { entry *= std::ldexp(Real<T>{1}, exponent); });
      // A complex division may square its divisor.
      if (is_complex<T> && exponent != 0 && placement() != Placement::cpu) continue;
      EXPECT_NEAR(condition_of(scaled, std::ldexp(20.0, exponent)) * 20 * 0x1p19, 1, 1e-4)
          << exponent;
    }
  });
}

TEST_P(LuSolve, TheConditionIsZeroForSingularOrOverflowAndNanForNan) {
  for_each_scalar([&]<class T>(T) {
    EXPECT_EQ(condition_of(Dense<T>(3, 3, T{1}), 3), 0);
    Dense<T> steep(40, 40);  // Its inverse reaches 10³⁹⁰.
    for (Index j = 0; j < 40; ++j) {
      for (Index i = 0; i <= j; ++i) steep(i, j) = static_cast<Real<T>>(i == j ? 1e-10 : 1);
    }
    EXPECT_EQ(condition_of(steep, 39), 0);

    Dense<T> a = shuffled_dominant<T>(20, random_);
    EXPECT_EQ(condition_of(a, 0), 0);
    EXPECT_EQ(condition_of(a, INFINITY), 0);
    EXPECT_TRUE(std::isnan(condition_of(a, NAN)));
    a(3, 11) = not_a_number<T>;
    EXPECT_TRUE(std::isnan(condition_of(a, 20)));
  });
}

TEST(LuSolveArguments, TheConditionOfAMatrixAndMisuse) {
  std::vector<double> entries{4, 1, 1, 3};
  Matrix<double> a(view(entries, 2, 2));
  const double size = norm(Norm::one, a);
  const auto factors = lu(a);
  EXPECT_NEAR(factors.reciprocal_condition(size), 11.0 / 25, 1e-14);
  EXPECT_EQ(lu(View<double>{}).reciprocal_condition(0), 1);

  const auto estimate = [](const LuFactors<double>& of, double norm_of_a, Norm which = Norm::one) {
    return
        [&of, norm_of_a, which] { static_cast<void>(of.reciprocal_condition(norm_of_a, which)); };
  };
  expect_refusal("norm_of_a is negative", estimate(factors, -1));
  expect_refusal("which must be", estimate(factors, 1, Norm::frobenius));
  expect_refusal("not square", estimate(lu(view(entries, 1, 4)), 1));
  expect_refusal("operation has no value 3",
                 [&] { factors.solve(static_cast<Operation>(3), view(entries, 2, 1)); });
  expect_refusal("is the factored matrix", [&] { factors.solve(Operation::adjoint, a); });
  scale(2.0, a);
  expect_refusal("overwritten", estimate(factors, 1));
}

class LuSolveOnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string why = obstacle(Placement::gpu); !why.empty()) GTEST_SKIP() << why;
  }

  static constexpr Index n = 600;
  static constexpr Index bytes_of_b = n * 2 * sizeof(double);
  static constexpr Options on_gpu{.placement = Placement::gpu};
  Random random_{21};
};

TEST_F(LuSolveOnGpu, KeptFactorsLeaveOnlyBToMove) {
  const Dense<double> original = shuffled_dominant<double>(n, random_);
  const Dense<double> b(n, 2, random_);
  for (const Memory memory : {Memory::pageable, Memory::pinned}) {
    for (const Mode mode : possible_modes()) {
      SCOPED_TRACE(to_string(mode));
      Dense<double> a = original;
      const PlacedDense placed(a, memory);
      const auto factors = lu(placed.view, {.tile = 128, .mode = mode, .keep_on_gpu = true});
      for (const Operation operation : every_operation) {
        Dense<double> x = b;
        const Report report = factors.solve(operation, x.view(), on_gpu);
        EXPECT_TRUE(is_near(x, solved_by_lapack(operation, original, b), 30));
        if (operation == Operation::none) continue;  // The first may bring what the cores made.
        EXPECT_EQ(report.bytes_to_gpu(), bytes_of_b);
        EXPECT_EQ(report.bytes_from_gpu(), bytes_of_b);
        EXPECT_EQ(report.cuda().tasks, 1);
      }
    }
  }
}

TEST_F(LuSolveOnGpu, ASolvedMatrixIsKnownToLieWhereItWasSolved) {
  Matrix<double> a(shuffled_dominant<double>(n, random_).view(), on_gpu);
  Matrix<double> b(Dense<double>(n, 2, random_).view());
  const auto factors = lu(a, {.mode = Mode::native});
  factors.solve(b, on_gpu).wait();
  const Report again = factors.solve(Operation::transpose, b, on_gpu);
  EXPECT_EQ(again.memory(), MemoryKind::device);
  EXPECT_EQ(again.bytes_to_gpu() + again.bytes_from_gpu(), 0);
  if (!obstacle(Placement::cpu).empty()) return;
  factors.solve(b, {.placement = Placement::cpu});
  EXPECT_EQ(scale(2.0, b).memory(), MemoryKind::pageable);
}

}  // namespace
}  // namespace starling::tests
