// LU in every mode, with and without pivoting, from every kind of memory.
#include <numeric>

#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

using LuWay = std::tuple<Mode, Pivoting, Memory>;

class LuModes : public testing::TestWithParam<LuWay> {
 protected:
  void SetUp() override {
    std::string why = obstacle(mode());
    if (why.empty() && memory() != Memory::pageable) why = obstacle(Placement::gpu);
    if (!why.empty()) GTEST_SKIP() << why;
  }
  static Mode mode() { return std::get<Mode>(GetParam()); }
  static bool pivots() { return std::get<Pivoting>(GetParam()) == Pivoting::partial; }
  static Memory memory() { return std::get<Memory>(GetParam()); }
  static LuOptions options(Index tile) {
    return {.tile = tile, .mode = mode(), .pivoting = std::get<Pivoting>(GetParam())};
  }

  /// For no pivoting the diagonal dominates, but for one entry that a search would choose.
  template <class T>
  Dense<T> matrix(Index m, Index n) {
    Dense<T> a(m, n, random_);
    if (pivots()) return a;
    const Index order = std::min(m, n);
    a.for_each([&](T& entry) { entry /= static_cast<Real<T>>(order); });
    for (Index i = 0; i < order; ++i) a(i, i) += Real<T>{3};
    if (m > 1) a(m - 1, 0) = 5;
    if (m > 1 && m <= n) a(0, m - 1) = 0;
    return a;
  }

  template <class T>
  static std::vector<int> expected_pivots(Dense<T> a) {
    if (pivots()) return lapack::getrf(a);
    std::vector<int> identity(std::min(a.rows, a.columns));
    std::iota(identity.begin(), identity.end(), 1);
    return identity;
  }

  Random random_{22};
};

std::string way_name(const testing::TestParamInfo<LuWay>& way) {
  return std::string(to_string(std::get<Mode>(way.param))) +
         (std::get<Pivoting>(way.param) == Pivoting::none ? "_unpivoted_" : "_") +
         to_string(kind_of(std::get<Memory>(way.param)));
}

INSTANTIATE_TEST_SUITE_P(, LuModes,
                         testing::Combine(testing::Values(Mode::automatic, Mode::hybrid,
                                                          Mode::native, Mode::cpu),
                                          testing::Values(Pivoting::partial, Pivoting::none),
                                          testing::Values(Memory::pageable, Memory::pinned,
                                                          Memory::managed, Memory::device)),
                         way_name);

TEST_P(LuModes, GivesLapacksPivotsAndFactorsThatMultiplyBack) {
  const std::vector<std::array<Index, 3>> shapes{
      {1, 1, 0}, {1, 9, 4}, {9, 1, 4}, {41, 41, 0}, {43, 43, 8}, {75, 37, 34}, {29, 50, 12}};
  for_each_scalar([&]<class T>(T) {
    for (const auto& [m, n, tile] : shapes) {
      SCOPED_TRACE(testing::Message() << m << " x " << n << ", tile " << tile);
      const Dense<T> original = matrix<T>(m, n);
      Dense<T> a = original;
      const auto factors = lu(PlacedDense(a, memory()).view, options(tile));
      EXPECT_EQ(factors.info(), 0);
      EXPECT_TRUE(is_near(a, a, 0));
      EXPECT_TRUE(is_near(recomposed(a, factors.pivots()), original, 200));
      // In single precision, rounding may decide between two candidates.
      if (pivots() && std::is_same_v<Real<T>, float>) continue;
      EXPECT_THAT(factors.pivots(), testing::ElementsAreArray(expected_pivots(original)));
    }
  });
}

TEST_P(LuModes, ReportsItsMemoryAndModeAndThenSolves) {
  const Dense<double> original = matrix<double>(150, 150);
  Dense<double> a = original;
  const PlacedDense placed(a, memory());
  const auto factors = lu(placed.view, options(32));
  EXPECT_EQ(factors.report().memory(), kind_of(memory()));
  EXPECT_NE(factors.report().mode(), Mode::automatic);
  if (mode() != Mode::automatic) {
    EXPECT_EQ(factors.report().mode(), mode());
  }
  const Dense<double> b = product(original, Dense<double>(150, 2, random_));
  Dense<double> x = b;
  factors.solve(x.view());
  EXPECT_TRUE(is_near(product(original, x), b, 5000));
}

