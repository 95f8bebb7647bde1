// LU's backward error beside LAPACK's, in every mode, on matrices that punish shortcuts.
#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

/// ‖PA − LU‖₁ / (n·‖A‖₁·ε), with LAPACK's ε.
double residual_ratio(Dense<double> a, const Dense<double>& factors, std::span<const int> pivots) {
  const int n = lapack::size(a.rows);
  const double size = lapack::lange(Norm::one, a);
  Dense<double> lu(n, n);
  LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'U', n, n, factors.values.data(), lapack::size(factors.ld),
                      lu.values.data(), n);
  cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, n, n, 1,
              factors.values.data(), lapack::size(factors.ld), lu.values.data(), n);
  LAPACKE_dlaswp_work(LAPACK_COL_MAJOR, n, a.values.data(), lapack::size(a.ld), 1, n, pivots.data(),
                      1);
  for (int j = 0; j < n; ++j) cblas_daxpy(n, -1, &a(0, j), 1, &lu(0, j), 1);
  // The checked interface would answer a NaN with a negative number.
  const double residual =
      LAPACKE_dlange_work(LAPACK_COL_MAJOR, '1', n, n, lu.values.data(), n, nullptr);
  return residual / (n * size * epsilon<double> / 2);
}

class LuAccuracy : public testing::Test {
 protected:
  template <class Entry>
  static Dense<double> filled(Index n, Entry entry) {
    Dense<double> a(n, n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) a(i, j) = entry(i, j);
    }
    return a;
  }

  /// From 1 down to 1 / `range`, in equal ratios.
  static double graded(Index i, Index n, double range) {
    return std::pow(range, -static_cast<double>(i) / static_cast<double>(n - 1));
  }

  double uniform() { return std::uniform_real_distribution(-1.0, 1.0)(random_); }

  Dense<double> orthogonal(Index order) {
    Dense<double> q = filled(order, [&](Index, Index) { return uniform(); });
    const int n = lapack::size(order);
    std::vector<double> tau(n);
    LAPACKE_dgeqrf(LAPACK_COL_MAJOR, n, n, q.values.data(), n, tau.data());
    LAPACKE_dorgqr(LAPACK_COL_MAJOR, n, n, n, q.values.data(), n, tau.data());
    return q;
  }

  static void check(const Dense<double>& original, Index tile) {
    Dense<double> a = original;
    const std::vector<int> pivots = lapack::getrf(a);
    const double lapacks = residual_ratio(original, a, pivots);
    // A few roundings of the largest column, for the matrices on which LAPACK is all but exact.
    const double slack = 8 / static_cast<double>(a.rows);
    for (const Mode mode : possible_modes()) {
      a = original;
      const auto factors = lu(a.view(), {.tile = tile, .mode = mode});
      EXPECT_LT(residual_ratio(original, a, factors.pivots()), std::min(30.0, 5 * lapacks + slack))
          << to_string(mode) << ", n = " << a.rows << ", tile " << tile << ", LAPACK " << lapacks;
    }
    if (!obstacle(Placement::gpu).empty() || tile == 0) return;
    check_emulated_lu(original, tile);
    check_emulated_cholesky(original, tile);
  }

  /// ‖A − L·U‖₁ from some of its columns, where `l(i, k)` is asked only for k ≤ i. In double
  /// precision, the sums would repeat LAPACK's own roundings, and so flatter it.
  template <class Lower>
  static double residual_of(const Dense<double>& a, Lower l, const Dense<double>& u) {
    long double worst = 0;
    for (Index j = a.columns - 1; j >= 0; j -= 7) {
      long double norm = 0;
      for (Index i = 0; i < a.rows; ++i) {
        long double rest = a(i, j);
        for (Index k = 0; k <= std::min(i, j); ++k)
          rest -= static_cast<long double>(l(i, k)) * u(k, j);
        norm += std::abs(rest);
      }
      worst = std::isnan(norm) ? HUGE_VAL : std::max(worst, norm);
    }
    return static_cast<double>(worst);
  }

  static void check_emulated_lu(const Dense<double>& original, Index tile) {
    const auto residual = [&](const Dense<double>& factors, std::span<const int> pivots) {
      Dense<double> a = original;
      const int n = lapack::size(a.rows);
      LAPACKE_dlaswp_work(LAPACK_COL_MAJOR, n, a.values.data(), lapack::size(a.ld), 1, n,
                          pivots.data(), 1);
      return residual_of(
          a, [&](Index i, Index k) { return i == k ? 1 : factors(i, k); }, factors);
    };
    Dense<double> ours = original;
    Dense<double> lapacks = original;
    const auto factors =
        lu(ours.view(),
           {.tile = tile, .placement = Placement::gpu, .arithmetic = Arithmetic::emulated});
    const std::vector<int> pivots = lapack::getrf(lapacks);
    expect_as_good(residual(ours, factors.pivots()), residual(lapacks, pivots), original);
  }

  /// On the Gram matrix, shifted just enough to be positive definite in any rounding.
  static void check_emulated_cholesky(const Dense<double>& original, Index tile) {
    Dense<double> gram = lapack::gemm(CblasTrans, original, original);
    for (Index j = 0; j < gram.rows; ++j) {
      for (Index i = 0; i < j; ++i) gram(j, i) = gram(i, j);
      gram(j, j) += 1e-12 * gram(j, j) + 1e-300;
    }
    const auto residual = [&](const Dense<double>& u) {
      return residual_of(
          gram, [&](Index i, Index k) { return u(k, i); }, u);
    };
    Dense<double> ours = gram;
    Dense<double> lapacks = gram;
    ASSERT_EQ(lapack::potrf(Triangle::upper, lapacks), 0);
    ASSERT_EQ(
        cholesky(Triangle::upper, ours.view(),
                 {.tile = tile, .placement = Placement::gpu, .arithmetic = Arithmetic::emulated})
            .info(),
        0);
    expect_as_good(residual(ours), residual(lapacks), gram);
  }

  static void expect_as_good(double ours, double lapacks, const Dense<double>& a) {
    const double roundoff = epsilon<double> / 2 * lapack::lange(Norm::one, a);
    EXPECT_LE(ours, 2 * lapacks + roundoff) << a.rows;
  }

  /// With ragged tiles, with panels as wide as a large matrix gets, and with the models' choice.
  template <class Make>
  static void check_orders(Make make) {
    check(make(301), 48);
    check(make(700), 512);
    check(make(1200), 0);
  }

  Random random_{24};
};

