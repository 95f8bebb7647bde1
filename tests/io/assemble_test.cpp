// `assemble`, in C++ and in C, against a dense matrix that is summed entry by entry.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <starling.h>

#include <algorithm>
#include <numeric>
#include <random>

#include <starling/assemble.hpp>

namespace starling::tests {
namespace {

using Complex = std::complex<double>;
using testing::ElementsAre;

template <class First, class Second>
void check_random_matrix(std::mt19937& random, SparseForm form, Symmetry symmetry, int base) {
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const int rows = 1 + below(9);
  const int columns = symmetry == Symmetry::general ? 1 + below(9) : rows;
  const bool by_columns = form == SparseForm::columns;
  std::vector<std::pair<int, int>> places;  // As the form has them: a line, and a place in it.
  for (int k = below(40); k > 0; --k) {
    const int i = below(rows);
    const int j = below(columns);
    // One of each pair of mirror images, from either triangle.
    if (symmetry != Symmetry::general && (i == j || (i > j) == ((i + j) % 2 == 0))) continue;
    places.emplace_back(by_columns ? j : i, by_columns ? i : j);
  }
  if (form != SparseForm::triplets)
    std::ranges::stable_sort(places, {}, &std::pair<int, int>::first);

  std::vector<First> lines;
  std::vector<First> starts((by_columns ? columns : rows) + 1);
  std::vector<Second> second;
  std::vector<Complex> values;
  std::vector<Complex> expected(Index{rows} * columns);
  for (const auto& [line, place] : places) {
    lines.push_back(line + base);
    ++starts[line + 1];
    second.push_back(place + base);
    const Complex value = values.emplace_back(below(9), below(9));
    const auto [i, j] = by_columns ? std::pair(place, line) : std::pair(line, place);
    expected[i + j * rows] += value;
    if (symmetry == Symmetry::general) continue;
    const std::array images{value, -value, std::conj(value)};
    expected[j + i * rows] += images.at(static_cast<int>(symmetry) - 1);
  }
  starts[0] = base;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const SparseData<Complex> a =
      assemble(form, rows, columns, form == SparseForm::triplets ? lines : starts, second, values,
               {static_cast<IndexBase>(base), symmetry});
  std::vector<Complex> found(expected.size());
  for (Index i = 0; i < rows; ++i) {
    for (Index k = a.row_start.at(i); k < a.row_start.at(i + 1); ++k) {
      EXPECT_TRUE(k == a.row_start[i] || a.column_index[k - 1] < a.column_index[k]);
      found.at(i + Index{a.column_index[k]} * rows) = a.values[k];
    }
  }
  EXPECT_EQ(found, expected);
}

TEST(Assemble, EveryFormGivesTheSumOfItsEntries) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  for (int trial = 0; trial < 240; ++trial) {
    SCOPED_TRACE(trial);
    const auto form = static_cast<SparseForm>(trial % 3);
    const auto symmetry = static_cast<Symmetry>(trial % 4);
    check_random_matrix<int, int>(random, form, symmetry, trial / 12 % 2);
    check_random_matrix<std::size_t, long long>(random, form, symmetry, trial / 12 % 2);
  }
}

TEST(Assemble, NamesWhatIsWrong) {
  using enum SparseForm;
  const auto expect = [](const char* words, SparseForm form, const std::vector<Index>& first,
                         const std::vector<Index>& second, AssemblyOptions options = {},
                         Index rows = 2) {
    const std::vector<double> values{1e308, 1e308};
    EXPECT_THAT([&] { return assemble(form, rows, 2, first, second, values, options); },
                testing::ThrowsMessage<ArgumentError>(testing::HasSubstr(words)));
  };
  expect("entry 1 has the row 2, which is not from 0 to 1", triplets, {0, 2}, {0, 1});
  expect("entry 1 has the column 0, which is not from 1 to 2", triplets, {1, 2}, {0, 1},
         {IndexBase::one});
  expect("the row 4294967296", columns, {0, 1, 2}, {Index{1} << 32, 0});
  expect("1 indices for 2 values", triplets, {0}, {0, 1});
  expect("there must be 3", rows, {0, 2}, {0, 1});
  expect("must run from 0 to 2", rows, {1, 2, 3}, {0, 1});
  expect("start 2 is less", rows, {0, 9, 2}, {0, 1});
  expect("(1, 1) overflows", triplets, {1, 1}, {1, 1});
  expect("both given", triplets, {0, 1}, {1, 0}, {.symmetry = Symmetry::symmetric});
  expect("skew-symmetric", triplets, {0, 1}, {0, 0}, {.symmetry = Symmetry::skew_symmetric});
  expect("square", triplets, {0, 1}, {0, 0}, {.symmetry = Symmetry::hermitian}, 3);
  expect("each size", triplets, {0, 1}, {0, 0}, {}, -1);
}

TEST(Assemble, ServesC) {
  const std::array<std::int64_t, 3> starts{1, 3, 4};
  const std::array<std::int64_t, 3> rows{1, 2, 2};
  const std::array<float, 3> lower{4, 1, 3};
  starling_entries given{
      STARLING_FLOAT,    STARLING_COLUMNS, 2, 2, 3, 64, starts.data(), rows.data(), lower.data(), 1,
      STARLING_SYMMETRIC};
  starling_csr a{};
  ASSERT_EQ(starling_assemble(&given, &a), STARLING_SUCCESS);
  std::array<float, 2> b{6, 7};
  const starling_matrix x = starling_view(STARLING_FLOAT, b.data(), 2, 1, 2);
  EXPECT_EQ(starling_solve_sparse(a, x, x, nullptr, nullptr), STARLING_SUCCESS);
  EXPECT_THAT(b, ElementsAre(testing::FloatEq(1), testing::FloatEq(2)));
  starling_free_assembled(&a);

  given.index_bits = 16;
  EXPECT_EQ(starling_assemble(&given, &a), STARLING_BAD_ARGUMENT);
  given.index_bits = 64;
  given.second = nullptr;
  EXPECT_EQ(starling_assemble(&given, &a), STARLING_BAD_ARGUMENT);
  starling_free_assembled(&a);
}

}  // namespace
}  // namespace starling::tests
