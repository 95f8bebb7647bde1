// The command under an MPI launcher.
#include "tests/tools/fixture.hpp"

namespace starling::tests {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

std::string on(int ranks) {
  return environment_or("STARLING_LAUNCHER", "mpirun") + " -n " + std::to_string(ranks);
}

class CommandOnRanks : public Command {
 protected:
  static constexpr Index n = 70;

  CommandOnRanks() {
    std::vector<double> dense(n * n);
    std::ofstream sparse(scratch / "band");
    sparse << coordinate << n << ' ' << n << ' ' << 3 * n - 2 << '\n';
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) {
        dense[i + j * n] =
            static_cast<double>((i * i + 7 * j * i + j) % 11) + (i == n - 1 - j ? 500 : 0);
        if (std::abs(i - j) <= 1) sparse << i + 1 << ' ' << j + 1 << (i == j ? " 3\n" : " -1\n");
      }
    }
    write("dense", n, n, dense);
  }

  void expect_one_message(int status, const std::string& arguments, const std::string& words) {
    const Finished run = run_command(scratch, arguments, on(3));
    EXPECT_EQ(run.status, status);
    EXPECT_THAT(run.errors, HasSubstr(words));
    EXPECT_EQ(run.errors.find("starling: "), run.errors.rfind("starling: ")) << run.errors;
  }
};

TEST_F(CommandOnRanks, SolvesAndMultipliesAsOneProcessDoes) {
  int ranks = 1;
  for (const std::string job :
       {"solve dense band", "solve band --method cg", "solve band --method sparse-direct",
        "solve dense --method bicgstab --preconditioner none", "multiply dense band",
        "multiply band dense"}) {
    ranks = ranks % 3 + 2;
    EXPECT_EQ(succeed(job + " -o alone")["ranks"], 1);
    EXPECT_EQ(succeed(job + " -o spread", on(ranks))["ranks"], ranks);
    EXPECT_THAT(read("spread"), Pointwise(DoubleNear(1e-6), read("alone"))) << job;
  }
}

TEST_F(CommandOnRanks, LargeRowsHideNoErrorAndNoLackOfASolution) {
  // The ends of a chain are held at 1 and at n, by a diagonal of that weight.
  for (const double weight : {1e4, 1e30, 1e300}) {
    std::vector<double> a(n * n);
    std::vector<double> b(n);
    std::vector<double> expected(n);
    for (Index i = 0; i < n; ++i) {
      a[i + i * n] = i == 0 || i == n - 1 ? weight : 2;
      if (i > 0) a[i + (i - 1) * n] = a[i - 1 + i * n] = -1;
      expected[i] = static_cast<double>(i + 1);
    }
    b.front() = weight - 2;
    b.back() = weight * n - (n - 1);
    write("held", n, n, a);
    write("b", n, 1, b);
    const std::string method = weight < 1e10 ? "lu" : weight < 1e100 ? "bicgstab" : "cg";
    succeed("solve held b -o x --method " + method, on(2));
    EXPECT_THAT(read("x"), Pointwise(DoubleNear(1e-6 * n), expected)) << weight;
  }
  write("singular", 3, 3, {1, 4, 7, 2, 5, 8, 3, 6, 9});
  write("b", 3, 1, {1, 0, 0});
  expect_one_message(1, "solve singular b", "no solution");
  expect_one_message(2, "solve singular b --method cg", "not symmetric");
}

TEST_F(CommandOnRanks, AFailureEndsAllRanksWithOneMessage) {
  std::ofstream(scratch / "cut") << coordinate << "3 3 2\n1 1 1\n";
  write("zeros", n, n, std::vector<double>(n * n));
  expect_one_message(2, "solve cut", "cut");
  expect_one_message(2, "solve --no-such-flag", "--help");
  expect_one_message(1, "solve zeros", "singular");
  expect_one_message(2, "bench spmm", "several ranks");
  expect_one_message(2,
                     "solve zeros : -n 1 " +
                         shell_quoted(environment_or("STARLING_COMMAND", STARLING_COMMAND)) +
                         " info",
                     "arguments differ");
}

TEST_F(CommandOnRanks, BenchChecksItsResults) {
  for (const std::string job : {"gemm --n 300", "lu --n 300 --tile 32", "cg --n 12"}) {
    const nlohmann::json result = succeed("bench " + job + " --repeat 1", on(2));
    EXPECT_EQ(result["ranks"], 2);
    for (const auto& timing : result["results"][0]["timings"]) EXPECT_EQ(timing["right"], true);
  }
}

}  // namespace
}  // namespace starling::tests
