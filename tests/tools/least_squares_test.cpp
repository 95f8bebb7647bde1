#include "tests/tools/fixture.hpp"

namespace starling::tests {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

TEST_F(Command, FitsTallWideAndDeficientSystems) {
  write("line", 3, 2, {1, 1, 1, 0, 1, 2});
  write("y", 3, 1, {1, 0, 2});
  const nlohmann::json fit = succeed("solve line y -o x");
  EXPECT_THAT(read("x"), Pointwise(DoubleNear(1e-14), {0.5, 0.5}));
  EXPECT_EQ(fit.at("method"), "qr");
  EXPECT_NEAR(fit.at("absolute_residual"), std::sqrt(1.5), 1e-14);

  write("wide", 1, 2, {3, 4});
  write("one", 1, 1, {25});
  succeed("solve wide one -o x --precision single");
  EXPECT_THAT(read("x"), Pointwise(DoubleNear(1e-5), {3, 4}));

  write("ones", 2, 2, {1, 1, 1, 1});
  write("b", 2, 1, {1, 3});
  EXPECT_EQ(succeed("solve ones b --method qr -o x").at("warnings").size(), 1);
  EXPECT_THAT(read("x"), Pointwise(DoubleNear(1e-14), {1, 1}));
  fail(1, "solve ones --method qr -o z", "rank 1");
}

TEST_F(Command, RefusesWhatLeastSquaresCannotDo) {
  fail(2, "solve tall --method lu", "must be square");
  fail(2, "solve tall --tolerance 1e-3", "--tolerance does not apply");
  fail(2, "solve spd --rank-tolerance 1e-3", "--method qr");
  std::ofstream(scratch / "large") << coordinate << "100000 9000 1\n1 1 1\n";
  fail(2, "solve large", "would make it dense");
}

}  // namespace
}  // namespace starling::tests
