#include <thread>

#include "tests/api/placed_sparse.hpp"
#include "tests/spmm_cases.hpp"

namespace starling::tests {
namespace {

enum class Operands { column_major, row_major, vectors };
constexpr std::array all_operands{Operands::column_major, Operands::row_major, Operands::vectors};

/// `a` is a view or a prepared matrix.
template <class T, class A>
Report multiply_case(T alpha, const A& a, SpmmCase<T>& job, T beta, Operands operands,
                     Memory memory, const Options& options) {
  const PlacedDense x(job.x, memory);
  const PlacedDense y(job.y, memory);
  if (operands == Operands::vectors) return spmv(alpha, a, x.view, beta, y.view, options);
  if (operands == Operands::column_major) return spmm(alpha, a, x.view, beta, y.view, options);
  return spmm(alpha, a, RowMajorView(x.view), beta, RowMajorView(y.view), options);
}

class Spmm : public ScenarioTest {
 protected:
  template <class T, class Start>
  SpmmCase<T> make_case(T alpha, const Sparse<T, Start>& a, T beta, Operands operands,
                        Index width) {
    return {alpha,
            a,
            beta,
            operands == Operands::vectors ? 1 : width,
            operands == Operands::row_major,
            between(random_, 0, 4),
            random_};
  }

