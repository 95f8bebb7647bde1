// Each implementation of LU's steps by itself, at sizes that reach all of its paths.
#include <numeric>
#include <set>

#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/lu/update_column.hpp"
#include "tests/codelets/getrf.hpp"
#include "tests/codelets/on_worker.hpp"

namespace starling::tests {
namespace {

using codelets::Pivot;

class LuCodelet : public OnWorker {
 protected:
  template <template <class> class Codelet, class T>
  static std::vector<Pivot> factor(Dense<T>& panel) {
    std::vector<Pivot> pivots(std::min(panel.rows, panel.columns));
    run([&](Graph& graph) {
      graph.submit<Codelet<T>>({}, update(tile_of(panel)), write(tile_of(pivots)));
    });
    return pivots;
  }

  /// The records of a random panel.
  std::vector<Pivot> random_pivots(Index rows, Index count) {
    Dense<float> panel(rows, count, random_);
    return factor<codelets::FactorPanel>(panel);
  }

  template <class T>
  static void exchange(Dense<T>& a, Index top, const std::vector<Pivot>& pivots) {
    for (Index j = 0; j < a.columns; ++j) {
      for (Index i = 0; i < std::ssize(pivots); ++i)
        std::swap(a(top + i, j), a(top + pivots[i].row, j));
    }
  }

