// `starling run`, around programs that call no BLAS. tests/bindings/test_wheels.py has those that
// do.
#include "tests/tools/fixture.hpp"

namespace starling::tests {
namespace {

using testing::HasSubstr;

// A sanitized library cannot be preloaded into a program that is not.
#ifndef __SANITIZE_ADDRESS__
TEST_F(Command, RunPassesOnArgumentsStreamsAndStatus) {
  const Finished run = run_command(
      scratch,
      R"(run --summary -- sh -c 'cat; printf "<%s>" "$@"; exit 7' sh --help -- '' '[a,b]' ++ --trace=x)",
      "echo in |");
  EXPECT_EQ(run.status, 7);
  EXPECT_EQ(run.output, "in\n<--help><--><><[a,b]><++><--trace=x>");
  EXPECT_EQ(run.errors, "");
}

TEST_F(Command, RunAddsTheDropInToWhatIsPreloadedAndIgnoresNoSignal) {
  const Finished run = run_command(scratch, "run -- cat /proc/self/maps", "LD_PRELOAD=libz.so.1");
  EXPECT_THAT(run.output, testing::AllOf(HasSubstr("libz.so"), HasSubstr("libstarling_lapack")));
  const std::string ignored = "grep SigIgn /proc/self/status";
  const Finished within = run_command(scratch, "run -- " + ignored, ignored + " >alone &&");
  EXPECT_EQ(within.output, contents(scratch / "alone"));
}
#endif

TEST_F(Command, RunRefusesWhatItCannotDo) {
  scratch.write("input.json", "{}");
  fail(2, "run", "name a program");
  fail(2, "run cat input.json", "after --");
  fail(2, "run --sumary -- true", "--sumary");
  fail(127, "run -- ./absent", "cannot run ./absent");
  fail(126, "run -- ./input.json", "cannot run ./input.json");
  fail(2, "run --trace t.png -- true", ".json or .svg");
  fail(127, "run --trace input.json -- ./absent", "cannot run");
}

}  // namespace
}  // namespace starling::tests
