#include "codelets/sparse/spmm.hpp"

#include <set>

#include "codelets/sparse/spmm_locality.hpp"
#include "tests/codelets/on_worker.hpp"
#include "tests/spmm_cases.hpp"

namespace starling::tests {
namespace {

using codelets::Locality;
using codelets::SpmmMethod;
using codelets::SpmmVariant;

class SpmmCodelet : public OnWorker {
 protected:
  /// All that differ on this worker.
  static std::vector<SpmmVariant> variants() {
    if (GetParam() == Placement::cpu) return {{}, {.row_major = true}};
    return {{SpmmMethod::balanced},
            {SpmmMethod::in_place},
            {SpmmMethod::cusparse},
            {SpmmMethod::balanced, true},
            {SpmmMethod::cusparse, true}};
  }

  static std::string describe(const SpmmVariant& variant) {
    return "method " + std::to_string(static_cast<int>(variant.method)) +
           (variant.row_major ? ", row-major" : ", column-major");
  }

  /// Takes turns with the base, with β = 0, and with what the body knows of the block.
  template <class T>
  void check(const std::vector<Index>& lengths, Index depth, Index width) {
    const int turn = turn_++;
    const Index first = turn % 5 < 2 ? depth / 3 : 0;
    Sparse<T> a = rows_of_lengths<T>(lengths, depth, random_, turn % 2, first);
    const T alpha = small_integer<T>(random_) + T{4};
    const T beta = turn % 3 == 0 ? T{0} : small_integer<T>(random_) + T{4};
    const std::array cases{SpmmCase<T>(alpha, a, beta, width, false, turn % 4, random_),
                           SpmmCase<T>(alpha, a, beta, width, true, turn % 4, random_)};
    for (SpmmVariant variant : variants()) {
      SpmmCase<T> job = cases[variant.row_major];
      run([&](Graph& graph) {
        codelets::SparseBlock<T> block = block_of(a);
        if (turn % 5 < 4) {
          block.longest_row = *std::max_element(lengths.begin(), lengths.end());
          variant.reached = {first, depth - first};
        }
        codelets::multiply_sparse(graph, {}, alpha, block, tile_of(job.x), beta, tile_of(job.y),
                                  variant);
      });
      EXPECT_TRUE(job.is_right()) << describe(variant) << ", " << width << " columns";
    }
  }