TEST_P(LuModes, FactorsAMatrixOfOurOwn) {
  if (memory() != Memory::pageable) GTEST_SKIP() << "a Matrix has its own memory";
  for (const auto& [m, n] : {std::pair(45, 45), std::pair(50, 21), std::pair(21, 50)}) {
    const Dense<double> original = matrix<double>(m, n);
    Dense<double> a = original;
    Matrix<double> own(a.view());
    const auto factors = lu(own, options(8));
    own.copy_to(a.view());
    EXPECT_THAT(factors.pivots(), testing::ElementsAreArray(expected_pivots(original)));
    EXPECT_TRUE(is_near(recomposed(a, factors.pivots()), original, 200));
  }
}

TEST_P(LuModes, AZeroOnTheDiagonalNeedsPivoting) {
  for_each_scalar([&]<class T>(T) {
    for (const Index tile : {0, 8}) {
      Dense<T> a(40, 40);
      for (Index i = 0; i < 40; ++i) a(i == 18 || i == 33 ? 51 - i : i, i) = 2;
      const auto factors = lu(PlacedDense(a, memory()).view, options(tile));
      EXPECT_EQ(factors.info(), pivots() ? 0 : 19);
      EXPECT_EQ(factors.pivots()[18], pivots() ? 34 : 19);
    }
  });
}

TEST(LuModeArguments, ImpossibleAndContradictoryModesAreRefused) {
  Dense<double> a(3, 3, 1.0);
  const auto refuses = [&](const char* words, const LuOptions& options) {
    expect_refusal(words, [&] { return lu(a.view(), options); });
  };
  refuses("options.mode", {.mode = static_cast<Mode>(4)});
  refuses("options.pivoting", {.pivoting = static_cast<Pivoting>(2)});
  for (const Mode mode : {Mode::hybrid, Mode::native}) {
    refuses("options.", {.placement = Placement::cpu, .mode = mode});
    if (!obstacle(mode).empty()) refuses("options.mode", {.mode = mode});
  }
  for (const Mode mode : {Mode::hybrid, Mode::cpu}) {
    refuses("options.", {.placement = Placement::gpu, .mode = mode});
  }
  EXPECT_TRUE(is_near(a, Dense<double>(3, 3, 1.0), 0));
}

#if STARLING_CUDA
// Column j is a window on one random sequence, so the host never holds the matrix. The probe is a
// right-hand side, whose solution goes through every entry of the factors.
TEST(LuLarge, MoreThanTwoToThe31Entries) {
  if (std::getenv("STARLING_LARGE_TESTS") == nullptr) GTEST_SKIP() << "set STARLING_LARGE_TESTS";
  if (const std::string why = obstacle(Placement::gpu); !why.empty()) GTEST_SKIP() << why;
  constexpr Index n = 46'341;
  constexpr Index shift = 37;
  Random random(23);
  Dense<double> sequence(n * (shift + 1), 1, random);
  const Dense<double> b(n, 1, random);
  const PlacedDense source(sequence, Memory::device);
  double* a = nullptr;
  ASSERT_EQ(cudaMalloc(&a, n * n * sizeof(double)), cudaSuccess);
  const std::shared_ptr<void> owner(a, cudaFree);

  for (const Mode mode : possible_modes()) {
    if (mode == Mode::cpu) continue;
    for (Index j = 0; j < n; ++j) {
      ASSERT_EQ(cudaMemcpyAsync(a + j * n, source.view.data + j * shift, n * sizeof(double),
                                cudaMemcpyDeviceToDevice),
                cudaSuccess);
    }
    Dense<double> x = b;
    lu(view(a, n, n), {.mode = mode}).solve(x.view());
    Dense<double> residual = b;
    for (Index j = 0; j < n; ++j) {
      cblas_daxpy(n, -x(j, 0), &sequence(j * shift, 0), 1, residual.values.data(), 1);
    }
    const double scale = 0.5 * n * lapack::lange(Norm::infinity, x);  // ‖A‖·‖x‖
    EXPECT_TRUE(is_near(residual, Dense<double>(n, 1), n * scale)) << to_string(mode);
  }
}
#endif

}  // namespace
}  // namespace starling::tests
