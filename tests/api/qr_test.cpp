#include <thread>

#include "tests/api/lapack.hpp"
#include "tests/api/placed.hpp"

namespace starling::tests {
namespace {

class Qr : public ScenarioTest {
 protected:
  template <class T>
  Dense<T> orthonormal(Index m, Index n) {
    Dense<T> a(m, n, random_);
    const std::vector<T> tau = lapack::geqrf(a);
    return lapack::ungqr<T>(a, tau, n);
  }

  /// ‖A − QR‖ / ‖A‖ and ‖I − QᴴQ‖ / ‖I‖.
  template <class T>
  static std::pair<double, double> errors(const Dense<T>& a, const Dense<T>& factors,
                                          const Dense<T>& q) {
    Dense<T> r(q.columns, a.columns), identity(q.columns, q.columns);
    for (Index i = 0; i < r.rows; ++i) {
      identity(i, i) = 1;
      for (Index j = i; j < r.columns; ++j) r(i, j) = factors(i, j);
    }
    return {relative_distance(lapack::gemm(CblasNoTrans, q, r), a),
            relative_distance(lapack::gemm(CblasConjTrans, q, q), identity)};
  }
};
INSTANTIATE_TEST_SUITE_P(, Qr, scenarios, scenario_name);

TEST_P(Qr, MatchesLapackInEveryShapeAndMultipliesFromBothSides) {
  for_each_scalar([&]<class T>(T) {
    for (int trial = 0; trial < 12; ++trial) {
      SCOPED_TRACE(trial);
      const Index m = between(random_, 1, 45), n = trial == 0 ? 0 : between(random_, 1, 45);
      const Options options{.tile = trial % 3 == 0 ? 0 : between(random_, 3, 12),
                            .placement = placement()};
      Dense<T> a(m, n, random_);
      Dense<T> expected = a;
      const std::vector<T> tau = lapack::geqrf(expected);
      const Dense<T> whole_q = lapack::ungqr<T>(expected, tau, m);
      {
        const PlacedDense placed(a, memory());
        Matrix<T> owned(placed.view, {.tile = 8});
        const QrFactors<T> factors = trial % 2 == 0 ? qr(placed.view, options) : qr(owned, options);
        if (trial % 2 == 1) owned.copy_to(placed.view);
        EXPECT_EQ(factors.status(), Status::success);
        ASSERT_EQ(factors.tau().size(), tau.size());
        for (std::size_t j = 0; j < tau.size(); ++j)
          EXPECT_LE(std::abs(factors.tau()[j] - tau[j]), 3000 * epsilon<T>);
        Dense<T> q(m, between(random_, 0, m), not_a_number<T>, 2);
        factors.form_q(PlacedDense(q, memory()).view, options);
        EXPECT_TRUE(is_near(q, whole_q, 3000));
      }
      EXPECT_TRUE(is_near(a, expected, 3000));

      const QrFactors<T> made_elsewhere(expected.view(), tau);
      for (const Operation operation : {Operation::none, Operation::adjoint}) {
        Dense<T> c(m, between(random_, 1, 20), random_), d(c.columns, m, random_);
        const Dense<T> left = product(T{1}, whole_q, c, T{0}, c, operation);
        const Dense<T> right = product(T{1}, d, whole_q, T{0}, d, Operation::none, operation);
        made_elsewhere.apply_q(Side::left, operation, PlacedDense(c, memory()).view, options);
        made_elsewhere.apply_q(Side::right, operation, PlacedDense(d, memory()).view, options);
        EXPECT_TRUE(is_near(c, left, 30));
        EXPECT_TRUE(is_near(d, right, 30));
      }
    }
  });
}

TEST_P(Qr, StaysWithinThreeTimesLapacksErrorsOnHardMatrices) {
  constexpr Index m = 70, n = 48;
  for_each_scalar([&]<class T>(T) {
    for (const int digits : {0, 8, 16}) {
      Dense<T> u = orthonormal<T>(m, n);
      for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < m; ++i)
          u(i, j) *=
              static_cast<Real<T>>(std::pow(10.0, -digits * static_cast<double>(j) / (n - 1)));
      }
      Dense<T> a = product(u, orthonormal<T>(n, n));
      for (Index i = 0; i < m && digits != 8; ++i) {
        a(i, 0) = a(i, 20) = 0;
        a(i, 9) = a(i, 40) = a(i, 8);
      }
      Dense<T> theirs = a;
      const std::vector<T> tau = lapack::geqrf(theirs);
      const auto [residual, loss] = errors(a, theirs, lapack::ungqr<T>(theirs, tau, n));
      const Options options{.tile = digits, .placement = placement()};
      Dense<T> ours = a, q(m, n);
      qr(PlacedDense(ours, memory()).view, options).form_q(q.view(), options);
      const auto found = errors(a, ours, q);
      EXPECT_LE(found.first, 3 * residual) << digits;
      EXPECT_LE(found.second, 3 * loss) << digits;
    }
  });
}