 private:
  int turn_ = 0;
};
INSTANTIATE_TEST_SUITE_P(, SpmmCodelet, workers, worker_name);

TEST_P(SpmmCodelet, MatchesTheDenseProduct) {
  for_each_scalar([&]<class T>(T) {
    const Dense<T> a = scattered<T>(37, 29, 4, random_);
    Sparse<T> sparse(a, random_, 1);
    Dense<T> x(29, 5, random_);
    for (const SpmmVariant& variant : variants()) {
      if (variant.row_major) continue;
      Dense<T> y(37, 5, random_);
      const T alpha = random_scalar<T>(random_);
      const T beta = random_scalar<T>(random_);
      const Dense<T> expected = product(alpha, a, x, beta, y);
      run([&](Graph& graph) {
        codelets::multiply_sparse(graph, {}, alpha, block_of(sparse), tile_of(x), beta, tile_of(y),
                                  variant);
      });
      EXPECT_TRUE(is_near(y, expected, 50)) << describe(variant);
    }
  });
}

TEST_P(SpmmCodelet, TakesEveryWidth) {
  for_each_scalar([&]<class T>(T) {
    for (const Index width : {1, 2, 3, 4, 7, 16, 33, 132}) {
      check<T>(lengths_between(70, 0, 6, random_), 45, width);
    }
  });
}

TEST_P(SpmmCodelet, TakesRowsOfEveryLength) {
  for_each_scalar([&]<class T>(T) {
    for (const Index mean : {1, 9, 20, 40, 128, 300}) {
      for (const Index width : {1, 4}) {
        check<T>(lengths_between(35, mean - 1, mean + 1, random_), 400, width);
      }
    }
  });
}

TEST_P(SpmmCodelet, TakesVeryLongRowsAmongEmptyOnes) {
  std::vector<Index> lengths(1500);
  lengths[0] = 256;
  lengths[1] = 129;
  lengths[700] = 11000;
  lengths[701] = 511;
  lengths[702] = 1;
  for_each_scalar([&]<class T>(T) {
    for (const Index width : {1, 3, 4}) {
      lengths.back() = width == 3 ? 0 : 700;
      check<T>(lengths, 900, width);
    }
  });
}

TEST_P(SpmmCodelet, TakesNoEntriesAndMoreEntriesThanPlaces) {
  for (const Index width : {1, 2}) {
    check<double>({0, 0, 0}, 2, width);
    check<double>({1}, 1, width);
    check<double>({5}, 2, width);
  }
}

TEST_P(SpmmCodelet, TakesMoreThanTheGpuHoldsAtOnce) {
  if (GetParam() == Placement::cpu) GTEST_SKIP() << "the cores have no such limits";
  std::vector<Index> lengths = lengths_between(300'000, 0, 8, random_);
  for (Index row = 5; row < 300'000; row += 9973) lengths[row] = between(random_, 100, 20'000);
  check<float>(lengths, 5000, 1);
  check<float>(lengths, 5000, 2);
  check<std::complex<double>>({1, 0, 2}, 3, 70'000);
}

TEST_P(SpmmCodelet, KeepsAnInfinityInTheRowsThatReachIt) {
  Sparse<double> a(300, [](int row, auto add) { add(row, 2.0); });
  for (const SpmmVariant& variant : variants()) {
    for (const Index width : {1, 4}) {
      SpmmCase<double> job(1.0, a, 0.0, width, variant.row_major, 0, random_);
      job.x(0, 0) = std::numeric_limits<double>::infinity();
      run([&](Graph& graph) {
        codelets::multiply_sparse(graph, {}, 1.0, block_of(a), tile_of(job.x), 0.0, tile_of(job.y),
                                  variant);
      });
      EXPECT_EQ(std::exchange(job.y(0, 0), job.expected(0, 0)), job.x(0, 0));
      EXPECT_TRUE(job.is_right()) << describe(variant);
    }
  }
}

// The first and the last row of X are where a kernel that pads its work would look.
TEST_P(SpmmCodelet, IgnoresInfinitiesInRowsThatNoEntryReaches) {
  constexpr Index depth = 90;
  for_each_scalar([&]<class T>(T) {
    for (const Index longest : {3, 40, 300}) {
      Sparse<T> a =
          rows_of_lengths<T>(lengths_between(333, 0, longest, random_), depth - 1, random_, 0, 1);
      a.width = depth;
      for (const SpmmVariant& variant : variants()) {
        for (const Index width : {1, 2, 5, 33}) {
          SpmmCase<T> job(T{1}, a, T{0}, width, variant.row_major, 0, random_);
          for (const Index unused : {Index{0}, depth - 1}) {
            for (Index j = 0; j < width; ++j) {
              (variant.row_major ? job.x(j, unused) : job.x(unused, j)) =
                  std::numeric_limits<Real<T>>::infinity();
            }
          }
          run([&](Graph& graph) {
            codelets::multiply_sparse(graph, {}, T{1}, block_of(a), tile_of(job.x), T{0},
                                      tile_of(job.y), variant);
          });
          EXPECT_TRUE(job.is_right()) << describe(variant) << ", " << width << " columns";
        }
      }
    }
  });
}

TEST_P(SpmmCodelet, RepeatsItsBitsOnUnevenRows) {
  std::vector<Index> lengths = lengths_between(2000, 0, 9, random_);
  lengths[77] = 30'000;
  Sparse<float> a = rows_of_lengths<float>(lengths, 1000, random_);
  for (float& value : a.values) value = random_scalar<float>(random_);
  Dense<float> x(1000, 1, random_);
  std::set<std::vector<float>> results;
  for (int time = 0; time < 10; ++time) {
    std::vector<float> y(2000);
    run([&](Graph& graph) {
      codelets::multiply_sparse(graph, {}, 1.0F, block_of(a), tile_of(x), 0.0F, tile_of(y));
    });
    EXPECT_NE(y[77], 0);
    results.insert(y);
  }
  EXPECT_EQ(results.size(), 1);
}

TEST_P(SpmmCodelet, TellsAMeshFromRandomColumnsAndRemembers) {
  const auto expect = [&](Sparse<float> a, Locality expected) {
    run([&](Graph& graph) {
      const codelets::SparseBlock<float> block = block_of(a);
      const auto sample = [&] {
        return codelets::locality_of(graph, {}, block.starts, block.columns, block.base);
      };
      EXPECT_EQ(sample(), expected);
      EXPECT_EQ(sample(), expected);
      const Report report = api::Call::submitted(graph);
      EXPECT_EQ(report.cpu().tasks + report.cuda().tasks, 1);
    });
  };
  expect(mesh<float>(50), Locality::local);
  expect(rows_of_lengths<float>(lengths_between(500, 0, 9, random_), 100'000, random_, 1),
         Locality::scattered);
}

codelets::SpmmShape million_rows(Index mean_row, Index longest_row, Index width,
                                 const SpmmVariant& variant) {
  constexpr Index n = 1'000'000;
  return {n, n, width, n * mean_row, longest_row, 'd', 8, 2, variant};
}

std::vector<std::string> variants_for(Index longest_row, Index width, bool row_major) {
  constexpr Index n = 1'000'000;
  const auto indices = [](Index count) {
    return planning::use_of_shape<const std::int32_t>(count, 1);
  };
  const auto [rows, columns] = row_major ? std::pair(width, n) : std::pair(n, width);
  std::vector<std::string> names;
  for (const auto& task : codelets::spmm_variants<double>(
           {indices(n + 1), indices(5 * n), planning::use_of_shape<const double>(5 * n, 1), 0,
            longest_row},
           planning::use_of_shape<const double>(rows, columns),
           planning::use_of_shape<double>(rows, columns), 1, 0, {.row_major = row_major}, true)) {
    names.emplace_back(task->kernel().name);
  }
  return names;
}

TEST(SpmmChoice, OffersTheMethodsThatSuit) {
  using testing::ElementsAre;
  EXPECT_THAT(variants_for(7, 16, false),
              ElementsAre("spmm_balanced_columns_short", "spmm_in_place_columns_short"));
  EXPECT_THAT(variants_for(7, 1, false),
              ElementsAre("spmm_balanced_vector_short", "spmm_in_place_vector_short",
                          "spmm_cusparse_vector_short"));
  EXPECT_THAT(variants_for(7, 16, true),
              ElementsAre("spmm_balanced_rows_short", "spmm_cusparse_rows_short"));
  EXPECT_THAT(variants_for(9000, 16, false), ElementsAre("spmm_balanced_columns_uneven"));
}

TEST(SpmmChoice, StartsInPlaceOnlyOnLocalColumns) {
  const auto bytes = [](SpmmMethod method, Locality locality) {
    return codelets::spmm_cost(million_rows(16, 20, 32, {.method = method, .locality = locality}))
        .bytes;
  };
  EXPECT_LT(bytes(SpmmMethod::in_place, Locality::local),
            bytes(SpmmMethod::balanced, Locality::local));
  EXPECT_GT(bytes(SpmmMethod::in_place, Locality::scattered),
            bytes(SpmmMethod::balanced, Locality::scattered));
}

TEST(SpmmChoice, KeepsAModelForEachClass) {
  const auto name = [](const codelets::SpmmShape& shape) { return spmm_model(shape).name; };
  constexpr auto method = SpmmMethod::balanced;
  EXPECT_EQ(name(million_rows(5, 7, 1, {method})), "spmm_balanced_vector_short");
  EXPECT_EQ(name(million_rows(16, 9000, 32, {method, true, {}, Locality::scattered})),
            "spmm_balanced_rows_uneven_scattered");
  EXPECT_EQ(name(million_rows(27, 27, 4, {method, false, {}, Locality::local})),
            "spmm_balanced_few_columns_medium_local");
}

}  // namespace
}  // namespace starling::tests
