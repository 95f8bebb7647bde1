// Runs part of a test in a process in which nothing has started yet. That process first repeats the
// test up to there, so the runtime must not be used before.
#pragma once

#include "tests/api/placed.hpp"

namespace starling::tests {

/// What `body` wrote to standard error. Its failures fail the test.
template <class Body>
std::string output_of_new_process(Body body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    body();
    const testing::TestResult& result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    std::exit(result.Failed() ? 1 : 0);
  };
  std::string output;
  const auto keep = [&](const std::string& text) {
    output = text;
    return true;
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), testing::Truly(keep));
  return output;
}

template <class Body>
void in_new_process(Body body) {
  EXPECT_EQ(output_of_new_process(body), "");  // The library prints nothing.
}

#if STARLING_CUDA
class CudaProcess : public testing::Test {
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no GPU";
  }
};
#endif

}  // namespace starling::tests
