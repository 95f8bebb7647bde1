#include <fmt/format.h>

#include <cmath>

#include "tests/tools/fixture.hpp"
#include "tests/tools/terminal.hpp"

namespace starling::tests {
namespace {

using nlohmann::json;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

// By default long enough that `--method auto` iterates.
std::string tridiagonal(double below, double diagonal, double above, int n = 4001) {
  std::string text = coordinate + fmt::format("{0} {0} {1}\n1 1 {2}\n", n, 3 * n - 2, diagonal);
  for (int i = 2; i <= n; ++i) {
    text +=
        fmt::format("{0} {1} {2}\n{0} {0} {3}\n{1} {0} {4}\n", i, i - 1, below, diagonal, above);
  }
  return text;
}

// The identity, but for a symmetric 2 × 2 block at its top.
std::string identity_after(double diagonal, double beside, int n) {
  std::string text = "%%MatrixMarket matrix coordinate real symmetric\n";
  text += fmt::format("{0} {0} {1}\n1 1 {2}\n2 1 {3}\n2 2 {2}\n", n, n + 1, diagonal, beside);
  for (int i = 3; i <= n; ++i) text += std::to_string(i) + " " + std::to_string(i) + " 1\n";
  return text;
}

// ‖A·1 − Ax‖₂ / ‖A·1‖₂, from the files.
double residual_for_ones(const std::filesystem::path& matrix,
                         const std::filesystem::path& solution) {
  using Number = std::complex<double>;
  const auto a = read_sparse<Number>(matrix);
  const auto x = read_dense<Number>(solution).values;
  double residual_squares = 0;
  double b_squares = 0;
  for (Index i = 0; i < a.rows; ++i) {
    Number residual = 0;
    Number b = 0;
    for (Index k = a.row_start[i]; k < a.row_start[i + 1]; ++k) {
      residual += a.values[k] * (1.0 - x.at(a.column_index[k]));
      b += a.values[k];
    }
    residual_squares += std::norm(residual);
    b_squares += std::norm(b);
  }
  return std::sqrt(residual_squares / b_squares);
}

class Solve : public Command {
 protected:
  json fail_to_solve(const std::string& arguments, const std::string& message) {
    return fail(1, "solve -o x --json " + arguments, message).json();
  }
};

TEST_F(Solve, SolvesSeveralRightHandSidesByEachMethod) {
  write("b", 2, 3, {6, 7, 0, 0, 3, -2});
  for (const std::string method :
       {"lu", "cg", "cg --preconditioner none", "bicgstab --preconditioner chebyshev"}) {
    for (const std::string precision : {"single", "double"}) {
      const json result =
          succeed(fmt::format("solve spd b -o x --precision {} --method {}", precision, method));
      EXPECT_EQ(result.at("status"), "success");
      EXPECT_EQ(result.at("method"), method.substr(0, method.find(' ')));
      EXPECT_GE(result.at("seconds"), 0);
      EXPECT_THAT(read("x"), Pointwise(DoubleNear(precision == "single" ? 1e-5 : 1e-13),
                                       std::vector<double>{1, 2, 0, 0, 1, -1}));
    }
  }
}

TEST_F(Solve, MeasuresTheTrueResidual) {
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

std::vector<double> hilbert(int n) {
  std::vector<double> entries;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) entries.push_back(1.0 / (i + j + 1));
  }
  return entries;
}

TEST_F(Solve, OnlyWarnsOfAResidualThatRoundingExplains) {
  write("hilbert", 9, 9, hilbert(9));
  scratch.write("last", coordinate + "9 1 1\n9 1 1\n");
  const Finished run = run_command(scratch, "solve hilbert last");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.errors, HasSubstr("warning: the relative residual"));
}

