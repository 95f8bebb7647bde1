#include "codelets/blas/gemm.hpp"
#include "codelets/blas/herk.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/substitute.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/lu/update_column.hpp"
#include "tests/codelets/on_worker.hpp"

namespace starling::tests {
namespace {

using codelets::Pivot;

using DenseCodelet = OnWorker;
INSTANTIATE_TEST_SUITE_P(, DenseCodelet, workers, worker_name);

std::vector<std::int32_t> one_based(const std::vector<Pivot>& pivots) {
  std::vector<std::int32_t> rows(pivots.size());
  std::transform(pivots.begin(), pivots.end(), rows.begin(),
                 [](const Pivot& each) { return each.row + 1; });
  return rows;
}

TEST_P(DenseCodelet, GemmScaleAndCopy) {
  for_each_scalar([&]<class T>(T) {
    Dense<T> a(7, 13, random_);
    Dense<T> b(7, 5, random_);
    Dense<T> c(13, 5, random_);
    Dense<T> copy(13, 5, not_a_number<T>, 3);
    const T alpha = random_scalar<T>(random_);
    const T beta = random_scalar<T>(random_);
    const Dense<T> expected = product(alpha, a, b, beta, c, Operation::adjoint);
    run([&](Graph& graph) {
      codelets::gemm(graph, {}, tile_of(a), tile_of(b), tile_of(c),
                     {Operation::adjoint, Operation::none, alpha, beta});
    });
    EXPECT_TRUE(is_near(c, expected, 20));
    run([&](Graph& graph) { codelets::copy(graph, {}, tile_of(c), tile_of(copy)); });
    EXPECT_TRUE(is_near(copy, c, 0));
    run([&](Graph& graph) { codelets::scale(graph, {}, tile_of(copy), beta); });
    EXPECT_TRUE(is_near(copy, product(T{0}, a, b, beta, c, Operation::adjoint), 10));
  });
}

TEST_P(DenseCodelet, PanelFactorsAndItsMovesEqualItsExchanges) {
  for_each_scalar([&]<class T>(T) {
    for (const std::pair<Index, Index> size : {std::pair(1, 1), {40, 9}, {6, 11}, {310, 290}}) {
      const Dense<T> original(size.first, size.second, random_);
      Dense<T> panel = original;
      std::vector<Pivot> pivots(std::min(size.first, size.second));
      run([&](Graph& graph) {
        codelets::factor_panel(graph, {}, tile_of(panel), tile_of(pivots));
      });
      if (size.first < 100) {
        EXPECT_TRUE(is_near(recomposed(panel, one_based(pivots)), original, 50));
      }

      Dense<T> swapped(size.first, 3, random_);
      const Dense<T> before = swapped;
      Dense<T> expected = swapped;
      for (Index i = 0; i < std::ssize(pivots); ++i) {
        for (Index j = 0; j < 3; ++j) std::swap(expected(i, j), expected(pivots[i].row, j));
      }
      for (Index i = 0; i < std::ssize(pivots); ++i) {
        EXPECT_EQ(expected(i, 0), before(pivots[i].upper_source, 0));
        EXPECT_EQ(expected(pivots[i].row, 0), before(pivots[i].lower_source, 0));
      }
      run([&](Graph& graph) {
        const auto tile = tile_of(pivots);
        const auto block = tile_of(swapped);
        codelets::swap_rows<T>(graph, {}, {&tile, 1}, {&block, 1});
      });
      EXPECT_TRUE(is_near(swapped, expected, 0));
    }
  });
}

template <class T>
Dense<T> under(Operation operation, const Dense<T>& a) {
  if (operation == Operation::none) return a;
  Dense<T> turned(a.columns, a.rows);
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      turned(j, i) = a(i, j);
      if constexpr (is_complex<T>) {
        if (operation == Operation::adjoint) turned(j, i) = std::conj(a(i, j));
      }
    }
  }
  return turned;
}

TEST_P(DenseCodelet, TrsmUndoesATriangleInEveryForm) {
  for_each_scalar([&]<class T>(T) {
    for (int form = 0; form < 48; ++form) {
      const codelets::TriangularForm how{
          static_cast<Triangle>(form % 2), static_cast<Operation>(form / 2 % 3),
          static_cast<Diagonal>(form / 6 % 2), static_cast<Side>(form / 12 % 2)};
      constexpr Index n = 7;
      Dense<T> stored(n, n, random_);
      Dense<T> triangle(n, n);
      for (Index j = 0; j < n; ++j) {
        stored(j, j) += 3;
        for (Index i = 0; i < n; ++i) {
          if (how.triangle == Triangle::lower ? i >= j : i <= j) triangle(i, j) = stored(i, j);
        }
        if (how.diagonal == Diagonal::unit) triangle(j, j) = 1;
      }
      const Index others = form < 24 ? 1 : 3;
      const T alpha = form % 5 == 0 ? random_scalar<T>(random_) : T{1};
      const bool is_left = how.side == Side::left;
      Dense<T> b(is_left ? n : others, is_left ? others : n, random_);
      Dense<T> x = b;
      run([&](Graph& graph) {
        codelets::trsm(graph, {}, how, alpha, tile_of(stored), tile_of(x));
      });
      b.for_each([&](T& entry) { entry *= alpha; });
      const Dense<T> a = under(how.operation, triangle);
      EXPECT_TRUE(is_near(is_left ? product(a, x) : product(x, a), b, 200)) << form;
    }
  });
}

