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
    return {relative_distance(product(q, r), a),
            relative_distance(product(T{1}, q, q, T{0}, identity, Operation::adjoint), identity)};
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