TEST_F(Solve, EstimatesTheConditionAndWarnsOfANearlySingularMatrix) {
  const json sound = succeed("solve spd");
  EXPECT_NEAR(sound.at("reciprocal_condition").get<double>(), 11.0 / 25, 1e-14);
  EXPECT_TRUE(sound.at("warnings").empty());
  EXPECT_TRUE(succeed("solve spd --method cg").at("reciprocal_condition").is_null());

  write("lopsided", 2, 2, {1, 0, 0, 0x1p-60});
  EXPECT_TRUE(succeed("solve lopsided").at("warnings").empty());

  // Its residual is tiny, so only the estimate can tell.
  write("hilbert", 13, 13, hilbert(13));
  for (const std::string method : {"lu", "cholesky", "mixed"}) {
    const Finished run = run_command(scratch, "solve hilbert --json --method " + method);
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.errors, HasSubstr("warning: the matrix is nearly singular"));
    EXPECT_LT(run.json().at("reciprocal_condition").get<double>(), 1e-16);
  }
  fail_to_solve("hilbert --precision single", "use double precision");
}

TEST_F(Solve, WritesNothingForASystemWithNoSolution) {
  write("a", 3, 3, {1, -1, 0, -1, 3, -2, 0, -2, 2});
  write("balanced", 3, 1, {1, 0, -1});
  write("unbalanced", 3, 1, {1, 0, 0});
  for (const std::string method : {"lu", "cholesky", "mixed"}) {
    EXPECT_EQ(fail_to_solve("a unbalanced --method " + method, "no solution").at("status"),
              "singular");
    succeed("solve a balanced -o y --method " + method);
    const std::vector<double> y = read("y");
    EXPECT_NEAR(y[0] - y[1], 1, 1e-12);
    EXPECT_NEAR(y[1] - y[2], 0.5, 1e-12);
  }
}

TEST_F(Solve, RefusesInSinglePrecisionWhatItCannotHold) {
  write("tiny", 2, 1, {1e-50, 2e-50});
  write("huge", 2, 1, {1, 1e50});
  write("faint", 2, 2, {1, 1e-44, 1, 2e-44});
  for (const std::string files : {"spd tiny", "spd huge", "faint"}) {
    fail(2, "solve -o x --precision single " + files, "use --precision double");
    succeed("solve " + files);
  }
  write("tail", 2, 1, {11, 1e-50});
  succeed("solve spd tail -o x --precision single");
  EXPECT_THAT(read("x"), ElementsAre(3, -1));
}

TEST_F(Solve, SolvesWithoutPivotingOrSaysWhyNot) {
  EXPECT_EQ(succeed("solve spd -o y --method lu-nopivot").at("method"), "lu-nopivot");
  EXPECT_THAT(read("y"), Each(DoubleNear(1, 1e-14)));

  write("hollow", 2, 2, {0, 1, 1, 1});
  const json result = fail_to_solve("hollow --method lu-nopivot", "try --method lu");
  EXPECT_EQ(result.at("status"), "zero_pivot");
  EXPECT_TRUE(result.at("reciprocal_condition").is_null());
  succeed("solve --method lu hollow");

  // Refinement makes up for the tiny pivot.
  write("tiny", 2, 2, {1e-20, 1, 1, 1});
  succeed("solve tiny -o y --method lu-nopivot");
  EXPECT_THAT(read("y"), Each(DoubleNear(1, 1e-14)));
}

TEST_F(Solve, TakesAModeForLuAndReportsIt) {
  const json result = succeed("solve spd --mode cpu");
  EXPECT_EQ(result.at("mode"), "cpu");
  EXPECT_EQ(result.at("memory"), "pageable");
  EXPECT_THAT(result.at("reason").get<std::string>(), HasSubstr("a mode of LU"));
  const Finished refused = run_command(scratch, "solve spd --mode native", "STARPU_NCUDA=0");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.errors, HasSubstr("GPU"));
}

TEST_F(Solve, ReportsNumericalFailures) {
  write("ones", 3, 3, std::vector<double>(9, 1));
  const json singular = fail_to_solve("ones", "pivot 2 is zero");
  EXPECT_EQ(singular.at("status"), "singular");
  EXPECT_EQ(singular.at("reciprocal_condition"), 0);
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
}

