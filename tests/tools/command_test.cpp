#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include <starling/io.hpp>

#include "tests/tools/command.hpp"

namespace starling::tests {
namespace {

using Complex = std::complex<double>;
using nlohmann::json;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

const std::string coordinate = "%%MatrixMarket matrix coordinate real general\n";

// Long enough that `--method auto` considers CG.
std::string tridiagonal(double below, double diagonal, double above, int n = 4001) {
  std::string text = coordinate + fmt::format("{0} {0} {1}\n1 1 {2}\n", n, 3 * n - 2, diagonal);
  for (int i = 2; i <= n; ++i) {
    text +=
        fmt::format("{0} {1} {2}\n{0} {0} {3}\n{1} {0} {4}\n", i, i - 1, below, diagonal, above);
  }
  return text;
}

class Command : public testing::Test {
 protected:
  Command() {
    write("spd", 2, 2, {4, 1, 1, 3});
    write("skewed", 2, 2, {1, 3, 2, 4});
    write("tall", 3, 2, {1, 2, 3, 4, 5, 6});
  }

  void write(const char* name, Index rows, Index columns, const std::vector<double>& values) {
    write_matrix_market(scratch / name, view(values, rows, columns));
  }

  template <Scalar T = double>
  std::vector<T> read(const char* name) {
    return read_dense<T>(scratch / name).values;
  }

  json succeed(const std::string& arguments, const std::string& prefix = "") {
    const Finished run = run_command(scratch, arguments + " --json", prefix);
    EXPECT_EQ(run.status, 0) << arguments << '\n' << run.errors;
    return run.json();
  }

  // Checks too that no file is left behind.
  Finished fail(int status, const std::string& arguments, const std::string& message) {
    const auto files = scratch.file_count();
    Finished run = run_command(scratch, arguments);
    EXPECT_EQ(run.status, status) << arguments;
    EXPECT_THAT(run.errors, HasSubstr(message)) << arguments;
    EXPECT_EQ(scratch.file_count(), files) << arguments;
    return run;
  }

  json fail_to_solve(const std::string& arguments, const std::string& message) {
    return fail(1, "solve -o x --json " + arguments, message).json();
  }