TEST_P(DenseCodelet, HerkUpdatesOneTriangle) {
  for_each_scalar([&]<class T>(T) {
    for (const Triangle stored : {Triangle::lower, Triangle::upper}) {
      for (const Operation operation : {Operation::none, Operation::adjoint}) {
        const Dense<T> a(6, 9, random_);
        Dense<T> given = under(operation, a);
        Dense<T> c(6, 6, random_);
        for (Index i = 0; i < 6; ++i) c(i, i) = std::real(c(i, i));
        Dense<T> expected = product(T{-0.5}, a, under(Operation::adjoint, a), T{3}, c);
        for (Index j = 0; j < 6; ++j) {
          for (Index i = 0; i < 6; ++i) {
            if (stored == Triangle::lower ? i < j : i > j) expected(i, j) = c(i, j);
          }
        }
        run([&](Graph& graph) {
          codelets::herk<T>(graph, {}, tile_of(given), tile_of(c), {stored, operation, -0.5, 3});
        });
        EXPECT_TRUE(is_near(c, expected, 50));
      }
    }
  });
}

// With the unit columns that stand for the rest, the triangle times the result is what B was.
TEST_P(DenseCodelet, SubstitutionUndoesItsTriangle) {
  for_each_scalar([&]<class T>(T) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const Index shift = triangle == Triangle::upper ? 13 : 0;
      Dense<T> a(19, 6, random_);
      Dense<T> whole(19, 19);
      for (Index i = 0; i < 19; ++i) whole(i, i) = 1;
      for (Index j = 0; j < 6; ++j) {
        a(j + shift, j) += 3;
        for (Index i = 0; i < 19; ++i) {
          if (triangle == Triangle::upper ? i <= j + shift : i > j) whole(i, j + shift) = a(i, j);
        }
      }
      const Dense<T> b(19, between(random_, 1, 3), random_);
      Dense<T> x = b;
      run([&](Graph& graph) {
        codelets::substitute(graph, {}, codelets::lu_factor(triangle), tile_of(a), tile_of(x));
      });
      EXPECT_TRUE(is_near(product(whole, x), b, 50));
    }
  });
}

// A GPU takes one vector in triangles of 256 or 512 rows. The last diagonal has no reciprocal.
TEST_P(DenseCodelet, SubstitutionOfOneVectorIsExactOnIntegers) {
  const auto check = [&]<class R>(R unit, Triangle triangle, Index rows, Index order) {
    const bool is_upper = triangle == Triangle::upper;
    const Index shift = is_upper ? rows - order : 0;
    Dense<R> a(rows, order, not_a_number<R>, 3), solution(rows, 1);
    solution.for_each([&](R& entry) { entry = static_cast<R>(between(random_, -3, 3)); });
    Dense<R> x = solution;
    for (Index j = 0; j < order; ++j) {
      if (is_upper) x(j + shift, 0) *= a(j + shift, j) = unit * static_cast<R>(1 << j % 3);
    }
    for (Index i = 0; i < shift; ++i) x(i, 0) = solution(i, 0) *= unit;
    for (Index j = 0; j < order; ++j) {
      for (Index i = is_upper ? 0 : j + 1; i < (is_upper ? j + shift : rows); ++i) {
        a(i, j) = unit * static_cast<R>(between(random_, -2, 2));
        x(i, 0) += a(i, j) * solution(j + shift, 0);
      }
    }
    run([&](Graph& graph) {
      codelets::substitute(graph, {}, codelets::lu_factor(triangle), tile_of(a), tile_of(x));
    });
    EXPECT_TRUE(is_near(x, solution, 0)) << rows << " x " << order;
  };
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    check(1.0F, triangle, 700, 613);
    check(1.0, triangle, 545, 545);
  }
  check(std::numeric_limits<double>::denorm_min() * 8, Triangle::upper, 50, 40);
}

// A copy of the panel, brought up to date, is its own U over zeros.
TEST_P(DenseCodelet, UpdateEliminatesThePanelsOwnColumns) {
  for_each_scalar([&]<class T>(T) {
    Dense<T> panel(25, 8, random_);
    Dense<T> column = panel;
    std::vector<Pivot> pivots(8);
    run([&](Graph& graph) { codelets::factor_panel(graph, {}, tile_of(panel), tile_of(pivots)); });
    run([&](Graph& graph) {
      const auto tile = tile_of(column);
      codelets::update_columns<T>(graph, {}, tile_of(panel), tile_of(pivots), {&tile, 1});
    });
    for (Index j = 0; j < 8; ++j) std::fill_n(&panel(j + 1, j), 24 - j, T{0});
    EXPECT_TRUE(is_near(column, panel, 50));
  });
}

}  // namespace
}  // namespace starling::tests