TEST_F(Solve, TakesEitherTolerance) {
  scratch.write("chain", tridiagonal(-1, 4, -1, 200));
  for (const std::string method : {"cg", "bicgstab"}) {
    const json result = succeed("solve chain -o x --absolute-tolerance 0.01 --method " + method);
    const double relative = residual_for_ones(scratch / "chain", scratch / "x");
    const double absolute = relative * std::sqrt(198 * 4 + 2 * 9);
    EXPECT_GT(relative, 1e-8);
    EXPECT_LE(absolute, 0.01);
    EXPECT_NEAR(result.at("absolute_residual").get<double>(), absolute, 1e-12);
    // The default relative tolerance would have stopped it at 3e-7.
    const json alone = succeed("solve chain --absolute-tolerance 1e-11 --method " + method);
    EXPECT_LE(alone.at("absolute_residual").get<double>(), 1e-11);
  }

  // LU leaves a residual of 2⁻²⁵ b, which is 3e-8 in the first column.
  write("three", 1, 1, {3});
  write("b", 1, 2, {1, 0x1p-10});
  const std::string strict = "three b --precision single --tolerance 1e-9 --absolute-tolerance ";
  succeed("solve " + strict + "1e-7");
  EXPECT_EQ(fail_to_solve(strict + "1e-9", "exceeds").at("status"), "inaccurate");
}

TEST_F(Solve, FindsAnEmptyRowThatAnIterationWouldMiss) {
  // b = A·1 is consistent, so BiCGSTAB would converge, to one solution of many.
  std::string text = identity_after(2, 1, 4001);
  scratch.write("hollow", text.replace(text.size() - 2, 1, "0"));
  EXPECT_EQ(fail_to_solve("hollow", "row 4001 is empty").at("status"), "singular");
  scratch.write("vast", coordinate + "5000000 5000000 1\n1 1 1\n");
  EXPECT_EQ(fail_to_solve("vast", "row 2 is empty").at("status"), "singular");
}

TEST_F(Solve, ChebyshevSavesIterations) {
  scratch.write("chain", tridiagonal(-1, 2.01, -1, 500));
  for (const std::string method : {"cg", "bicgstab"}) {
    const json jacobi = succeed("solve chain --method " + method);
    const json chebyshev =
        succeed("solve chain -o x --preconditioner chebyshev --method " + method);
    EXPECT_EQ(jacobi.at("preconditioner"), "jacobi");
    EXPECT_EQ(chebyshev.at("preconditioner"), "chebyshev");
    EXPECT_LT(chebyshev.at("iterations"), jacobi.at("iterations"));
    EXPECT_THAT(read("x"), Each(DoubleNear(1, 1e-5)));
  }
}

TEST_F(Solve, ExplainsABreakdown) {
  // r·Ar is zero for every r.
  write("quarter_turn", 2, 2, {0, 1, -1, 0});
  const json result =
      fail_to_solve("quarter_turn --method bicgstab --preconditioner none", "broke down");
  EXPECT_EQ(result.at("status"), "breakdown");
}

TEST_F(Solve, ChoosesAMethodAndSaysWhy) {
  scratch.write("small", tridiagonal(-1, 4, -1, 10));
  scratch.write("large", tridiagonal(-1, 4, -1));
  scratch.write("middling", tridiagonal(-1, 4, -1, 1001));
  write("ones", 4001, 1, std::vector<double>(4001, 1));
  scratch.write("drift", tridiagonal(-1, 4, -2));
  scratch.write("negative", tridiagonal(1, -4, 1));
  scratch.write("saddle", identity_after(0, 1, 4001));
  struct Case {
    std::string arguments;
    std::string method;
    json preconditioner;
    std::string reason;
  };
  const std::vector<Case> cases = {
      {"spd", "lu", nullptr, "dense"},
      {"small", "lu", nullptr, "small"},
      {"large", "cg", "jacobi", "positive diagonal"},
      {"drift", "bicgstab", "jacobi", "not symmetric: entries (1, 2) and (2, 1)"},
      {"negative --preconditioner none", "bicgstab", "none", "not positive in row 1"},
      {"middling", "sparse-direct", nullptr, "small"},
      {"saddle", "sparse-direct", nullptr, "zero in row 1"},
      {"large --near-null-space ones", "cg", "amg", "positive diagonal"},
      {"saddle --precision single --preconditioner jacobi", "sparse-direct", nullptr,
       "rules out jacobi"},
      {"large --precision single --max-iterations 1", "sparse-direct", nullptr, "CG failed"},
      {"drift --precision single --max-iterations 1", "sparse-direct", nullptr, "BiCGSTAB failed"},
  };
  for (const auto& [arguments, method, preconditioner, reason] : cases) {
    const json result = succeed("solve -o x " + arguments);
    EXPECT_EQ(result.at("method"), method) << arguments;
    EXPECT_EQ(result.at("preconditioner"), preconditioner) << arguments;
    EXPECT_THAT(result.at("reason").get<std::string>(), HasSubstr(reason));
    EXPECT_THAT(read("x"), Each(DoubleNear(1, 1e-5))) << arguments;
  }
  fail(2, "solve small --near-null-space ones", "as many rows as A");
  fail(2, "solve large --near-null-space ones --preconditioner none", "--preconditioner amg");
  fail(2, "solve large --near-null-space ones -o ones", "ones");
}