  Scratch scratch;
};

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
      {"solve spd --method qr", "auto,lu,lu-nopivot,cg"},
      {"solve spd --mode gpu", "automatic,hybrid,native,cpu"},
      {"solve spd --mode cpu --method cg", "--mode is for LU"},
      {"bench gemm --pivoting none", "are for `bench lu`"},
      {"bench lu --modes --sweep", "do not go with --sweep"},
      {"bench lu --modes --mode cpu", "takes no --mode"},
      {"solve spd --precision half", "single,double"},
      {"solve spd --tolerance 0", "positive, finite"},
      {"solve spd --tolerance nan", "positive, finite"},
      {"solve spd --tile 0", "--tile"},
      {"solve spd --max-iterations 1.5", "--max-iterations"},
      {"solve absent", "absent: cannot open"},
      {"solve broken -o x", "broken:3: the row index 3"},
      {"solve broken -o absent/x", "absent/x: cannot write"},
      {"solve spd -o /dev/full", "/dev/full: cannot write"},
      {"solve spd >/dev/full", "cannot write to standard output"},
      {"solve tall", "tall is 3 x 2"},
      {"solve spd tall", "spd is 2 x 2 and tall is 3 x 2"},
      {"solve skewed --method cg", "not symmetric: entries (1, 2) and (2, 1)"},
      {"solve hollow --method cg", "zero in row 2"},
      {"solve vast", "5000000 x 5000000 needs 186264.9 GiB"},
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

TEST_F(Command, SolvesSeveralRightHandSidesByEachMethod) {
  write("b", 2, 3, {6, 7, 0, 0, 3, -2});
  for (const std::string method : {"lu", "cg", "cg --preconditioner none"}) {
    for (const std::string precision : {"single", "double"}) {
      const json result =
          succeed(fmt::format("solve spd b -o x --precision {} --method {}", precision, method));
      EXPECT_EQ(result.at("status"), "success");
      EXPECT_EQ(result.at("method"), method.substr(0, 2));
      EXPECT_GE(result.at("seconds"), 0);
      EXPECT_THAT(read("x"), Pointwise(DoubleNear(precision == "single" ? 1e-5 : 1e-14),
                                       std::vector<double>{1, 2, 0, 0, 1, -1}));
    }
  }
}

TEST_F(Command, MeasuresTheTrueResidual) {
  // In single precision x is 11184811 / 2²⁵, so that 3x = 1 + 2⁻²⁵.
  write("three", 1, 1, {3});
  for (const Index columns : {1, 40}) {
    write("ones", 1, columns, std::vector<double>(columns, 1));
    const json result = succeed("solve three ones --precision single");
    EXPECT_EQ(result.at("relative_residual"), 0x1p-25);
    EXPECT_NEAR(result.at("backward_error").get<double>(), 0x1p-26, 1e-15);
  }
  EXPECT_EQ(fail_to_solve("three ones --precision single --tolerance 1e-9", "exceeds").at("status"),
            "inaccurate");
}

TEST_F(Command, OnlyWarnsOfAnIllConditionedMatrix) {
  std::vector<double> hilbert;
  for (int j = 0; j < 12; ++j) {
    for (int i = 0; i < 12; ++i) hilbert.push_back(1.0 / (i + j + 1));
  }
  write("hilbert", 12, 12, hilbert);
  scratch.write("last", coordinate + "12 1 1\n12 1 1\n");
  const Finished run = run_command(scratch, "solve hilbert last");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.errors, HasSubstr("warning: the relative residual"));
}

TEST_F(Command, EstimatesTheConditionAndWarnsOfANearlySingularMatrix) {
  const json sound = succeed("solve spd");
  EXPECT_NEAR(sound.at("reciprocal_condition").get<double>(), 11.0 / 25, 1e-14);
  EXPECT_TRUE(sound.at("warnings").empty());
  EXPECT_TRUE(succeed("solve spd --method cg").at("reciprocal_condition").is_null());

  // Its residual is zero, so only the estimate can tell.
  write("lopsided", 2, 2, {1, 0, 0, 0x1p-30});
  EXPECT_TRUE(succeed("solve lopsided").at("warnings").empty());
  const Finished run = run_command(scratch, "solve lopsided --precision single --json");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.errors, HasSubstr("warning: the matrix is nearly singular"));
  EXPECT_THAT(run.json().at("warnings").get<std::vector<std::string>>(),
              ElementsAre(HasSubstr("nearly singular")));
  EXPECT_EQ(run.json().at("reciprocal_condition"), 0x1p-30);
}

TEST_F(Command, SolvesWithoutPivotingOrSaysWhyNot) {
  EXPECT_EQ(succeed("solve spd -o y --method lu-nopivot").at("method"), "lu-nopivot");
  EXPECT_THAT(read("y"), Each(DoubleNear(1, 1e-14)));

  write("hollow", 2, 2, {0, 1, 1, 1});
  write("tiny", 2, 2, {1e-20, 1, 1, 1});
  for (const auto& [file, status] : {std::pair("hollow", "zero_pivot"), {"tiny", "inaccurate"}}) {
    const json result =
        fail_to_solve(std::string(file) + " --method lu-nopivot", "try --method lu");
    EXPECT_EQ(result.at("status"), status);
    EXPECT_TRUE(result.at("reciprocal_condition").is_null());
    succeed(std::string("solve --method lu ") + file);
  }
}

TEST_F(Command, TakesAModeForLuAndReportsIt) {
  const json result = succeed("solve spd --mode cpu");
  EXPECT_EQ(result.at("mode"), "cpu");
  EXPECT_EQ(result.at("memory"), "pageable");
  EXPECT_THAT(result.at("reason").get<std::string>(), HasSubstr("--mode"));
  const Finished refused = run_command(scratch, "solve spd --mode native", "STARPU_NCUDA=0");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.errors, HasSubstr("GPU"));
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

