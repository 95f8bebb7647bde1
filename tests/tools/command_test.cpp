#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <regex>
#include <set>

#include <starling/io.hpp>
#include <starling/runtime.hpp>

#include "tests/tools/fixture.hpp"

namespace starling::tests {
namespace {

using Complex = std::complex<double>;
using nlohmann::json;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Command, DescribesItselfAndTheMachine) {
  EXPECT_THAT(run_command(scratch, "--version").output, HasSubstr(std::string("starling ")));
  EXPECT_EQ(run_command(scratch, "solve --help").status, 0);
  EXPECT_THAT(run_command(scratch, "info", "STARPU_NCUDA=0").output, HasSubstr("no GPU is used"));
  const json info = succeed("info", "STARPU_NCUDA=0");
  EXPECT_GE(info.at("workers").at("cpu"), 1);
  EXPECT_EQ(info.at("workers").at("cuda"), 0);
  EXPECT_NE(info.at("no_gpu_why"), "");
}

TEST_F(Command, NamesTheCauseOfBadUsageOrInput) {
  scratch.write("broken", coordinate + "2 2 1\n3 1 1\n");
  scratch.write("vast", coordinate + "5000000 5000000 1\n1 1 1\n");
  write("hollow", 2, 2, {1, 1, 1, 0});
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "multiply"},
      {"invert", "invert"},
      {"solve", "A is required"},
      {"solve spd --method svd", "auto,lu,lu-nopivot,cholesky,mixed,cg,bicgstab"},
      {"solve spd --mode gpu", "automatic,hybrid,native,cpu"},
      {"solve spd --mode cpu --method cg", "--mode is for LU"},
      {"solve spd --mode cpu --method bicgstab", "does not go with --method bicgstab"},
      {"solve spd --preconditioner ilu", "none,jacobi,chebyshev"},
      {"bench gemm --pivoting none", "is for bench lu"},
      {"bench lu --modes --placements", "do not go with --placements"},
      {"bench lu --modes --sweep", "takes no --placements, --slow-gpu or --modes"},
      {"bench lu --plot p.svg", "--plot requires --sweep"},
      {"bench lu --modes --mode cpu", "takes no --mode"},
      {"solve spd --precision half", "single,double"},
      {"solve spd --tolerance 0", "positive, finite"},
      {"solve spd --tolerance nan", "positive, finite"},
      {"solve spd --absolute-tolerance -1", "positive, finite"},
      {"solve spd --tile 0", "--tile"},
      {"solve spd --restart 5", "--restart is for"},
      {"solve spd --max-iterations 1.5", "--max-iterations"},
      {"solve absent", "absent: cannot open"},
      {"solve broken -o x", "broken:3: the row index 3"},
      {"solve broken -o absent/x", "absent/x: cannot write"},
      {"solve spd -o /dev/full", "/dev/full: cannot write"},
      {"solve spd >/dev/full", "cannot write to standard output"},
      {"solve tall --method cg", "tall is 3 x 2"},
      {"solve spd tall", "spd is 2 x 2 and tall is 3 x 2"},
      {"solve skewed --method cg", "not symmetric: entries (1, 2) and (2, 1)"},
      {"solve hollow --method cg", "zero in row 2"},
      {"solve hollow --method bicgstab --preconditioner chebyshev", "chebyshev divides by"},
      {"multiply spd spd", "--output is required"},
      {"multiply spd tall -o c", "spd is 2 x 2 and tall is 3 x 2"},
      {"multiply broken spd -o absent/c", "absent/c: cannot write"},
      {"multiply vast vast -o c", "GiB"},
      {"bench nonsense", "nonsense"},
      {"bench --where disk", "pageable,pinned,device"},
      {"solve broken --trace t.png", ".json or .svg"},
      {"solve broken --trace absent/t.svg", "absent/t.svg: cannot write"},
      {"multiply spd spd -o c --trace t", ".json or .svg"},
      {"bench --trace t.png", ".json or .svg"},
      {"models --export a --import b", "excludes"},
  };
  for (const auto& [arguments, message] : cases) EXPECT_EQ(fail(2, arguments, message).output, "");
}

TEST_F(Command, BenchRunsOnlyTheNamedPeers) {
  const auto contenders = [&](const std::string& arguments) {
    const json output = succeed("bench --repeat 1 " + arguments, "STARPU_NCUDA=0");
    return output.at("results").at(0).at("timings").size();
  };
  EXPECT_EQ(contenders("--peers none gemm --n 50"), 1U);
  EXPECT_EQ(contenders("lu --n 50 --peers cusolver"), 1U);
  EXPECT_EQ(contenders("projection --n 50 --peers cublas,OPENblas"), 2U);
}

