// What `solve` and `multiply` do with the files that they are given.
#include <unistd.h>

#include <csignal>

#include "tests/tools/fixture.hpp"

namespace starling::tests {
namespace {

namespace fs = std::filesystem;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

class CommandFiles : public Command {
 protected:
  CommandFiles() { scratch.write("b.txt", "6\n7\n"); }

  void expect_solution(const std::string& arguments, const std::string& prefix = "") {
    succeed(arguments + " -o x", prefix);
    EXPECT_THAT(read("x"), ElementsAre(DoubleNear(1, 1e-14), DoubleNear(2, 1e-14))) << arguments;
    fs::remove(scratch / "x");
  }

  // The file that only tries the folder, before the work, stays empty.
  [[nodiscard]] bool is_writing() const {
    const fs::directory_iterator files(scratch / ".");
    return std::any_of(begin(files), end(files), [](const fs::path& path) {
      std::error_code gone;
      return path.filename().native().starts_with('.') && file_size(path, gone) > 0 && !gone;
    });
  }
};

TEST_F(CommandFiles, NeverReplacesAnInput) {
  fs::copy(scratch / "spd", scratch / "a.json");
  fs::create_symlink("a.json", scratch / "soft.json");
  fs::create_hard_link(scratch / "a.json", scratch / "hard.json");
  for (const std::string name : {"./a.json", "soft.json", "hard.json"}) {
    for (const std::string start :
         {"solve a.json -o ", "multiply spd a.json -o ", "solve spd - <a.json --trace ",
          "multiply a.json spd -o c --trace "}) {
      fail(2, start + name, "would replace the input");
    }
  }
  fail(2, "solve a.json -o - >>a.json", "would replace the input");
  EXPECT_EQ(contents(scratch / "a.json"), contents(scratch / "spd"));
  fs::create_symlink("new.json", scratch / "dangling");
  fail(2, "solve spd -o dangling --trace new.json", "the same file");
}

TEST_F(CommandFiles, ReadsTablesAndWritesTheFormOfTheName) {
  scratch.write("a.csv", "4,1\n1,3\n");
  expect_solution("solve a.csv b.txt");
  succeed("multiply a.csv skewed -o c.csv");
  EXPECT_EQ(contents(scratch / "c.csv"), "7,12\n10,14\n");
  succeed("solve a.csv b.txt -o x.npy");
  EXPECT_TRUE(contents(scratch / "x.npy").starts_with("\x93NUMPY"));
  fail(2, "solve a.csv -o x.mat", "cannot write .mat files");
}

TEST_F(CommandFiles, TakesARowAsTheColumnOnlyWhereNothingElseFits) {
  scratch.write("row.csv", "6,7\n");
  scratch.write("sparse_row", coordinate + "1 2 2\n1 2 7\n1 1 6\n");
  expect_solution("solve spd row.csv");
  expect_solution("solve spd sparse_row");
  succeed("multiply tall row.csv -o c");
  EXPECT_THAT(read("c"), ElementsAre(34, 47, 60));
  succeed("multiply b.txt row.csv -o c");
  EXPECT_THAT(read("c"), ElementsAre(36, 42, 42, 49));
  scratch.write("long.csv", "6,7,8\n");
  fail(2, "solve spd long.csv", "long.csv is 1 x 3");
}

TEST_F(CommandFiles, TakesBFromTheArchiveUnlessOneIsGiven) {
  fs::create_directory(scratch / "K");
  fs::copy(scratch / "spd", scratch / "K/K.mtx");
  write("K/K_b.mtx", 2, 1, {6, 7});
  expect_solution("solve K.tar.gz", "tar czf K.tar.gz K &&");
  expect_solution("solve -", "cat K.tar.gz |");
  expect_solution("solve - <K.tar.gz");
  write("K/K_b.mtx", 2, 1, {0, 0});
  expect_solution("solve K.tar.gz b.txt", "tar czf K.tar.gz K &&");
  EXPECT_THAT(run_command(scratch, "solve K.tar.gz").errors, HasSubstr("K.tar.gz(K/K_b.mtx)"));
}

TEST_F(CommandFiles, TakesADashForTheStandardStreams) {
  expect_solution("solve spd -", "cat b.txt |");
  const Finished run = run_command(scratch, "multiply - b.txt -o -", "gzip <spd |");
  EXPECT_EQ(run.output, "%%MatrixMarket matrix array real general\n2 1\n31\n27\n");
  EXPECT_THAT(run.errors, HasSubstr("gemm"));
  EXPECT_FALSE(exists(scratch / "-"));
  fail(2, "solve - - <spd", "only one of the matrices");
}

TEST_F(CommandFiles, NamesTheFileWhoseHeaderPromisesTooMuch) {
  scratch.write("liar", coordinate + "2 2 9000000000000\n1 1 1\n");
  for (const char* const arguments :
       {"multiply liar spd -o c", "multiply spd liar -o c", "solve liar", "solve spd liar"}) {
    fail(2, arguments, "liar: reading 2 x 2 with 9000000000000 entries needs");
  }
}

TEST_F(CommandFiles, FailsOnAProductThatOverflows) {
  scratch.write("dense", "1,1\n1e200,1e200\n");
  scratch.write("sparse", coordinate + "2 2 1\n2 2 1e200\n");
  scratch.write("cancels", "1e200\n-1e200\n");
  scratch.write("imaginary", "1\n1e200j\n");
  for (const std::string inputs : {"dense cancels", "sparse cancels", "dense imaginary"}) {
    const Finished run = fail(1, "multiply " + inputs + " -o c --json", "entry (2, 1) of the prod");
    EXPECT_EQ(run.json().at("status"), "not_finite");
  }
  scratch.write("large", "1e30\n");
  fail(1, "multiply large large -o c --precision single", "try --precision double");
  scratch.write("infinite", "inf\n");
  succeed("multiply large infinite -o c");
  EXPECT_THAT(read("c"), ElementsAre(INFINITY));
}

TEST_F(CommandFiles, WritesNoResultIfTheTraceDoesNotFit) {
  fs::create_symlink("/dev/full", scratch / "full.json");
  fail(2, "solve spd -o x --trace full.json", "full.json: cannot write");
  fail(2, "multiply spd spd -o x --trace full.json", "full.json: cannot write");
}

TEST_F(CommandFiles, LeavesNothingBehindWhenASignalEndsTheWriting) {
  const std::vector<double> thirds(3000, 1.0 / 3);
  write("column", 3000, 1, thirds);
  write("row", 1, 3000, thirds);
  const std::string program = fs::absolute(environment_or("STARLING_COMMAND", STARLING_COMMAND));
  const std::string column = scratch / "column";
  const std::string row = scratch / "row";
  const std::string result = scratch.write("c.gz", "old");
  const auto files = scratch.file_count();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const pid_t child = fork();
    if (child == 0) {
      std::signal(number, SIG_DFL);
      execl(program.c_str(), "starling", "multiply", column.c_str(), row.c_str(), "-o",
            result.c_str(), nullptr);
      _exit(127);
    }
    int status = 0;
    while (!is_writing()) {
      ASSERT_EQ(waitpid(child, &status, WNOHANG), 0);
      usleep(1000);
    }
    kill(child, number);
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == number) << status;
    EXPECT_EQ(scratch.file_count(), files);
    EXPECT_EQ(contents(result), "old");
  }
}

}  // namespace
}  // namespace starling::tests
