#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <limits>
#include <random>
#include <thread>

#include <starling/io.hpp>

#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

namespace fs = std::filesystem;

const std::vector<double> half = {0.5};
const std::string half_text = "%%MatrixMarket matrix array real general\n1 1\n0.5\n";

template <Scalar T>
void expect_exact_round_trip(const fs::path& path) {
  using R = Real<T>;
  using Limits = std::numeric_limits<R>;
  std::vector<T> values = {-R(0), Limits::max(), Limits::denorm_min(), -Limits::infinity()};
  std::mt19937 random(1);
  const auto draw = [&] {
    const int exponent = static_cast<int>(random() % Limits::max_exponent);
    return std::ldexp(std::uniform_real_distribution<R>(-1, 1)(random),
                      2 * exponent - Limits::max_exponent);
  };
  while (values.size() < 30'000) {
    T value = draw();
    if constexpr (is_complex<T>) value.imag(draw());
    values.push_back(value);
  }
  write_matrix_market(path, view(values, 300, 100));
  const DenseData<T> back = read_dense<T>(path);
  ASSERT_EQ(back.rows, 300);
  ASSERT_EQ(back.columns, 100);
  EXPECT_EQ(std::memcmp(back.values.data(), values.data(), values.size() * sizeof(T)), 0);
}

TEST(Write, ReadsBackBitForBit) {
  const Scratch scratch;
  expect_exact_round_trip<float>(scratch / "a.mtx");
  expect_exact_round_trip<double>(scratch / "a.mtx");
  expect_exact_round_trip<std::complex<float>>(scratch / "a.mtx");
  expect_exact_round_trip<std::complex<double>>(scratch / "a.mtx.gz");
  EXPECT_TRUE(contents(scratch / "a.mtx.gz").starts_with("\x1F\x8B"));
  EXPECT_EQ(scratch.file_count(), 2);
}

TEST(Write, SkipsPaddingAndRefusesBadViews) {
  const Scratch scratch;
  const std::vector<float> padded = {1, 9, 2, 9};
  EXPECT_THROW(write_matrix_market(scratch / "a", view(padded.data(), 2, 2, 1)), ArgumentError);
  EXPECT_THROW(write_matrix_market(scratch / "a", view(padded.data(), -1, 2)), ArgumentError);
  EXPECT_THROW(write_matrix_market(scratch / "a", View<float>{nullptr, 1, 1, 1}), ArgumentError);
  EXPECT_EQ(scratch.file_count(), 0);
  write_matrix_market(scratch / "a", view(padded, 1, 2, 2));
  EXPECT_EQ(read_dense<float>(scratch / "a").values, (std::vector<float>{1, 2}));
}

TEST(Write, KeepsLinksAndPermissions) {
  Scratch scratch;
  constexpr auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(scratch.write("old", "text"), mode);
  for (const std::string target : {"old", "new"}) {
    fs::create_symlink(target, scratch / "link");
    write_matrix_market(scratch / "link", view(half, 1, 1));
    EXPECT_TRUE(fs::is_symlink(scratch / "link"));
    EXPECT_EQ(contents(scratch / target), half_text);
    fs::remove(scratch / "link");
  }
  EXPECT_EQ(fs::status(scratch / "old").permissions(), mode);
}

TEST(Write, ContinuesAnOpenDescriptor) {
  Scratch scratch;
  const int descriptor = open(scratch.write("log", "before\n").c_str(), O_WRONLY | O_APPEND);
  write_matrix_market("/dev/fd/" + std::to_string(descriptor), view(half, 1, 1));
  close(descriptor);
  EXPECT_EQ(contents(scratch / "log"), "before\n" + half_text);
}

TEST(Write, GoesThroughAPipe) {
  const Scratch scratch;
  const fs::path pipe = scratch / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), S_IRWXU), 0);
  check_writable(pipe);
  const std::jthread writer([&] { write_matrix_market(pipe, view(half, 1, 1)); });
  EXPECT_EQ(read_dense<double>(pipe).values, half);
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST(Write, LeavesTheOldFileAndNoLitterWhenSpaceRunsOut) {
  Scratch scratch;
  const fs::path path = scratch.write("a.mtx", "old");
  const std::vector<double> ones(1000, 1.0);
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(write_matrix_market(path, view(ones, 1000, 1)), FileError);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(contents(path), "old");
  EXPECT_EQ(scratch.file_count(), 1);
}

TEST(CheckWritable, FindsBadTargetsAndChangesNothing) {
  Scratch scratch;
  fs::create_symlink("loop", scratch / "loop");
  const fs::path old = scratch.write("old", "text");
  for (const fs::path& bad : {scratch / "absent/a.mtx", scratch / ".", scratch / "loop", old / "a",
                              scratch / std::string(300, 'a'), fs::path()}) {
    EXPECT_THROW(check_writable(bad), FileError) << bad;
  }
  check_writable(old);
  check_writable(scratch / "new");
  EXPECT_EQ(contents(old), "text");
  EXPECT_EQ(scratch.file_count(), 2);
}

}  // namespace
}  // namespace starling::tests