// A GPU takes a panel's columns in groups, through their Gram matrix if that is safe. Here one
// group of several is on either side of that limit, or is beyond squaring.
TEST_P(Qr, SoItDoesWhereverInAWidePanelTheTroubleLies) {
  constexpr Index m = 230, n = 150;
  for_each_scalar([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    for (int trial = 0; trial < (placement() == Placement::cpu ? 2 : 9); ++trial) {
      SCOPED_TRACE(trial);
      Dense<T> a(m, n, random_);
      const Index j = between(random_, 1, n - 1);
      const auto gap = static_cast<Real<T>>(std::pow(epsilon<T>, 0.1 * trial));
      for (Index i = 0; i < m; ++i) a(i, j) = a(i, j - 1) + gap * a(i, j);
      const int exponent =
          trial % 3 == 2 ? Limits::max_exponent * (trial % 2 == 0 ? 3 : -3) / 5 : 0;
      const auto factor = [&](auto routine) {
        Dense<T> scaled = a;
        for (Index i = 0; i < m; ++i) scaled(i, n - j) *= std::ldexp(Real<T>{1}, exponent);
        const std::vector<T> tau = routine(scaled);
        for (Index i = 0; i <= n - j; ++i) scaled(i, n - j) *= std::ldexp(Real<T>{1}, -exponent);
        return errors(a, scaled, lapack::ungqr<T>(scaled, tau, n));
      };
      const auto theirs = factor([](Dense<T>& matrix) { return lapack::geqrf(matrix); });
      const auto ours = factor([&](Dense<T>& matrix) {
        const PlacedDense placed(matrix, memory());
        const QrFactors<T> factors = qr(placed.view, {.tile = 140, .placement = placement()});
        return std::vector<T>(factors.tau().begin(), factors.tau().end());
      });
      EXPECT_LE(ours.first, 3 * theirs.first);
      EXPECT_LE(ours.second, 3 * theirs.second);
    }
  });
}

// A slightly wrong Gram factor would pass the GPU's test of orthogonality only on such columns.
TEST_P(Qr, SoItDoesOnNearlyOrthogonalColumns) {
  for_each_scalar([&]<class T>(T) {
    for (const double noise : {1e-1, 1e-2, 1e-4}) {
      const Index n = between(random_, 20, 40), m = n + 40;
      Dense<T> a = orthonormal<T>(m, n);
      for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < m; ++i) a(i, j) += static_cast<Real<T>>(noise) * a(i, j / 2);
      }
      a = product(a, orthonormal<T>(n, n));
      Dense<T> theirs = a, ours = a, q(m, n);
      const std::vector<T> tau = lapack::geqrf(theirs);
      const auto [residual, loss] = errors(a, theirs, lapack::ungqr<T>(theirs, tau, n));
      qr(PlacedDense(ours, memory()).view, {.placement = placement()}).form_q(q.view());
      const auto found = errors(a, ours, q);
      EXPECT_LE(found.first, 3 * residual) << noise;
      EXPECT_LE(found.second, 3 * loss) << noise;
    }
  });
}

TEST_P(Qr, TakesMatrixObjectsInEveryPlace) {
  using T = std::complex<double>;
  const Options options{.tile = 7, .placement = placement()};
  Dense<T> a(30, 19, random_), c(11, 30, random_), q(30, 25);
  const std::vector<T> tau = lapack::geqrf(a);
  const Dense<T> whole_q = lapack::ungqr<T>(a, tau, 30);
  const Dense<T> expected = product(c, whole_q);
  Matrix<T> factored(a.view(), options), times_q(c.view(), options), columns(q.view(), options);
  const QrFactors<T> factors(factored, tau);
  factors.apply_q(Side::right, Operation::none, times_q, options);
  factors.form_q(columns, {.placement = placement()});
  times_q.copy_to(c.view());
  columns.copy_to(q.view());
  EXPECT_TRUE(is_near(c, expected, 30));
  EXPECT_TRUE(is_near(q, whole_q, 30));
  expect_refusal("is the factored Matrix", [&] { factors.form_q(factored); });
}

TEST_P(Qr, FactorsFromAMatrixOnlyReadIt) {
  Dense<double> a(60, 8, random_);
  const std::vector<double> tau = lapack::geqrf(a);
  const Dense<double> expected = lapack::ungqr<double>(a, tau, 8);
  Matrix<double> factored(a.view(), {.tile = 7});
  const QrFactors<double> earlier(factored, tau);
  std::vector<Dense<double>> results(4, Dense<double>(60, 8));
  {
    std::vector<std::jthread> readers;
    readers.reserve(results.size());
    for (Dense<double>& q : results) {
      readers.emplace_back(
          [&] { QrFactors<double>(factored, tau).form_q(q.view(), {.placement = placement()}); });
    }
  }
  for (const Dense<double>& q : results) EXPECT_TRUE(is_near(q, expected, 30));
  EXPECT_EQ(earlier.status(), Status::success);
}

TEST_P(Qr, LeavesATriangleAsItIs) {
  Dense<double> a(90, 70, random_);
  for (Index j = 0; j < a.columns; ++j) {
    a(j, j) += 9;
    std::fill(&a(j + 1, j), &a(0, j) + a.rows, 0);
  }
  Dense<double> factored = a;
  static_cast<void>(qr(PlacedDense(factored, memory()).view, {.placement = placement()}));
  EXPECT_TRUE(is_near(factored, a, 0));
}

TEST_P(Qr, ReportsANanAndRefusesMisuse) {
  using T = std::complex<float>;
  Dense<T> a(9, 12, random_), c(9, 10);
  a(8, 11) = not_a_number<T>;
  const QrFactors<T> factors = qr(a.view(), {.placement = placement()});
  EXPECT_EQ(factors.status(), Status::not_finite);
  expect_refusal("form_q: q", [&] { factors.form_q(c.view()); });
  expect_refusal("apply_q: c", [&] { factors.apply_q(Side::right, Operation::none, c.view()); });
  expect_refusal("adjoint", [&] { factors.apply_q(Side::left, Operation::transpose, c.view()); });
  expect_refusal("overlaps", [&] { factors.apply_q(Side::left, Operation::none, a.view()); });
  expect_refusal("tau has 8", [&] { return QrFactors<T>(a.view(), std::vector<T>(8)); });
}

}  // namespace
}  // namespace starling::tests