TEST_F(LuAccuracy, Random) {
  check_orders([&](Index n) { return filled(n, [&](Index, Index) { return uniform(); }); });
}

TEST_F(LuAccuracy, GradedRows) {
  check_orders([&](Index n) {
    return filled(n, [&](Index i, Index) { return uniform() * graded(n - 1 - i, n, 1e12); });
  });
}

TEST_F(LuAccuracy, GradedColumns) {
  check_orders([&](Index n) {
    return filled(n, [&](Index, Index j) { return uniform() * graded(n - 1 - j, n, 1e12); });
  });
}

TEST_F(LuAccuracy, IllConditioned) {
  constexpr Index n = 600;
  const Dense<double> left = orthogonal(n);
  const Dense<double> right = orthogonal(n);
  for (const double condition : {1e2, 1e5, 1e8, 1e12, 1e15}) {
    SCOPED_TRACE(condition);
    const auto scaled =
        filled(n, [&](Index i, Index j) { return right(i, j) * graded(i, n, condition); });
    const Dense<double> a = lapack::gemm(CblasNoTrans, left, scaled);
    check(a, 0);
    check(a, 140);
  }
}

TEST_F(LuAccuracy, Hilbert) {
  check_orders([](Index n) {
    return filled(n, [](Index i, Index j) { return 1 / static_cast<double>(i + j + 1); });
  });
}

// Kahan's matrix is a triangle already, so this is its Gram matrix.
TEST_F(LuAccuracy, Kahan) {
  check_orders([](Index n) {
    const Dense<double> k = filled(n, [](Index i, Index j) {
      return i > j ? 0 : std::pow(std::sin(1.2), i) * (i == j ? 1 : -std::cos(1.2));
    });
    return lapack::gemm(CblasTrans, k, k);
  });
}

// Wilkinson's matrices along the diagonal. Entries grow to 2⁴⁴, and yet every sum is exact.
TEST_F(LuAccuracy, WilkinsonsGrowth) {
  check_orders([](Index n) {
    return filled(n, [](Index i, Index j) {
      constexpr Index order = 45;
      if (i / order != j / order) return 0.0;
      return i == j || j % order == order - 1 ? 1 : -static_cast<double>(i > j);
    });
  });
}

// L's inverse grows by a factor of 1 + `weight` in each row. Multiplying by the inverse of a
// diagonal block, in place of solving with it, loses that many digits.
TEST_F(LuAccuracy, AnLWithAHugeInverse) {
  for (const double weight : {0.9, 0.1}) {
    SCOPED_TRACE(weight);
    check_orders([&](Index n) {
      const auto lower = filled(n, [&](Index i, Index j) {
        return i > j ? -weight * (1 + uniform() / 10) : static_cast<double>(i == j);
      });
      const auto upper = filled(
          n, [&](Index i, Index j) { return i < j ? uniform() : static_cast<double>(i == j) * 8; });
      return lapack::gemm(CblasNoTrans, lower, upper);
    });
  }
}

}  // namespace
}  // namespace starling::tests
