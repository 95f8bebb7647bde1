// Whatever the scaling and the method, a success is right, and what can be solved is.
#include "tests/api/solve_fixture.hpp"

namespace starling::tests {
namespace {

using SolveProperty = SolveTest;
INSTANTIATE_TEST_SUITE_P(, SolveProperty, scenarios, scenario_name);

template <class T>
constexpr bool is_single = sizeof(Real<T>) == sizeof(float);

/// `STARLING_TRIALS` asks for a longer search.
int trials_or(int usual) {
  const char* const wish = std::getenv("STARLING_TRIALS");
  return wish != nullptr ? std::stoi(wish) : usual;
}

TEST_P(SolveProperty, ASuccessHasASmallErrorHoweverTheSystemIsScaled) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < trials_or(12); ++trial) {
      const auto how = static_cast<Scaled>(trial % 3);
      const bool is_hermitian = how != Scaled::rows && trial % 2 == 0;
      const Index n = between(random_, 2, 48);
      // An entry gets two factors where the columns are scaled too, and must fit in a float.
      const double most = is_single<T> && how == Scaled::rows_and_columns ? 15 : 30;
      const KnownSystem<T> system(
          is_hermitian ? positive_definite<T>(n, random_) : unsymmetric<T>(n, random_), how,
          trial < 6 ? most : most * static_cast<double>(between(random_, 1, 10)) / 10, random_);
      for (const Method method : methods_for<T>(is_hermitian)) {
        for (const Preconditioner preconditioner :
             {Preconditioner::jacobi, Preconditioner::none, Preconditioner::chebyshev}) {
          if (!is_iteration(method) && preconditioner != Preconditioner::jacobi) continue;
          SCOPED_TRACE(testing::Message()
                       << "trial " << trial << ", n = " << n << ", " << to_string(method) << ", "
                       << to_string(preconditioner));
          Dense<T> x(n, 1, not_a_number<T>);
          const SolveResult result = solve_either(trial % 4 < 2, system.a, system.b, x,
                                                  {.tile = trial % 5 == 0 ? 16 : 0,
                                                   .method = method,
                                                   .max_iterations = 100,
                                                   .preconditioner = preconditioner});
          if (!is_iteration(method) || preconditioner == Preconditioner::jacobi) {
            EXPECT_EQ(result.status, Status::success) << result.failure;
          }
          if (result.status != Status::success) continue;
          const double direct = 200 * epsilon<T>;
          EXPECT_LT(system.error_of(x), !is_iteration(method) ? direct
                                        : is_single<T>        ? 1e-3
                                                              : 1e-6);
          if (preconditioner != Preconditioner::jacobi) continue;
          EXPECT_THAT(result.warnings,
                      testing::Not(testing::Contains(testing::HasSubstr("singular"))));
        }
      }
    }
  });
}

// The diagonal is then no guide, and the rows' and the columns' factors have nothing in common.
// A row beside a far larger one shows in neither the plain norm nor that by the rows' sizes. On so
// few rows, even an iteration without a preconditioner gets far enough to be misled.
TEST_P(SolveProperty, SoHasOneOfAFewRowsThatEachReachOnlyTheirNeighbours) {
  int successes = 0;
  for (int trial = 0; trial < trials_or(60); ++trial) {
    const Index n = between(random_, 3, 6);
    Dense<double> band(n, n, random_);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) band(i, j) = i == j ? 3 : std::abs(i - j) == 1 ? band(i, j) : 0;
    }
    const KnownSystem<double> system(band, Scaled::rows_and_columns, trial % 3 * 5 + 3, random_);
    for (const Method method : {Method::bicgstab, Method::bicg}) {
      Dense<double> x(n, 1);
      const SolveOptions options{
          .method = method, .max_iterations = 30, .preconditioner = Preconditioner::none};
      if (solve_either(true, system.a, system.b, x, options).status != Status::success) continue;
      ++successes;
      EXPECT_LT(system.error_of(x), 1e-3) << to_string(method) << ", trial " << trial;
    }
  }
  EXPECT_GT(successes, 10);
}