TEST_F(Solve, StopsAnIterationThatTakesLongerThanLu) {
  // Each column takes thousands of iterations, and LU serves them all at once.
  constexpr int n = 4001;
  constexpr int columns = 200;
  scratch.write("chain", tridiagonal(-1, 2, -1, n));
  std::string b = coordinate + fmt::format("{0} {1} {1}\n", n, columns);
  for (int j = 1; j <= columns; ++j) b += fmt::format("1 {} 1\n", j);
  scratch.write("b", b);
  const json result = succeed("solve chain b -o x");
  EXPECT_EQ(result.at("method"), "sparse-direct");
  EXPECT_THAT(result.at("reason").get<std::string>(), HasSubstr("longer than sparse LU"));
  const std::vector<double> x = read("x");
  for (int i = 0; i < n; ++i) ASSERT_NEAR(x[(columns - 1) * n + i], (n - i) / (n + 1.0), 1e-8);
}

TEST_F(Solve, NeverMakesALargeSparseMatrixDense) {
  constexpr int n = 600'000;  // 2.6 TiB as a dense matrix.
  scratch.write("indefinite", identity_after(1, 2, n));
  scratch.write("b", coordinate + fmt::format("{} 1 2\n1 1 -1\n2 1 2\n", n));
  const json result = succeed("solve indefinite b -o x");
  EXPECT_EQ(result.at("method"), "bicgstab");
  EXPECT_THAT(result.at("reason").get<std::string>(), HasSubstr("not positive definite"));
  const std::vector<double> x = read("x");
  EXPECT_NEAR(x[0], 5.0 / 3, 1e-7);
  EXPECT_NEAR(x[1], -4.0 / 3, 1e-7);

  EXPECT_EQ(succeed("solve indefinite b -o x --max-iterations 0").at("method"), "sparse-direct");
  EXPECT_NEAR(read("x")[0], 5.0 / 3, 1e-14);
  fail(2, "solve indefinite --method lu", "600000 x 600000 needs 2682.2 GiB");
}

TEST_F(Solve, ShowsProgressOnlyOnATerminal) {
  scratch.write("chain", tridiagonal(-1, 2, -1, 500));
  EXPECT_EQ(run_command(scratch, "solve chain --method cg").errors, "");

  const Terminal terminal;
  if (terminal.name().empty()) GTEST_SKIP() << "no pseudo-terminal";
  EXPECT_EQ(succeed("solve chain --method cg 2>" + terminal.name()).at("status"), "success");
  const std::string shown = terminal.shown();
  EXPECT_THAT(shown,
              testing::ContainsRegex("^\r\\[[# ]+\\] +[0-9]+% cg iteration [0-9]+, residual"));
  EXPECT_THAT(shown, testing::EndsWith("\r\033[K"));
  EXPECT_THAT(shown, testing::Not(HasSubstr("\n")));
}

TEST_F(Solve, CholeskyAndMixedSayWhatWentWrong) {
  write("indefinite", 2, 2, {1, 2, 2, 1});
  write("close", 2, 2, {1, 1, 1, 1 + 1e-12});
  fail(2, "solve skewed --method cholesky", "not symmetric");
  fail(1, "solve indefinite --method cholesky", "pivot 2 is not positive");
  write("spoilt", 2, 2, {1, 0, 0, std::nan("")});
  fail(1, "solve spoilt --method cholesky", "has a NaN");
  fail(2, "solve spd --method mixed --precision single", "double precision");
  EXPECT_TRUE(succeed("solve skewed --method mixed --tile 1").at("fallback").is_null());
  const json fallen = succeed("solve close --method mixed --tile 1");
  EXPECT_EQ(fallen.at("fallback"), "zero_pivot");
  EXPECT_THAT(fallen.at("warnings").at(0).get<std::string>(), HasSubstr("fell back to double"));
}