TEST_F(Command, BenchSweepsSizesAndPlotsTheirFactors) {
  const json results =
      succeed("bench lu --sweep --n 200 --plot p.svg", "STARPU_NCUDA=0").at("results");
  ASSERT_EQ(results.size(), 3U);
  const std::string plot = contents(scratch / "p.svg");
  for (const json& result : results) {
    const json& timings = result.at("timings");
    const double factor =
        timings.at(1).at("seconds").get<double>() / timings.at(0).at("seconds").get<double>();
    EXPECT_DOUBLE_EQ(result.at("factor").get<double>(), factor);
    EXPECT_THAT(plot, HasSubstr("pageable, n = " + result.at("n").dump() + ": "));
  }
  EXPECT_EQ(results.at(2).at("n"), 200);
  fail(2, "bench lu --sweep --plot missing/p.svg", "cannot write missing/p.svg");
  fail(2, "bench lu --sweep --plot p.png", "must end in .svg");
  fail(2, "bench dgemm --sweep", "--sweep is for bench gemm");
}

TEST_F(Command, BenchTimesLusModes) {
  const json plain = succeed("bench lu --n 70 --pivoting none --mode cpu --where pageable");
  EXPECT_THAT(plain.at("results").at(0).at("timings").at(0).at("note").get<std::string>(),
              HasSubstr("pageable memory, cpu mode"));
  const json sizes = succeed("bench lu --modes --n 300 --repeat 2").at("sizes");
  ASSERT_EQ(sizes.size(), 2U);
  EXPECT_EQ(sizes.at(1).at("n"), 300);
  EXPECT_GT(sizes.at(1).at("seconds").at("cpu"), 0);
  EXPECT_GT(sizes.at(1).at("automatic_over_best"), 0);
  EXPECT_NE(sizes.at(1).at("chosen"), "automatic");
}

TEST_F(Command, MultipliesDenseSparseAndComplex) {
  scratch.write("swap", coordinate + "2 2 2\n1 2 1\n2 1 1\n");
  scratch.write("i", "%%MatrixMarket matrix array complex general\n2 1\n0 1\n1 0\n");
  EXPECT_EQ(succeed("multiply tall swap -o c --tile 2").at("method"), "gemm");
  EXPECT_THAT(read("c"), ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_EQ(succeed("multiply swap skewed -o c --precision single").at("method"), "spmm");
  EXPECT_THAT(read("c"), ElementsAre(3, 1, 4, 2));
  succeed("multiply spd i -o c.gz");
  EXPECT_THAT(read<Complex>("c.gz"), ElementsAre(Complex(1, 4), Complex(3, 1)));
  succeed("solve spd c.gz -o x");
  EXPECT_THAT(read<Complex>("x"), ElementsAre(Complex(0, 1), Complex(1, 0)));
}

TEST_F(Command, TakesEmptyMatrices) {
  write("empty", 0, 0, {});
  write("flat", 2, 0, {});
  write("thin", 0, 2, {});
  for (const std::string method : {"lu", "cg", "bicgstab"}) {
    succeed("solve empty --method " + method);
    succeed("solve spd flat --method " + method);
  }
  succeed("multiply flat thin -o c");
  EXPECT_THAT(read("c"), ElementsAre(0, 0, 0, 0));
}

TEST_F(Command, WorksInAPipeline) {
  const Finished run = run_command(scratch, "multiply /dev/stdin spd -o /dev/stdout", "cat spd |");
  EXPECT_EQ(run.output, "%%MatrixMarket matrix array real general\n2 2\n17\n7\n7\n10\n");
  EXPECT_THAT(run.errors, HasSubstr("gemm"));
}

TEST_F(Command, ReportsWorkAndTraffic) {
  const json result = succeed("multiply tall spd -o c", "STARPU_NCUDA=0");
  EXPECT_EQ(result.at("flops"), (json{{"cpu", 2 * 3 * 2 * 2}, {"cuda", 0}}));
  EXPECT_GT(result.at("busy_seconds").at("cpu"), 0);
  EXPECT_EQ(result.at("bytes"), (json{{"to_gpu", 0}, {"from_gpu", 0}, {"between_ranks", 0}}));
}

// Runs the command with a model store that no other test has touched.
class OwnStore : public Command {
 protected:
  std::string home(const char* name = "home") {
    return "STARLING_HOME=" + shell_quoted(scratch / name);
  }

  // Far quicker than a calibration.
  std::filesystem::path make_store() {
    succeed("models --export seed", home());
    return succeed("models --import seed", home()).at("store").get<std::string>();
  }

  void expect_right_solve(const std::string& prefix) {
    write("b", 2, 1, {6, 7});
    succeed("solve spd b -o x", prefix);
    EXPECT_THAT(read("x"), ElementsAre(DoubleNear(1, 1e-14), DoubleNear(2, 1e-14)));
  }
};

/// The names that the codelets give their models, from the sources.
std::set<std::string> codelet_names() {
  const std::regex named(
      R"re((?:Kernel kernel\{\s*|emulated_kernel<T>\(|STARLING_STEP\(\w+, |char\* name = )"(\w+)")re");
  std::set<std::string> names;
  for (const auto& file : std::filesystem::recursive_directory_iterator(STARLING_CODELETS)) {
    if (file.path().extension() != ".hpp") continue;
    const std::string text = contents(file.path());
    for (std::sregex_iterator match(text.begin(), text.end(), named), end; match != end; ++match)
      names.insert(match->str(1));
  }
  return names;
}

void expect_every_codelet_in(const json& models) {
  std::set<std::string> missing = codelet_names();
  ASSERT_GT(missing.size(), 40);
  // Only the caller has the first two, the third runs only among several ranks, and nothing is
  // decided by the time of the last.
  for (const char* name : {"callers_gemm", "callers_preconditioner", "fold_sums", "checked_spmv"})
    missing.erase(name);
  if (system_info().cuda_workers == 0) {
    for (const char* name : {"factor_leaves", "factor_on_team", "sample_locality"})
      missing.erase(name);
    std::erase_if(missing, [](const std::string& name) { return name.ends_with("_emulated"); });
    missing.erase("cg_iteration");
  }
  for (const json& model : models) missing.erase(model.at("name").get<std::string>().substr(2));
  EXPECT_THAT(missing, testing::IsEmpty()) << "add a workload to calibration/workloads.cpp";
}

TEST_F(OwnStore, CalibratesAndCarriesTheModelsToAnotherHome) {
  EXPECT_THAT(run_command(scratch, "models", home() + " STARPU_NCUDA=0").output,
              HasSubstr("only priors"));
  const json calibration = succeed("calibrate --quick", home());
  EXPECT_TRUE(std::filesystem::exists(calibration.at("store").get<std::string>()));
  EXPECT_THAT(run_command(scratch, "models --export copy", home()).output, HasSubstr("\nd_gemm "));

  EXPECT_EQ(succeed("models", home("other")).at("calibrated"), false);
  succeed("models --import copy", home("other"));
  for (const char* const name : {"home", "other"}) {
    const json info = succeed("models", home(name));
    EXPECT_EQ(info.at("calibrated"), true) << name;
    const json& models = info.at("models");
    const auto gemm = std::find_if(models.begin(), models.end(), [](const json& model) {
      return model.at("name") == "d_gemm" && model.at("worker") == "cpu";
    });
    expect_every_codelet_in(models);
    ASSERT_TRUE(gemm != models.end()) << name;
    EXPECT_GT(gemm->at("flops_per_second"), 0) << name;
  }
}

TEST_F(OwnStore, AnInterruptedCalibrationKeepsTheStore) {
  const std::filesystem::path store = make_store();
  const std::string before = contents(store);
  ASSERT_NE(before, "");
  const Finished run =
      run_command(scratch, "calibrate", home() + " timeout --preserve-status -s INT 1");
  EXPECT_EQ(run.status, 130);
  EXPECT_THAT(run.errors, HasSubstr("the old store was kept"));
  EXPECT_EQ(contents(store), before);
}

TEST_F(OwnStore, RefusesOneFileForBothTraceAndResult) {
  const Finished run = run_command(scratch, "solve spd -o x.json --trace ./x.json", home());
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.errors, HasSubstr("the same file"));
}