TEST_P(SolveProperty, SoHasOneWhoseRowsAreShuffledAndScaledAgain) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < trials_or(8); ++trial) {
      const Index n = between(random_, 2, 48);
      KnownSystem<T> system(unsymmetric<T>(n, random_), Scaled::rows_and_columns,
                            is_single<T> ? 10 : 30, random_);
      for (Index i = 0; i < n; ++i) {
        const Index other = between(random_, i, n - 1);
        const auto factor = static_cast<Real<T>>(
            std::ldexp(1.0, trial % 2 * static_cast<int>(between(random_, -30, 30))));
        for (Dense<T>* matrix : {&system.a, &system.b}) {
          for (Index j = 0; j < matrix->columns; ++j) {
            std::swap((*matrix)(i, j), (*matrix)(other, j));
            (*matrix)(i, j) *= factor;
          }
        }
      }
      Dense<T> x(n, 1);
      const SolveResult result = solve_either(trial % 4 < 2, system.a, system.b, x);
      EXPECT_EQ(result.status, Status::success) << trial << ": " << result.failure;
      EXPECT_LT(system.error_of(x), 200 * epsilon<T>) << trial;
    }
  });
}

TEST_P(SolveProperty, ASingularSystemIsSolvedOnlyIfItHasASolution) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < trials_or(8); ++trial) {
      const Index n = between(random_, 3, 40);
      const bool is_hermitian = trial % 2 == 0;
      const bool is_consistent = trial % 4 < 2;
      Dense<T> a = graph_laplacian<T>(n, random_);
      Dense<T> b = product(a, Dense<T>(n, 1, random_));
      if (!is_consistent) b.for_each([](T& entry) { entry += 1; });
      for (Index i = 0; i < n && !is_hermitian; ++i) {
        const auto factor = std::ldexp(Real<T>{1}, static_cast<int>(between(random_, -99, 99)));
        for (Index j = 0; j < n; ++j) a(i, j) *= factor;
        b(i, 0) *= factor;
      }
      for (const Method method : methods_for<T>(is_hermitian)) {
        SCOPED_TRACE(testing::Message() << "trial " << trial << ", " << to_string(method));
        Dense<T> x(n, 1, T{7});
        const SolveResult result =
            solve_either(trial % 3 == 0, a, b, x, {.method = method, .max_iterations = 200});
        if (!is_iteration(method) && method != Method::lu_without_pivoting) {
          EXPECT_EQ(result.status, is_consistent ? Status::success : Status::singular)
              << result.failure;
        }
        if (result.status == Status::success) {
          EXPECT_TRUE(is_consistent);
          EXPECT_LT(scaled_residual(a, x, b), is_single<T> ? 1e-4 : 1e-7);
        } else {
          EXPECT_TRUE(is_near(x, Dense<T>(n, 1, T{7}), 0));
        }
      }
    }
  });
}

TEST_P(SolveProperty, EntriesAtTheEndsOfTheRangeDoNoHarm) {
  for_each_scalar([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    const int huge = Limits::max_exponent - 3;
    const int subnormal = Limits::min_exponent - 8;
    for (const auto& [of_a, of_x] :
         {std::pair(huge, 0), {subnormal, 0}, {0, huge}, {huge, -huge}}) {
      // Small whole numbers, so that the data is exact. The partial sums of a row overflow.
      constexpr Index n = 6;
      Dense<T> a(n, n);
      Dense<T> expected(n, 2);
      for (Index i = 0; i < n; ++i) {
        a(i, i) = std::ldexp(Real<T>{6}, of_a);
        if (i > 0) a(i, i - 1) = a(i - 1, i) = std::ldexp(Real<T>{-2.5}, of_a);
        for (const Index j : {0, 1}) expected(i, j) = std::ldexp(Real<T>(j == 0 ? 1.5 : 1), of_x);
      }
      const Dense<T> b = product(a, expected);
      for (const Method method : methods_for<T>(true)) {
        for (const bool sparse : {false, true}) {
          SCOPED_TRACE(testing::Message()
                       << of_a << ' ' << of_x << ' ' << to_string(method) << sparse);
          Dense<T> x(n, 2);
          const SolveResult result = solve_either(sparse, a, b, x, {.method = method});
          EXPECT_EQ(result.status, Status::success) << result.failure;
          EXPECT_TRUE(is_near(x, expected, std::ldexp(100.0, of_x)));
        }
      }
    }
  });
}

}  // namespace
}  // namespace starling::tests