  /// Every overload, with A in `memory()` and the other operands in `dense_memory`.
  template <class T, class Start>
  void check(T alpha, Sparse<T, Start> a, T beta, Index width, Index tile,
             Memory dense_memory = memory()) {
    const Options options{.tile = tile, .placement = placement()};
    const PlacedSparse placed(a, memory(), static_cast<int>(a.starts[0]));
    const PreparedMatrix<T> prepared(placed.view, options);
    for (const Operands operands : all_operands) {
      SCOPED_TRACE(testing::Message() << "operands " << static_cast<int>(operands) << ", tile "
                                      << tile << ", width " << width);
      SpmmCase<T> job = make_case(alpha, a, beta, operands, width);
      SpmmCase<T> again = job;
      multiply_case(alpha, placed.view, job, beta, operands, dense_memory, options);
      EXPECT_TRUE(job.is_right());
      multiply_case(alpha, prepared, again, beta, operands, dense_memory, options);
      EXPECT_TRUE(again.is_right()) << "prepared";
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Spmm, scenarios, scenario_name);

TEST_P(Spmm, MatchesTheDenseProduct) {
  for_each_scalar([&]<class T>(T) {
    for (const Index tile : {0, 4}) {
      const Dense<T> a = scattered<T>(between(random_, 1, 50), between(random_, 1, 50), 3, random_);
      Dense<T> x(a.columns, between(random_, 1, 9), random_);
      Dense<T> y(a.rows, x.columns, random_);
      const T alpha = random_scalar<T>(random_);
      const T beta = random_scalar<T>(random_);
      const Dense<T> expected = product(alpha, a, x, beta, y);
      Sparse<T> sparse(a, random_);
      spmm(alpha, PlacedSparse(sparse, memory(), 0).view, PlacedDense(x, memory()).view, beta,
           PlacedDense(y, memory()).view, {.tile = tile, .placement = placement()});
      EXPECT_TRUE(is_near(y, expected, 100)) << tile;
    }
  });
}

TEST_P(Spmm, TakesAnyShapeBaseAndTile) {
  for_each_scalar([&]<class T>(T zero) {
    for (int trial = 0; trial < 6; ++trial) {
      const auto lengths = lengths_between(between(random_, 1, 40), 0, 5, random_);
      const Index depth = between(random_, 1, 40);
      check(small_integer<T>(random_) + T{4},
            rows_of_lengths<T>(lengths, depth, random_, trial % 2, depth / 4),
            trial % 3 == 0 ? zero : small_integer<T>(random_) + T{4},
            trial == 0 ? 1 : between(random_, 2, 12), trial < 4 ? 0 : 2 * trial - 3);
    }
  });
}

TEST_P(Spmm, TakesWideStartsEmptyBlocksAndAVeryLongRow) {
  std::vector<Index> lengths = lengths_between(300, 0, 3, random_);
  std::fill_n(lengths.begin() + 50, 150, 0);
  lengths[222] = 9000;
  for (const int base : {0, 1}) {
    for (const Index tile : {0, 64}) {
      check(2.0, rows_of_lengths<double, std::int64_t>(lengths, 500, random_, base), 3.0 * base, 8,
            tile);
    }
  }
}

// A GPU shares these out by rows, and not by entries.
TEST_P(Spmm, TakesManyRowsOfLikeLengths) {
  for (const auto& [rows, least, most] :
       {std::tuple(5000, 0, 1), {4000, 3, 3}, {700, 30, 36}, {9, 900, 1000}}) {
    check(2.0,
          rows_of_lengths<double, std::int32_t>(lengths_between(rows, least, most, random_), 1000,
                                                random_, rows % 2),
          3.0 * least, 1, 0);
  }
}

TEST_P(Spmm, OnlyScalesWithoutEntries) {
  for (const Index depth : {0, 3}) {
    for (const double beta : {0.0, 2.0}) {
      check(1.0, rows_of_lengths<double>({0, 0, 0, 0}, depth, random_), beta, 2, 0);
    }
  }
}

TEST_P(Spmm, TakesOperandsInOtherMemoryThanTheMatrix) {
  if (!obstacle(Placement::gpu).empty()) GTEST_SKIP() << obstacle(Placement::gpu);
  check(2.0, rows_of_lengths<double>(lengths_between(90, 0, 7, random_), 70, random_), 3.0, 5, 0,
        memory() == Memory::device ? Memory::pageable : Memory::device);
}

TEST_P(Spmm, IgnoresXAndTheValuesIfAlphaIsZero) {
  const Sparse<float> a = rows_of_lengths<float>(lengths_between(30, 0, 5, random_), 20, random_);
  Sparse<float> spoilt = a;
  spoilt.values.assign(a.values.size(), not_a_number<float>);
  const PlacedSparse placed(spoilt, memory(), 0);
  for (const Operands operands : all_operands) {
    for (const float beta : {0.0F, 3.0F}) {
      SpmmCase<float> job = make_case(0.0F, a, beta, operands, 3);
      job.x.for_each([](float& entry) { entry = not_a_number<float>; });
      multiply_case(0.0F, placed.view, job, beta, operands, memory(), {.placement = placement()});
      EXPECT_TRUE(job.is_right());
    }
  }
}

TEST_P(Spmm, SharesAPreparedMatrixAmongThreads) {
  Sparse<float> a = rows_of_lengths<float>(lengths_between(400, 0, 20, random_), 300, random_);
  const PlacedSparse placed(a, memory(), 0);
  const PreparedMatrix<float> prepared(placed.view, {.placement = placement()});
  std::vector<std::jthread> threads;
  threads.reserve(all_operands.size());
  for (const Operands operands : all_operands) {
    threads.emplace_back([&, operands, given = make_case(2.0F, a, 1.0F, operands, 6)] {
      for (int time = 0; time < 8; ++time) {
        SpmmCase<float> job = given;
        multiply_case(2.0F, prepared, job, 1.0F, operands, memory(), {.placement = placement()});
        EXPECT_TRUE(job.is_right());
      }
    });
  }
}

TEST_P(Spmm, RefusesBadRowsBeforeItWrites) {
  const Sparse<double> good = rows_of_lengths<double>({2, 2, 2, 2}, 5, random_);
  const auto expect = [&](const char* words, auto spoil) {
    Sparse<double> a = good;
    spoil(a);
    const PlacedSparse placed(a, memory(), 0);
    for (const Operands operands : all_operands) {
      SpmmCase<double> job = make_case(0.0, good, 1.0, operands, 2);  // Expects Y as it is.
      expect_refusal(words, [&] {
        multiply_case(1.0, placed.view, job, 0.0, operands, memory(), {.placement = placement()});
      });
      EXPECT_TRUE(job.is_right());
    }
  };
  expect("a.column_index: row 2 ", [](Sparse<double>& a) { a.columns[5] = 5; });
  expect("a.column_index: row 0 ", [](Sparse<double>& a) { a.columns[0] = -1; });
  expect("a.row_start: row 1 ", [](Sparse<double>& a) { a.starts[2] = 1; });
  expect("after 7 entries", [](Sparse<double>& a) { a.starts[4] = 7; });
  expect("must begin with 0", [](Sparse<double>& a) { a.starts[0] = 1; });
}

TEST_P(Spmm, AnyWildIndexInALargeMatrixIsRefusedAndLeavesTheVectorAlone) {
  using Limits = std::numeric_limits<std::int32_t>;
  for (int trial = 0; trial < 12; ++trial) {
    const Index shortest = trial % 2 == 0 ? 0 : 8;
    const auto good = rows_of_lengths<double, std::int64_t>(
        lengths_between(3000, shortest, 9, random_), 700, random_, 1);
    auto a = good;
    const std::int32_t wild = std::array{Limits::min(), 0, Limits::max()}.at(trial % 3);
    if (trial < 6) {
      a.columns[between(random_, 0, std::ssize(a.columns) - 1)] = wild;
    } else {
      a.starts[trial == 6 ? 0 : trial == 7 ? a.rows : between(random_, 1, a.rows - 1)] = wild;
    }
    SpmmCase<double> job = make_case(0.0, good, 1.0, Operands::vectors, 1);
    expect_refusal(trial < 6 ? "a.column_index" : "a.row_start", [&] {
      multiply_case(1.0, PlacedSparse(a, memory(), 1).view, job, 2.0, Operands::vectors, memory(),
                    {.placement = placement()});
    });
    EXPECT_TRUE(job.is_right()) << trial;
  }
}

TEST(SpmmOnCores, SharesManyColumnsOfASmallPreparedMatrix) {
  if (system_info().cpu_workers < 2) GTEST_SKIP() << "fewer than two CPU workers";
  Random random(3);
  const auto a = rows_of_lengths<double>(lengths_between(100, 0, 2, random), 100, random);
  const Options options{.placement = Placement::cpu};
  const PreparedMatrix<double> prepared(a.view(), options);
  for (const Operands operands : {Operands::column_major, Operands::row_major}) {
    SpmmCase<double> job(2.0, a, 3.0, 6001, operands == Operands::row_major, 1, random);
    const Report report =
        multiply_case(2.0, prepared, job, 3.0, operands, Memory::pageable, options);
    EXPECT_GT(report.cpu().tasks, 1);
    EXPECT_TRUE(job.is_right());
  }
}

TEST(SpmmArguments, DoesNothingForAnEmptyResult) {
  Random random(4);
  const auto a = rows_of_lengths<double>({1, 1}, 3, random);
  const auto no_rows = rows_of_lengths<double>({}, 3, random);
  std::vector<double> x(6, 1.0);
  std::vector<double> y(4, 7.0);
  spmm(1.0, a.view(), view(x, 3, 0), 0.0, view(y, 2, 0));
  spmm(1.0, a.view(), row_major(x, 3, 0), 0.0, row_major(y, 2, 0));
  spmm(1.0, no_rows.view(), view(x, 3, 2), 0.0, view(y, 0, 2));
  spmv(1.0, PreparedMatrix(no_rows.view()), x.data(), 0.0, y.data());
  EXPECT_THAT(y, testing::Each(7.0));
}

TEST(SpmmArguments, NamesWhatIsWrong) {
  Random random(5);
  Sparse<double> sparse = rows_of_lengths<double>({1, 3}, 3, random);
  const CsrView<double> a = sparse.view();
  const PreparedMatrix<double> prepared(a);
  std::vector<double> x(12);
  std::vector<double> y(12);
  const auto by_columns = [&](const char* words, View<const double> from, View<double> to) {
    expect_refusal(words, [&] { spmm(1.0, a, from, 0.0, to); });
    expect_refusal(words, [&] { spmm(1.0, prepared, from, 0.0, to); });
  };
  by_columns("spmm: x is 4 x 2, and must be 3 x 2", view(x, 4, 2), view(y, 2, 2));
  by_columns("spmm: y is 2 x 3, and must be 2 x 2", view(x, 3, 2), view(y, 2, 3));
  by_columns("x has a leading dimension", view(x, 3, 2, 2), view(y, 2, 2));
  by_columns("y is a null pointer", view(x, 3, 2), {nullptr, 2, 2, 2});
  by_columns("y overlaps x", view(x, 3, 2), view(x.data() + 5, 2, 2));
  by_columns("y overlaps a.values", view(x, 3, 2), view(sparse.values, 2, 2));

  const auto by_rows = [&](const char* words, RowMajorView<double> from, RowMajorView<double> to) {
    expect_refusal(words, [&] { spmm(1.0, a, from, 0.0, to); });
  };
  by_rows("x is 2 x 4, and must be 3 x 4", row_major(x, 2, 4), row_major(y, 2, 4));
  by_rows("y has a leading dimension of 3, which must be from its 4 columns", row_major(x, 3, 4),
          row_major(y, 2, 4, 3));
  by_rows("x has a leading dimension of 4294967296", row_major(x.data(), 3, 4, Index{1} << 32),
          row_major(y, 2, 4));
  by_rows("x has a negative size, 3 x -1", row_major(x, 3, -1), row_major(y, 2, -1));
  by_rows("y overlaps x", row_major(x, 3, 2), row_major(x, 2, 2));

  expect_refusal("spmv: x has 12 entries, and must have 3",
                 [&] { spmv(1.0, a, x, 0.0, y.data()); });
  expect_refusal("spmv: y has 12 entries, and must have 2",
                 [&] { spmv(1.0, a, x.data(), 0.0, y); });
  expect_refusal("spmv: y overlaps x", [&] { spmv(1.0, a, x.data(), 0.0, x.data() + 2); });
  expect_refusal("options.tile", [&] { spmv(1.0, a, x.data(), 0.0, y.data(), {.tile = -1}); });
  const std::vector<double> identity{1, 0, 0, 1};
  expect_refusal("a was prepared from a dense matrix",
                 [&] { spmv(1.0, PreparedMatrix(view(identity, 2, 2)), x.data(), 0.0, y.data()); });
}

}  // namespace
}  // namespace starling::tests
