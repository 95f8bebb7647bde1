// What LU promises whatever the workers and the GPU's memory are.
#include <numeric>

#include "tests/api/new_process.hpp"

namespace starling::tests {
namespace {

TEST(LuProcess, ModesThatNeedAGpuAreRefusedWithoutOne) {
  in_new_process([] {
    setenv("STARPU_NCUDA", "0", 1);
    Dense<double> a(1, 1, 2.0);
    for (const Mode mode : {Mode::hybrid, Mode::native}) {
      expect_refusal("options.mode", [&] { return lu(a.view(), {.mode = mode}); });
    }
    Dense<double> b(1, 1, 6.0);
    lu(a.view(), {.keep_on_gpu = true}).solve(b.view());
    EXPECT_EQ(b(0, 0), 3);
  });
}

#if STARLING_CUDA
TEST_F(CudaProcess, LuModesThatNeedACoreAreRefusedWithoutOne) {
  in_new_process([] {
    setenv("STARPU_NCPU", "0", 1);
    Dense<double> a(1, 1, 2.0);
    for (const Mode mode : {Mode::hybrid, Mode::cpu}) {
      expect_refusal("options.mode", [&] { return lu(a.view(), {.mode = mode}); });
    }
  });
}

/// ‖b − op(A)·x‖∞ / (n·‖A‖∞·‖x‖∞·ε), for b of ones and entries of A uniform in [-1, 1).
double scaled_residual(Operation operation, View<const double> a, const double* x) {
  std::vector<double> residual(a.rows, 1.0);
  double largest = 0;
  for (Index j = 0; j < a.rows; ++j) {
    largest = std::max(largest, std::abs(x[j]));
    if (operation == Operation::none) {
      for (Index i = 0; i < a.rows; ++i) residual[i] -= a(i, j) * x[j];
    } else {
      residual[j] -= std::inner_product(x, x + a.rows, &a(0, j), 0.0);
    }
  }
  double worst = 0;
  for (const double entry : residual)
    worst = std::isnan(entry) ? entry : std::max(worst, std::abs(entry));
  const auto n = static_cast<double>(a.rows);
  return worst / (n * n / 2 * largest * epsilon<double>);
}

TEST_F(CudaProcess, LuOfThreeTimesTheMemoryCapBoundsItsTraffic) {
  in_new_process([] {
    setenv("STARPU_LIMIT_CUDA_MEM", "128", 1);
    constexpr Index n = 7100;
    constexpr double bytes = n * n * sizeof(double);
    std::vector<double> original(n * n);
    std::mt19937_64 random(25);
    for (double& entry : original) entry = static_cast<double>(random() >> 11U) * 0x1p-52 - 1;
    std::vector<double> a;
    for (const Mode mode : possible_modes()) {
      SCOPED_TRACE(to_string(mode));
      a = original;
      const bool native = mode == Mode::native;
      const auto factors = lu(view(a, n, n), {.mode = mode, .keep_on_gpu = native});
      EXPECT_LE(static_cast<double>(factors.report().bytes_to_gpu()), 5.5 * bytes);

      // With the native factors, B too is more than one visit to them can serve.
      const Index columns = native ? 700 : 1;
      const Operation operation = mode == Mode::hybrid ? Operation::transpose : Operation::none;
      std::vector<double> x(n * columns, 1.0);
      const Report report =
          factors.solve(operation, view(x, n, columns), {.placement = Placement::gpu});
      EXPECT_LE(static_cast<double>(report.bytes_to_gpu()), (native ? 5 : 2.5) * bytes);
      EXPECT_LT(scaled_residual(operation, view(original, n, n), &x[n * (columns - 1)]), 1);
    }
  });
}

/// ‖P·A·v − L·U·v‖∞ for v of ones.
double probe_error(View<const double> a, View<const double> factors,
                   std::span<const std::int32_t> pivots) {
  const Index order = std::ssize(pivots);
  std::vector<double> difference(a.rows);
  std::vector<double> upper(order);
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) difference[i] += a(i, j);
    for (Index i = 0; i < std::min(j + 1, order); ++i) upper[i] += factors(i, j);
  }
  for (Index i = 0; i < order; ++i) std::swap(difference[i], difference[pivots[i] - 1]);
  double worst = 0;
  for (Index j = 0; j < order; ++j) {
    for (Index i = j; i < a.rows; ++i) difference[i] -= (i == j ? 1 : factors(i, j)) * upper[j];
  }
  for (const double entry : difference)
    worst = std::isnan(entry) ? 1 : std::max(worst, std::abs(entry));
  return worst;
}

// Padding and rounding make a copy on the GPU larger than its tile, most of all a short one.
TEST_F(CudaProcess, LuOfAnyShapeAroundTheMemoryCapEnds) {
  in_new_process([] {
    setenv("STARPU_LIMIT_CUDA_MEM", "32", 1);
    std::mt19937_64 random(26);
    for (const auto& [m, n, tile] : {std::array<Index, 3>{129, 27'000, 114},
                                     {16, 20'000, 8},
                                     {1880, 1880, 0},
                                     {2500, 2500, 2048},
                                     {40'000, 200, 0},
                                     {700, 9000, 0}}) {
      SCOPED_TRACE(testing::Message() << m << " x " << n);
      std::vector<double> original(m * n);
      for (double& entry : original) entry = static_cast<double>(random() >> 11U) * 0x1p-52 - 1;
      std::vector<double> a = original;
      const auto of_view = lu(view(a, m, n), {.tile = tile, .mode = Mode::native});
      EXPECT_LT(probe_error(view(original, m, n), view(a, m, n), of_view.pivots()), 1e-9);

      Matrix<double> own(view(original, m, n));
      const auto of_matrix = lu(own, {.tile = tile});
      a = own.to_vector();
      EXPECT_LT(probe_error(view(original, m, n), view(a, m, n), of_matrix.pivots()), 1e-9);
    }
    std::vector<double> tall(2'000'000 * 3, 1.0);
    EXPECT_THROW(lu(view(tall, 2'000'000, 3), {.mode = Mode::native}), Error);
    EXPECT_EQ(std::count(tall.begin(), tall.end(), 1.0), std::ssize(tall));
  });
}
#endif

}  // namespace
}  // namespace starling::tests