TEST_F(OwnStore, AnImportFromAnotherBlasKeepsTheStoredCpuModels) {
  const std::string usual = home() + " STARPU_NCUDA=0 STARPU_CALIBRATE=1";
  write("b", 2, 1, {6, 7});
  succeed("solve spd b --tile 1", usual);
  const json before = succeed("models --export own", usual).at("models");
  ASSERT_FALSE(before.empty());
  json moved = json::parse(contents(scratch / "own"));
  moved["identity"]["blas"] = "another";
  scratch.write("moved", moved.dump());
  const Finished run = run_command(scratch, "models --import moved", usual + " STARPU_CALIBRATE=2");
  EXPECT_THAT(run.output, HasSubstr(" 0 models from moved, which has none"));
  EXPECT_EQ(succeed("models", usual).at("models"), before);
  EXPECT_GT(succeed("models --import own", usual).at("imported_models"), 0);
}

TEST_F(OwnStore, RefusesToImportADamagedFile) {
  const std::filesystem::path store = make_store();
  const std::string before = contents(store);
  scratch.write("torn", before.substr(0, before.size() / 2));
  const Finished run = run_command(scratch, "models --import torn", home());
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.errors, HasSubstr("torn"));
  EXPECT_EQ(contents(store), before);
}

TEST_F(OwnStore, SolvesWithHalfAStore) {
  const std::filesystem::path store = make_store();
  resize_file(store, file_size(store) / 2);
  expect_right_solve(home());
}

TEST_F(OwnStore, SolvesWithAnUnwritableHome) {
  // Permissions would not stop root, but nobody can make a folder inside a file.
  expect_right_solve(home("spd/home"));
}

TEST_F(OwnStore, SavesTracesEvenOfAFailure) {
  succeed("multiply spd spd -o c --trace t.svg", home());
  EXPECT_THAT(contents(scratch / "t.svg"), HasSubstr(">gemm</text>"));

  write("ones", 3, 3, std::vector<double>(9, 1));
  EXPECT_EQ(run_command(scratch, "solve ones --trace t.json", home()).status, 1);
  const json events = json::parse(contents(scratch / "t.json")).at("traceEvents");
  EXPECT_TRUE(std::any_of(events.begin(), events.end(),
                          [](const json& event) { return event.at("ph") == "X"; }));
}

}  // namespace
}  // namespace starling::tests
