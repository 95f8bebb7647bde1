#include "planning/dry_run.hpp"

#include "algorithms/dense/cholesky.hpp"
#include "algorithms/dense/lu_solve.hpp"
#include "tests/dense.hpp"

namespace starling::tests {
namespace {

using planning::DryRun;
using planning::TaskCounts;

double flops_in(const TaskCounts& counts) {
  return counts
      .priced_by(
          [](const runtime::Kernel& /*kernel*/, const runtime::Cost& cost) { return cost.flops; })
      .work;
}

TEST(DryRun, CountsCholeskyAsTheTextbookDoes) {
  static int runs = 0;
  const DryRun::Loop loop = [](DryRun& dry) {
    ++runs;
    algorithms::cholesky<double>(dry.graph, {dry.a<double>(), Triangle::lower},
                                 algorithms::Result::goes_home);
  };
  constexpr double tile = 96;
  for (const double side : {1, 2, 3, 5, 17, 127}) {
    const double n = side * tile;
    const TaskCounts counts = DryRun::count(loop, static_cast<Index>(n), 96, 0);
    EXPECT_NEAR(counts.tasks, side * (side + 1) * (side + 2) / 6, 1e-3);
    EXPECT_NEAR(flops_in(counts) / (n * n * n / 3), 1, 1e-9);
    EXPECT_NEAR(counts.bytes_written / (4 * n * (n + tile)), 1, 1e-9);
    const auto one_each = [](const runtime::Kernel& /*kernel*/, const runtime::Cost& /*cost*/) {
      return 1.0;
    };
    EXPECT_NEAR(counts.priced_by(one_each).critical_path, 3 * side - 2, 1e-3);
  }
  EXPECT_LE(runs, 4);
}

TEST(DryRun, CountsASolveWithRaggedBlockColumns) {
  const DryRun::Loop loop = [](DryRun& dry) {
    algorithms::lu_solve<float>(dry.graph, Operation::none, dry.a<float>(false), {},
                                dry.b<float>(false), {.fused = true});
  };
  const TaskCounts counts = DryRun::count(loop, 1000, 64, 3);
  EXPECT_NEAR(flops_in(counts), 2 * 3 * 1e6, 1);
  EXPECT_NEAR(counts.bytes_read, 4e6, 1);
  EXPECT_EQ(counts.bytes_written, 0);
}

}  // namespace
}  // namespace starling::tests