// The parameter says whether the GPU is forced; otherwise it is switched off.
class PublicMatrices : public Solve, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    if (!exists(public_matrices())) GTEST_SKIP() << public_matrices() << " is absent";
    if (GetParam() && succeed("info").at("workers").at("cuda") == 0) GTEST_SKIP() << "no GPU";
  }

  static std::string workers() { return GetParam() ? "STARPU_NCPU=0" : "STARPU_NCUDA=0"; }

  static std::string solving(const std::filesystem::path& file, const std::string& method) {
    return "solve " + shell_quoted(absolute(file)) + " --method " + method;
  }

  json solve(const std::filesystem::path& file, const std::string& method) {
    json result = succeed(solving(file, method), workers());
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

TEST_P(PublicMatrices, SoIsSparseLu) {
  for (const char* const kind : {"spd", "unsym", "complex"}) {
    for (const auto& file : std::filesystem::directory_iterator(public_matrices() / kind)) {
      const json result = succeed(solving(file, "sparse-direct"), workers());
      EXPECT_LT(result.at("backward_error").get<double>(), 1e-14) << file;
    }
  }
}

TEST_P(PublicMatrices, MixedAndCholeskyAreBackwardStable) {
  for (const std::string kind : {"spd", "unsym", "complex"}) {
    for (const auto& file : std::filesystem::directory_iterator(public_matrices() / kind)) {
      EXPECT_LT(solve(file, "mixed --tile 128").at("backward_error").get<double>(), 1e-14) << file;
      if (kind != "spd") continue;
      EXPECT_LT(solve(file, "cholesky").at("backward_error").get<double>(), 1e-14) << file;
    }
  }
}

TEST_P(PublicMatrices, CgTakesAboutAsManyIterationsAsSciPy) {
  // SciPy 1.10, with Jacobi and a tolerance of 1e-8. It tests only the plain residual, which
  // passes sooner where the rows differ in size.
  const std::vector<std::pair<std::string, double>> references = {
      {"spd/nos4", 77},     {"spd/bcsstk04", 71},   {"spd/nos1", 373},       {"spd/494_bus", 393},
      {"spd/gr_30_30", 41}, {"spd/bcsstk13", 1359}, {"complex/mhd1280b", 45}};
  for (const auto& [name, iterations] : references) {
    const json result = solve(public_matrices() / (name + ".mtx"), "cg");
    EXPECT_LE(result.at("relative_residual").get<double>(), 1e-8) << name;
    EXPECT_NEAR(result.at("iterations").get<double>() / iterations, 1.1, 0.2) << name;
  }
}

TEST_P(PublicMatrices, BicgstabConverges) {
  // The first breaks down at its second step, and needs a restart.
  for (const std::string name :
       {"unsym/jpwh_991", "unsym/fs_541_1", "unsym/orsirr_1", "complex/qc324"}) {
    const std::filesystem::path file = public_matrices() / (name + ".mtx");
    solve(file, "bicgstab -o x");
    EXPECT_LE(residual_for_ones(file, scratch / "x"), 1.01e-8) << name;
  }
}

// Its condition number is over 1e12, and BiCGSTAB's course on it depends on every rounding.
TEST_P(PublicMatrices, BicgstabIsRightOrSaysThatItFails) {
  const Finished run = run_command(
      scratch, solving(public_matrices() / "unsym/cryg2500.mtx", "bicgstab -o x --json"),
      workers());
  if (run.status == 0) {
    EXPECT_THAT(read("x"), Each(DoubleNear(1, 0.02)));
  } else {
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.errors, HasSubstr("BiCGSTAB"));
    EXPECT_FALSE(exists(scratch / "x"));
  }

  fail(2, solving(public_matrices() / "unsym/west0479.mtx", "bicgstab"), "which is zero in row 1;");
}

INSTANTIATE_TEST_SUITE_P(Workers, PublicMatrices, testing::Bool(),
                         [](const auto& gpu) { return gpu.param ? "GpuForced" : "CpuOnly"; });

}  // namespace
}  // namespace starling::tests
