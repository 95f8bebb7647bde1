#include "tests/sparse.hpp"

#include "codelets/krylov/cg_iteration.hpp"
#include "codelets/krylov/product_step.hpp"
#include "codelets/krylov/scalar_tasks.hpp"
#include "codelets/krylov/vector_step.hpp"
#include "codelets/sparse/inspect_rows.hpp"
#include "tests/codelets/on_worker.hpp"

namespace starling::tests {
namespace {

using codelets::CgScalars;
using codelets::Gate;
using codelets::KrylovState;
using codelets::PartialSums;
using codelets::Sums;

using SparseCodelet = OnWorker;
INSTANTIATE_TEST_SUITE_P(, SparseCodelet, workers, worker_name);

Sums total(const PartialSums& partial) {
  Sums sums;
  for (int i = 0; i < partial.count; ++i) sums.include(partial.terms[i]);
  return sums;
}

TEST_P(SparseCodelet, InspectionRebasesStartsAndSurveysTheRows) {
  // Rows 2 and 3 of a 1-based matrix, from its 11th entry; the first has its diagonal twice.
  std::vector<std::int64_t> given{11, 14, 15};
  std::vector<std::int32_t> columns{3, 6, 3, 2};
  std::vector<double> values{1, 9, 3, 9};
  std::vector<std::int32_t> starts(3);
  std::vector<double> inverse(2);
  std::vector<double> inverse_sizes(2);
  std::vector<codelets::Findings> found(1);
  run([&](Graph& graph) {
    codelets::inspect_rows<double>(
        graph, {}, tile_of(given), {tile_of(starts), tile_of(columns), tile_of(values), 1},
        tile_of(inverse), tile_of(inverse_sizes), tile_of(found), {2, 11, 6, 1});
  });
  EXPECT_THAT(starts, testing::ElementsAre(1, 4, 5));
  EXPECT_THAT(inverse, testing::ElementsAre(0.25, 0));
  EXPECT_THAT(inverse_sizes, testing::ElementsAre(0.125, 0.125));
  constexpr int none = codelets::Findings::none;
  EXPECT_THAT(found[0], testing::FieldsAre(none, none, 1, 1, -5, -3, 3, -3, 2, none, 1, 0, -none));
}

// A GPU surveys a long row with a whole warp.
TEST_P(SparseCodelet, InspectionFindsHowFarTheDiagonalDominates) {
  using T = std::complex<double>;
  for (const int length : {3, 200}) {
    const auto exponent = [&](double margin) {
      std::vector<std::int32_t> given{0, length}, starts(2), columns(length);
      std::iota(columns.begin(), columns.end(), 0);
      std::vector<T> values(length, T{0.6, -0.8} * ((1 - margin) / (length - 1)));
      values.front() = {0, 1};
      std::vector<T> inverse(1), inverse_sizes(1);
      std::vector<codelets::Findings> found(1);
      run([&](Graph& graph) {
        codelets::inspect_rows<T>(
            graph, {}, tile_of(given), {tile_of(starts), tile_of(columns), tile_of(values), 0},
            tile_of(inverse), tile_of(inverse_sizes), tile_of(found), {0, 0, length, 0});
      });
      return found[0].least_margin_exponent;
    };
    EXPECT_EQ(exponent(0.3), -2);
    EXPECT_EQ(exponent(0x1.8p-30), -30);
    EXPECT_EQ(exponent(-0.01), -codelets::Findings::none);
  }
}

TEST_P(SparseCodelet, ProductAndItsDotProductOverRowLengths) {
  for_each_scalar([&]<class T>(T) {
    for (const std::array<Index, 3> size : {std::array<Index, 3>{1, 1, 1},
                                            {300, 300, 3},
                                            {70, 200, 60},
                                            {9, 2500, 900},
                                            {40, 3000, 2}}) {
      const Dense<T> a = scattered<T>(size[0], size[1], size[2], random_);
      Sparse<T> sparse(a, random_, 1);
      Dense<T> v(a.columns, 1, random_);
      Dense<T> w(a.rows, 1, random_);
      Dense<T> q(a.rows, 1, not_a_number<T>);
      std::vector<KrylovState> state(1);
      std::vector<PartialSums> sums(1);
      run([&](Graph& graph) {
        const runtime::TiledMatrix<T> blocks(v.view(), {}, {.rows = 1 + a.columns / 3});
        const auto [w_tile, q_tile] = std::pair(tile_of(w), tile_of(q));
        auto rows = block_of(sparse);
        rows.longest_row = a.columns;
        codelets::run_product_step<codelets::CgProjection, T>(
            graph, {}, {rows, {}, blocks.tiles(), 0},
            {{.stage = CgScalars::curvature},
             tile_of(state),
             tile_of(sums),
             {codelets::operand(read(w_tile)), write(q_tile)}});
      });
      EXPECT_TRUE(is_near(q, product(a, v), 1000));
      Wide expected = 0;
      for (Index i = 0; i < a.rows; ++i) expected += conj(widened(w(i, 0))) * widened(q(i, 0));
      EXPECT_NEAR(total(sums[0]).dot.real, static_cast<double>(expected.real()), 1e-11);
      EXPECT_NEAR(total(sums[0]).dot.imag, static_cast<double>(expected.imag()), 1e-11);
    }
  });
}

TEST_P(SparseCodelet, AStepFollowsItsFormulaOnlyWhileItsGateIsOpen) {
  for_each_scalar([&]<class T>(T) {
    constexpr Index n = 1003;
    Dense<T> q(n, 1, random_);
    Dense<T> r(n, 1, random_);
    std::vector<KrylovState> state(1);
    state[0].own<CgScalars>().alpha = {0.5, 0};
    std::vector<PartialSums> sums(1);
    Dense<T> new_r = r;
    double expected = 0;
    for (Index i = 0; i < n; ++i) {
      new_r(i, 0) -= Real<T>{0.5} * q(i, 0);
      expected += static_cast<double>(norm(widened(new_r(i, 0))));
    }
    for (const bool open : {true, false}) {
      state[0].stepping = open;
      run([&](Graph& graph) {
        const auto [q_tile, r_tile] = std::pair(tile_of(q), tile_of(r));
        codelets::run_step<codelets::CgResidual, T>(
            graph, {}, n,
            {{Gate::stepping, CgScalars::residual},
             tile_of(state),
             tile_of(sums),
             {codelets::operand(read(q_tile)), {}, {}, update(r_tile)}});
      });
      EXPECT_TRUE(is_near(r, new_r, 4));
      if (open) {
        EXPECT_NEAR(total(sums[0]).size, expected, 1e-10);
      }
    }
  });
}

/// The x of so many iterations of textbook CG from zero, with M⁻¹ = diag(d).
template <class T>
Dense<T> after_cg(const Sparse<T>& a, const Dense<T>& b, const Dense<T>& d, Index iterations) {
  std::vector<Wide> r(a.rows);
  std::vector<Wide> p(a.rows);
  std::vector<Wide> q(a.rows);
  Dense<T> x(a.rows, 1);
  for (Index i = 0; i < a.rows; ++i) r[i] = widened(b(i, 0));
  for (Wide rho = 1; iterations > 0; --iterations) {
    Wide next = 0;
    for (Index i = 0; i < a.rows; ++i) next += norm(r[i]) * widened(d(i, 0));
    for (Index i = 0; i < a.rows; ++i) p[i] = widened(d(i, 0)) * r[i] + next / rho * p[i];
    rho = next;
    Wide curvature = 0;
    for (Index i = 0; i < a.rows; ++i) {
      q[i] = 0;
      for (Index at = a.starts[i]; at < a.starts[i + 1]; ++at)
        q[i] += widened(a.values[at]) * p[a.columns[at]];
      curvature += conj(p[i]) * q[i];
    }
    const long double alpha = rho.real() / curvature.real();
    for (Index i = 0; i < a.rows; ++i) {
      const Wide step = alpha * p[i];
      if constexpr (is_complex<T>) {
        x(i, 0) += static_cast<T>(step);
      } else {
        x(i, 0) += static_cast<T>(step.real());
      }
      r[i] -= alpha * q[i];
    }
  }
  return x;
}

// The sizes take one thread block, several, several lanes to a row, and several rows to a thread.
TEST_P(SparseCodelet, RepeatedIterationsAreThoseOfCgAndEndAtTheLimit) {
  for_each_scalar([&]<class T>(T) {
    for (const std::array<int, 2> size : {std::array{40, 1}, {1500, 2}, {700, 14}, {40'000, 1}}) {
      const int n = size[0];
      const int band = size[1];
      Sparse<T> a(n, [&](int row, auto add) {
        for (int j = std::max(row - band, 0); j < std::min(row + band + 1, n); ++j)
          add(j, static_cast<Real<T>>(j == row ? 2 * band + 1 + row % 3 : -1));
      });
      const Dense<T> b(n, 1, random_);
      Dense<T> d(n, 1);
      Dense<T> r = b;
      Dense<T> p(n, 1);
      Dense<T> q(n, 1);
      Dense<T> x(n, 1);
      std::vector<KrylovState> state(1);
      for (Index i = 0; i < n; ++i) {
        d(i, 0) = static_cast<Real<T>>(1 + i % 2);
        p(i, 0) = d(i, 0) * b(i, 0);
        state[0].own<CgScalars>().rho += std::real(d(i, 0)) * std::norm(b(i, 0));
      }
      state[0].phase = codelets::Phase::iterating;
      state[0].settings.iteration_limit = 4;
      state[0].test.ceiling = {HUGE_VAL, HUGE_VAL};
      std::vector<PartialSums> sums(1);
      run([&](Graph& graph) {
        const auto rows = block_of(a);
        const std::array vectors{tile_of(r), tile_of(p), tile_of(q),
                                 tile_of(x), tile_of(d), runtime::Tile<T>{}};
        const auto scalars = tile_of(state);
        const auto terms = tile_of(sums);
        for (const Index most : {3, 9, 2}) {
          graph.fuse({}, {.most = most, .may_stop = true}, [&] {
            graph.submit<codelets::CgIteration<T>>({}, read(rows), runtime::update<T>(vectors),
                                                   update(scalars), write(terms));
          });
        }
      });
      EXPECT_EQ(state[0].iterations, 4) << n;
      EXPECT_TRUE(is_near(x, after_cg(a, b, d, 4), 1000)) << n;
    }
  });
}

TEST_P(SparseCodelet, ScalarsAddEveryTermOfEveryBlock) {
  std::vector<PartialSums> sums(3);
  for (int block = 0; block < 3; ++block) {
    sums[block].count = 1 + 400 * block;
    sums[block].terms.fill({{2, 0}, 1, 3});
  }
  std::vector<KrylovState> state(1);
  state[0].settings.iteration_limit = 9;
  state[0].phase = codelets::Phase::iterating;
  state[0].own<CgScalars>().rho = 2;
  state[0].test.ceiling = {1e9, 1e9};
  run([&](Graph& graph) {
    const runtime::TiledMatrix<PartialSums> blocks(view(sums, 3, 1), {}, {.rows = 1});
    codelets::advance_scalars<CgScalars, codelets::PartialSums>(
        graph, {}, {Gate::iterating, CgScalars::residual_and_turn}, blocks.tiles(), tile_of(state));
  });
  EXPECT_THAT(state[0].rr, testing::FieldsAre(1203, 3609));
  EXPECT_EQ(state[0].own<CgScalars>().beta.real, 1203);
  EXPECT_EQ(state[0].iterations, 1);
  EXPECT_EQ(state[0].phase, codelets::Phase::iterating);
}

}  // namespace
}  // namespace starling::tests