  /// P·A·v against L·(U·v), and the size of L.
  template <class T>
  void expect_factors(Dense<T> a, const Dense<T>& factors, const std::vector<Pivot>& pivots) {
    const Dense<T> v(a.columns, 1, random_);
    Dense<T> lower(a.rows, std::ssize(pivots));
    Dense<T> upper(std::ssize(pivots), a.columns);
    for (Index j = 0; j < a.columns; ++j) {
      for (Index i = 0; i < a.rows; ++i) (i > j ? lower(i, j) : upper(i, j)) = factors(i, j);
      if (j < lower.columns) lower(j, j) = 1;
    }
    Dense<T> expected = product(a, v);
    exchange(expected, 0, pivots);
    EXPECT_TRUE(is_near(product(lower, product(upper, v)), expected, 20 * real_of(a.columns)));
    double largest = 0;
    lower.for_each([&](T entry) { largest = std::max<double>(largest, std::abs(entry)); });
    EXPECT_LE(largest, is_complex<T> ? 1.4143 : 1);
  }
};
INSTANTIATE_TEST_SUITE_P(, LuCodelet, workers, worker_name);

// The heights reach one block, small and large clusters, and a cooperative grid. The tallest has
// more rows than our kernel can hold on any card so far.
TEST_P(LuCodelet, BothPanelsFactorTallRaggedAndWideShapes) {
  for_each_scalar([&]<class T>(T) {
    for (const std::pair<Index, Index> size : {std::pair(1100, 161),
                                               {513, 33},
                                               {130, 200},
                                               {400, 70},
                                               {2700, 35},
                                               {4100, 40},
                                               {8200, 34},
                                               {70'000, 2}}) {
      const Dense<T> original(size.first, size.second, random_);
      Dense<T> panel = original;
      const auto pivots = factor<codelets::FactorByLeaves>(panel);
      expect_factors(original, panel, pivots);
      if (GetParam() == Placement::cpu) continue;  // The two share their CPU body.
      panel = original;
      const auto vendors = factor<codelets::FactorPanel>(panel);
      expect_factors(original, panel, vendors);
    }
  });
}

// Column j has its only entries in rows of its own, so no rounding breaks a tie. The tallest has
// more thread blocks than a warp has lanes.
TEST_P(LuCodelet, TiesGoToTheFirstRowAsItStandsAfterTheExchanges) {
  constexpr Index n = 40;
  for (const Index m : {500, 3000, 7000, 17'000}) {
    Dense<double> panel(m, n);
    for (Index i = 0; i < m; ++i) {
      if (i < n || random_() % m < 280) panel(i, between(random_, 0, n - 1)) = i % 2 == 0 ? 1 : -1;
    }
    Dense<double> expected = panel;
    std::vector<int> lapacks(n);
    getrf<double>(expected.view(), lapacks.data());
    const auto pivots = factor<codelets::FactorByLeaves>(panel);
    for (Index i = 0; i < n; ++i) EXPECT_EQ(pivots[i].row + 1, lapacks[i]) << m << ", " << i;
    EXPECT_TRUE(is_near(panel, expected, 0)) << m;
  }
}

TEST_P(LuCodelet, PivotsNearTheEndsOfTheRangeGiveTheRightQuotients) {
  for_each_scalar([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    for (const Real<T> unit : {Limits::denorm_min() * 4, Limits::max() / 8}) {
      Dense<T> panel(600, 1, T{unit});
      panel(590, 0) = 4 * unit;
      EXPECT_EQ(factor<codelets::FactorByLeaves>(panel)[0].row, 590);
      EXPECT_LE(std::abs(panel(599, 0) - T{0.25}), epsilon<T>);
    }
  });
}

// Powers of two keep every step exact. Column 1 gets its pivot, `lower` times `upper`, only by
// elimination; column 2 has a subnormal one from the start.
TEST_P(LuCodelet, EveryPanelDividesBySubnormalPivots) {
  for_each_scalar([&]<class T>(T) {
    using R = Real<T>;
    const R tiny = std::numeric_limits<R>::denorm_min() * 8;
    const R lower = std::ldexp(R{1}, std::ilogb(tiny) / 2);
    const R upper = tiny / lower;
    for (const Index rows : {4, 600, 70'000}) {
      Dense<T> a(rows, 3);
      a(0, 0) = 1;
      a(0, 1) = upper;
      a(1, 0) = lower;
      a(rows - 1, 0) = lower / 2;
      a(2, 2) = tiny;
      a(rows - 1, 2) = tiny / 4;
      Dense<T> expected = a;
      expected(1, 1) = -tiny;
      expected(rows - 1, 1) = R{0.5};
      expected(rows - 1, 2) = R{0.25};
      const auto expect_exact = [&](auto factor_by, const char* name) {
        Dense<T> panel = a;
        for (const Pivot& pivot : factor_by(panel)) EXPECT_EQ(pivot.flaws, 0) << name;
        for (Index j = 0; j < 3; ++j) {
          for (Index i = 0; i < rows; ++i) {
            ASSERT_EQ(panel(i, j), expected(i, j)) << name << ' ' << i << ' ' << j;
          }
        }
      };
      expect_exact(factor<codelets::FactorPanel, T>, "panel");
      expect_exact(factor<codelets::FactorUnpivoted, T>, "unpivoted");
      expect_exact(factor<codelets::FactorByLeaves, T>, "leaves");
    }
  });
}

TEST_P(LuCodelet, UnpivotedPanelsTakeEveryShapeAndScale) {
  for_each_scalar([&]<class T>(T) {
    constexpr int top = std::numeric_limits<Real<T>>::max_exponent;
    for (const std::pair<Index, Index> size : {std::pair(300, 100), {33, 33}, {20, 45}, {40, 70}}) {
      for (const int exponent : {0, top - 32, 32 - top}) {
        Dense<T> original(size.first, size.second, random_);
        for (Index i = 0; i < std::min(size.first, size.second); ++i) original(i, i) += 20;
        const Real<T> scale = std::ldexp(Real<T>{1}, exponent);
        Dense<T> panel = original;
        panel.for_each([&](T& entry) { entry *= scale; });
        const auto pivots = factor<codelets::FactorUnpivoted>(panel);
        for (Index j = 0; j < panel.columns; ++j) {
          for (Index i = 0; i <= j && i < panel.rows; ++i) panel(i, j) /= scale;
        }
        expect_factors(original, panel, pivots);
      }
    }
  });
}

// Scaling a column by a power of two scales that column of U, and changes nothing else.
TEST_P(LuCodelet, PanelsTakeColumnsOfAnySize) {
  for_each_scalar([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    constexpr int top = Limits::max_exponent;
    constexpr std::array exponents{0, top - 8, top - 3 * Limits::digits / 2, top / 2 - 8,
                                   Limits::min_exponent + Limits::digits};
    for (const std::pair<Index, Index> size : {std::pair(300, 40), {20, 45}}) {
      const Dense<T> original(size.first, size.second, random_);
      Dense<T> panel = original;
      const auto scale = [&](Index j) { return std::ldexp(Real<T>{1}, exponents[j % 5]); };
      for (Index j = 0; j < panel.columns; ++j) {
        for (Index i = 0; i < panel.rows; ++i) panel(i, j) *= scale(j);
      }
      const auto pivots = factor<codelets::FactorPanel>(panel);
      for (Index j = 0; j < panel.columns; ++j) {
        for (Index i = 0; i <= j && i < panel.rows; ++i) panel(i, j) /= scale(j);
      }
      expect_factors(original, panel, pivots);
    }
  });
}

// The tallest does not fit in shared memory until two panels are behind it.
TEST_P(LuCodelet, ExchangesOfManyPanelsInSeveralBlocks) {
  for (const std::pair<Index, Index> size : {std::pair(100, 90), {700, 3}, {14'600, 45}}) {
    const Index rows = size.first;
    const Index width = rows > 1000 ? 60 : 1;
    std::vector<Dense<std::complex<double>>> blocks{{rows, 3, random_}, {rows, 2, random_}};
    auto expected = blocks;
    std::vector<std::vector<Pivot>> panels;
    for (Index k = 0; k < size.second; ++k) {
      panels.push_back(std::vector<Pivot>(width));
      std::vector<int> source(rows - k * width);
      std::iota(source.begin(), source.end(), 0);
      for (int i = 0; i < width; ++i) {
        panels[k][i].row = narrow(between(random_, i, std::ssize(source) - 1));
        std::swap(source[i], source[panels[k][i].row]);
      }
      for (int i = 0; i < width; ++i)
        panels[k][i] = {panels[k][i].row, source[i], source[panels[k][i].row]};
      for (auto& block : expected) exchange(block, k * width, panels[k]);
    }
    run([&](Graph& graph) {
      std::vector<runtime::Tile<Pivot>> pivots;
      pivots.reserve(panels.size());
      for (auto& panel : panels) pivots.push_back(tile_of(panel));
      const std::array tiles{tile_of(blocks[0]), tile_of(blocks[1])};
      codelets::swap_rows<std::complex<double>>(graph, {}, pivots, tiles);
    });
    for (int i = 0; i < 2; ++i) EXPECT_TRUE(is_near(blocks[i], expected[i], 0)) << rows;
  }
}

TEST_P(LuCodelet, UpdatesOfNarrowAndWideBlocksMatchPlainElimination) {
  for_each_scalar([&]<class T>(T) {
    for (const auto& [order, widths] :
         {std::pair<Index, std::vector<Index>>{530, {9, 1, 17}}, {70, {4100}}}) {
      const Index rows = order + 11;
      Dense<T> panel(rows, order, random_);
      panel.for_each([](T& entry) { entry /= 16; });
      std::vector<Pivot> pivots = random_pivots(rows, order);
      std::vector<Dense<T>> blocks;
      for (const Index width : widths) blocks.emplace_back(rows, width, random_);
      std::vector<Dense<T>> before = blocks;
      run([&](Graph& graph) {
        std::vector<runtime::Tile<T>> tiles;
        tiles.reserve(blocks.size());
        for (Dense<T>& block : blocks) tiles.push_back(tile_of(block));
        codelets::update_columns<T>(graph, {}, tile_of(panel), tile_of(pivots), tiles);
      });
      for (std::size_t b = 0; b < blocks.size(); ++b) {
        Dense<T>& x = before[b];
        exchange(x, 0, pivots);
        for (const Index j : std::set<Index>{x.columns / 3, x.columns - 1}) {
          double worst = 0;
          for (Index k = 0; k < rows; ++k) {
            for (Index i = k + 1; k < order && i < rows; ++i) x(i, j) -= panel(i, k) * x(k, j);
            const double error = std::abs(x(k, j) - blocks[b](k, j));
            if (!(error <= worst)) worst = std::isnan(error) ? 1 : error;
          }
          EXPECT_LE(worst, 200 * epsilon<T>) << order << ", column " << j;
        }
      }
    }
  });
}

}  // namespace
}  // namespace starling::tests