TEST_F(Command, ReportsNumericalFailures) {
  write("ones", 3, 3, std::vector<double>(9, 1));
  const json singular = fail_to_solve("ones", "pivot 2 is zero");
  EXPECT_EQ(singular.at("status"), "singular");
  EXPECT_TRUE(singular.at("relative_residual").is_null());
  EXPECT_TRUE(singular.at("tasks").contains("cuda"));

  write("nan", 2, 2, {1, 2, NAN, 4});
  EXPECT_EQ(fail_to_solve("nan", "NaN").at("status"), "not_finite");

  write("indefinite", 2, 2, {1, 0, 0, -1});
  EXPECT_EQ(fail_to_solve("indefinite --method cg --preconditioner none", "definite").at("status"),
            "not_positive_definite");

  scratch.write("chain", tridiagonal(-1, 2, -1, 50));
  const json limited = fail_to_solve("chain --method cg --max-iterations 3", "after 3 iterations");
  EXPECT_EQ(limited.at("status"), "not_converged");
  EXPECT_EQ(limited.at("iterations"), 3);

  // Wilkinson's matrix, whose last column doubles at each step of partial pivoting.
  constexpr Index n = 80;
  std::vector<double> growth(n * n, 1);
  for (Index j = 0; j + 1 < n; ++j) {
    for (Index i = 0; i < n; ++i) growth[i + j * n] = i == j ? 1 : -static_cast<double>(i > j);
  }
  write("growth", n, n, growth);
  EXPECT_EQ(fail_to_solve("growth", "unstable").at("status"), "inaccurate");
}

TEST_F(Command, ChoosesAMethodAndSaysWhy) {
  scratch.write("small", tridiagonal(-1, 4, -1, 10));
  scratch.write("large", tridiagonal(-1, 4, -1));
  scratch.write("drift", tridiagonal(-1, 4, -2));
  const std::vector<std::array<std::string, 3>> cases = {
      {"spd", "lu", "dense"},
      {"small", "lu", "small"},
      {"large", "cg", "positive diagonal"},
      {"drift --precision single", "lu", "not symmetric"},
      {"large --precision single --max-iterations 1", "lu", "CG failed"},
  };
  for (const auto& [arguments, method, reason] : cases) {
    const json result = succeed("solve -o x " + arguments);
    EXPECT_EQ(result.at("method"), method);
    EXPECT_THAT(result.at("reason").get<std::string>(), HasSubstr(reason));
    EXPECT_THAT(read("x"), Each(DoubleNear(1, 1e-5)));
  }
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
  for (const std::string method : {"lu", "cg"}) {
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
  EXPECT_EQ(result.at("bytes"), (json{{"to_gpu", 0}, {"from_gpu", 0}}));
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

// The parameter says whether the GPU is forced; otherwise it is switched off.
class PublicMatrices : public Command, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    if (!exists(public_matrices())) GTEST_SKIP() << public_matrices() << " is absent";
    if (GetParam() && succeed("info").at("workers").at("cuda") == 0) GTEST_SKIP() << "no GPU";
  }

  json solve(const std::filesystem::path& file, const std::string& method) {
    json result = succeed("solve " + shell_quoted(absolute(file)) + " --method " + method,
                          GetParam() ? "STARPU_NCPU=0" : "STARPU_NCUDA=0");
    EXPECT_EQ(result.at("tasks").at(GetParam() ? "cpu" : "cuda"), 0) << file;
    EXPECT_GT(result.at("tasks").at(GetParam() ? "cuda" : "cpu"), 0) << file;
    return result;
  }
};

TEST_P(PublicMatrices, LuIsBackwardStable) {
  for (const char* const kind : {"spd", "unsym", "complex"}) {
    for (const auto& file : std::filesystem::directory_iterator(public_matrices() / kind)) {
      EXPECT_LT(solve(file, "lu").at("backward_error").get<double>(), 1e-13) << file;
    }
  }
}

TEST_P(PublicMatrices, CgTakesAsManyIterationsAsSciPy) {
  // SciPy 1.10, with Jacobi and a tolerance of 1e-8.
  const std::vector<std::pair<std::string, double>> references = {
      {"spd/nos4", 77},     {"spd/bcsstk04", 71},   {"spd/nos1", 373},       {"spd/494_bus", 393},
      {"spd/gr_30_30", 41}, {"spd/bcsstk13", 1359}, {"complex/mhd1280b", 45}};
  for (const auto& [name, iterations] : references) {
    const json result = solve(public_matrices() / (name + ".mtx"), "cg");
    EXPECT_LE(result.at("relative_residual").get<double>(), 1e-8) << name;
    EXPECT_NEAR(result.at("iterations").get<double>(), iterations, 0.2 * iterations) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Workers, PublicMatrices, testing::Bool(),
                         [](const auto& gpu) { return gpu.param ? "GpuForced" : "CpuOnly"; });

}  // namespace
}  // namespace starling::tests
