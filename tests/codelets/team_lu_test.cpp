#include "codelets/lu/team_lu.hpp"

#include <numeric>

#include "tests/codelets/getrf.hpp"
#include "tests/dense.hpp"

namespace starling::tests {
namespace {

using codelets::factor_with_team;
using runtime::Team;

// Enough for five members.
constexpr Index team_rows = 650;
constexpr Index team_columns = 35;

template <class T>
struct Factored {
  Factored(Team* team, const Dense<T>& a, Pivoting pivoting = Pivoting::partial)
      : factors(a), pivots(std::min(a.rows, a.columns)) {
    std::iota(pivots.begin(), pivots.end(), 1);
    factor_with_team(team, factors.view(), pivoting == Pivoting::none ? nullptr : pivots.data());
  }

  Dense<T> factors;
  std::vector<int> pivots;
};

template <class Body>
void for_each_team(Body body) {
  body(nullptr);
  for (int size = 1; size <= 5; ++size) {
    SCOPED_TRACE("a team of " + std::to_string(size));
    Team team(size, {});
    body(&team);
  }
}

template <class T>
void expect_as_getrf(const Dense<T>& a, Pivoting pivoting = Pivoting::partial) {
  SCOPED_TRACE(std::to_string(a.rows) + " x " + std::to_string(a.columns));
  Dense<T> factors = a;
  std::vector<int> pivots(std::min(a.rows, a.columns));
  getrf<T>(factors.view(), pivots.data());
  const double steps = real_of(std::ssize(pivots));
  for_each_team([&](Team* team) {
    const Factored<T> got(team, a, pivoting);
    ASSERT_EQ(got.pivots, pivots);
    EXPECT_TRUE(is_near(got.factors, factors, 20 * steps * steps));
  });
}

/// Dominant enough that partial pivoting exchanges nothing.
template <class T>
Dense<T> with_heavy_diagonal(Dense<T> a) {
  for (Index i = 0; i < std::min(a.rows, a.columns); ++i) a(i, i) += T{40};
  return a;
}

TEST(TeamLu, AgreesWithGetrfInAnyShape) {
  Random random(1);
  // In 260 × 150 and 256 × 270, the diagonal passes from one slab into the next.
  const std::vector<std::pair<Index, Index>> shapes = {
      {1, 1}, {1, 9}, {9, 1}, {16, 16}, {17, 50}, {8200, 1}, {650, 35}, {260, 150}, {256, 270}};
  for_each_scalar([&]<class T>(T) {
    for (const auto& [rows, columns] : shapes) {
      const Dense<T> a(rows, columns, random);
      // Over many steps in single precision, rounding may decide between two candidates.
      if (columns < 100 || std::is_same_v<Real<T>, double>) expect_as_getrf(a);
      expect_as_getrf(with_heavy_diagonal(a), Pivoting::none);
    }
  });
}

TEST(TeamLu, FactorsGiveTheMatrixBack) {
  Random random(2);
  for_each_scalar([&]<class T>(T) {
    for_each_team([&](Team* team) {
      const Index rows = between(random, 1, 200) * (team ? team->size() : 1);
      const Dense<T> a(rows, between(random, 1, 40), random);
      const Factored<T> got(team, a);
      EXPECT_TRUE(is_near(recomposed(got.factors, got.pivots), a, 100));
    });
  });
}

TEST(TeamLu, LeavesAnEmptyMatrixAlone) {
  Team team(2, {});
  factor_with_team(&team, View<double>{nullptr, 0, 5, 1}, nullptr);
  factor_with_team(&team, View<double>{nullptr, 500, 0, 500}, nullptr);

  double entry = 3;
  int pivot = -1;
  factor_with_team(&team, View<double>{&entry, 0, 1, 1}, &pivot);
  factor_with_team(&team, View<double>{&entry, 1, 0, 1}, &pivot);
  EXPECT_EQ(entry, 3);
  EXPECT_EQ(pivot, -1);
}

TEST(TeamLu, TakesTheFirstOfEqualCandidates) {
  for_each_scalar([&]<class T>(T) {
    expect_as_getrf(Dense<T>(team_rows, team_columns, T{1}));
    expect_as_getrf(Dense<T>(team_rows, team_columns, T{0}));
    Dense<T> a(team_rows, team_columns);
    for (Index j = 0; j < a.columns; ++j) {
      for (Index i = 40 + 7 * j; i < a.rows; i += 7 * team_columns) a(i, j) = i % 2 ? T{2} : T{-2};
    }
    expect_as_getrf(a);
  });
}

TEST(TeamLu, GoesOnAfterAZeroColumn) {
  Random random(3);
  for_each_scalar([&]<class T>(T) {
    Dense<T> a(team_rows, team_columns, random);
    for (Index i = 0; i < a.rows; ++i) a(i, 0) = a(i, 15) = a(i, 20) = T{0};
    expect_as_getrf(a);
  });
}

TEST(TeamLu, KeepsAZeroPivotWithoutPivoting) {
  Random random(4);
  for_each_scalar([&]<class T>(T) {
    Dense<T> a = with_heavy_diagonal(Dense<T>(team_rows, team_columns, random));
    for (Index j = 0; j <= 20; ++j) a(20, j) = T{0};
    for_each_team(
        [&](Team* team) { EXPECT_EQ(Factored<T>(team, a, Pivoting::none).factors(20, 20), T{0}); });
  });
}

TEST(TeamLu, DividesByADenormalPivot) {
  for_each_scalar([&]<class T>(T) {
    const Real<T> tiny = std::numeric_limits<Real<T>>::min() / 64;
    Dense<T> a(team_rows, team_columns);
    for (Index i = 0; i < a.rows; ++i) a(i, 0) = i == 0 ? 2 * tiny : tiny;
    Dense<T> expected = a;
    for (Index i = 1; i < a.rows; ++i) expected(i, 0) = Real<T>{0.5};
    for_each_team([&](Team* team) {
      for (const Pivoting pivoting : {Pivoting::partial, Pivoting::none}) {
        EXPECT_TRUE(is_near(Factored<T>(team, a, pivoting).factors, expected, 1));
      }
    });
  });
}

TEST(TeamLu, KeepsNanVisibleAndPivotsInRange) {
  Random random(5);
  for_each_scalar([&]<class T>(T) {
    for_each_team([&](Team* team) {
      Dense<T> a(team_rows, team_columns, random);
      a(between(random, 0, a.rows - 1), between(random, 0, a.columns - 1)) = -not_a_number<T>;
      for (const Dense<T>& each : {a, Dense<T>(a.rows, a.columns, not_a_number<T>)}) {
        const Factored<T> got(team, each);
        for (int i = 0; i < team_columns; ++i) {
          EXPECT_TRUE(i < got.pivots[i] && got.pivots[i] <= team_rows);
        }
        EXPECT_TRUE(std::isnan(std::real(got.factors(team_columns - 1, team_columns - 1))));
      }
    });
  });
}

TEST(TeamLu, GivesSeveralCallersTheSameBits) {
  Random random(6);
  const Dense<double> a(team_rows, team_columns, random);
  Team team(3, {});
  const Factored<double> expected(&team, a);
  std::vector<std::jthread> callers(3);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      const Factored<double> got(&team, a);
      EXPECT_EQ(got.pivots, expected.pivots);
      EXPECT_TRUE(is_near(got.factors, expected.factors, 0));
    });
  }
}

}  // namespace
}  // namespace starling::tests
