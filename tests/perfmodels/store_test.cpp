#include "perfmodels/store.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <thread>

#include "perfmodels/format.hpp"
#include "perfmodels/recorded.hpp"
#include "perfmodels/starpu_history.hpp"
#include "tests/io/files.hpp"

namespace starling::perfmodels {
namespace {

namespace fs = std::filesystem;
using tests::contents;

// Users have files like this one. Never edit it: a new format gets a text of its own.
constexpr std::string_view format_1 = R"({
  "format": 1,
  "identity": {"cpu": "Some(R) CPU", "blas": "BLAS 1.0", "gpu": "Some GPU", "cuda_libraries": "12.4"},
  "cpu_peak": {"single_flops": 8e+10, "double_flops": 4e+10, "bytes_per_second": 1e+10, "latency": 1e-06},
  "complete": true,
  "curves": {
    "bus/pinned_to_gpu": {"bins":{"20":[[0.75,0.0001,0,1e+06]]},"errors":[]},
    "cpu/d_gemm": {"bins":{"10":[[4,2e-06,1000,96]],"21":[[1.25,0.001,2e+06,1000],[1.5,0.003,2e+06,3000]]},"errors":[0.125,0.5]},
    "cuda/d_gemm": {"bins":{"30":[[2,0.0005,1e+09,8e+06]]},"errors":[]}
  }
}
)";

Calibration example() {
  Calibration result{
      {"Some(R) CPU", "BLAS 1.0", "Some GPU", "12.4"}, {8e10, 4e10, 1e10, 1e-6}, true};
  result.curves["bus/pinned_to_gpu"].bins[20] = {{0.75, 1e-4, 0, 1e6}};
  result.curves["cpu/d_gemm"].bins[10] = {{4, 2e-6, 1000, 96}};
  result.curves["cpu/d_gemm"].bins[21] = {{1.25, 1e-3, 2e6, 1000}, {1.5, 3e-3, 2e6, 3000}};
  result.curves["cpu/d_gemm"].errors = {0.125, 0.5};
  result.curves["cuda/d_gemm"].bins[30] = {{2, 5e-4, 1e9, 8e6}};
  return result;
}

void expect_example(const std::optional<Calibration>& loaded) {
  ASSERT_TRUE(loaded);
  EXPECT_EQ(loaded->identity, example().identity);
  EXPECT_EQ(loaded->cpu_peak.single_flops, 8e10);
  EXPECT_EQ(loaded->cpu_peak.double_flops, 4e10);
  EXPECT_EQ(loaded->cpu_peak.bytes_per_second, 1e10);
  EXPECT_EQ(loaded->cpu_peak.latency, 1e-6);
  EXPECT_TRUE(loaded->complete);
  EXPECT_EQ(loaded->curves, example().curves);
}

std::string edited(std::string_view from, std::string_view to) {
  std::string text(format_1);
  return text.replace(text.find(from), from.size(), to);
}

void save(const Store& store, const Calibration& calibration = example()) {
  store.update([&](const std::optional<Calibration>&) { return calibration; });
}

pid_t start_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category());
  if (child > 0) return child;
  try {
    work();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

int wait_for(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

class StoreTest : public testing::Test {
 protected:
  void put(std::string_view text) { scratch.write(store.file().filename().string(), text); }

  tests::Scratch scratch;
  Store store{scratch / "", example().identity};
};

TEST_F(StoreTest, RoundTripsThroughNewFolders) {
  const Store nested(scratch / "a/b", example().identity);
  EXPECT_FALSE(nested.load());
  save(nested);
  expect_example(nested.load());
  write_calibration(scratch / "copy.json", example());
  expect_example(read_calibration(scratch / "copy.json"));
}

TEST_F(StoreTest, FindsAndLoadsFormat1) {
  scratch.write("some-r-cpu-some-gpu-17fb8cacd70c7974.json", format_1);
  expect_example(store.load());
}

TEST_F(StoreTest, KeepsSixDigitsAndDropsWildSamples) {
  Calibration calibration = example();
  calibration.curves["call/x"].bins = {{3, {{1.23456789}, {NAN}}}, {4, {{0}}}, {101, {{1}}}};
  calibration.curves["call/x"].errors = {INFINITY};
  save(store, calibration);
  CurveData expected;
  expected.bins[3] = {{1.23457}};
  EXPECT_EQ(store.load().value().curves.at("call/x"), expected);
}

TEST_F(StoreTest, RefusesAndThenReplacesDamagedFiles) {
  const std::vector<std::string> damaged{
      "",
      std::string(format_1.substr(0, format_1.size() / 2)),
      "\xff\xfe garbage",
      "[1]",
      std::string(10000, '[') + std::string(10000, ']'),
      edited("\"format\": 1", "\"format\": \"1\""),
      edited("\"format\": 1", "\"format\": 0"),
      edited("\"BLAS 1.0\"", "1"),
      edited("true", "1"),
      edited("4e+10", "0"),
      edited("\"latency\"", "\"other\""),
      edited("1.25", "-1.25"),
      edited("1.25", "0"),
      edited("1.25", "1e-320"),
      edited("1.25", "1e999"),
      edited("1.25", "null"),
      edited("0.003", "-0.003"),
      edited("\"21\"", "\"101\""),
      edited("\"21\"", "\"21x\""),
      edited("[[4,2e-06,1000,96]]", "[]"),
      edited("[4,2e-06,1000,96]", "[4]"),
      edited("[4,", "[1,1,1,1],[1,1,1,1],[1,1,1,1],[1,1,1,1],[1,1,1,1],[4,"),
      edited("0.125,0.5", "0,0,0,0,0,0,0,0,0,0")};
  for (const std::string& text : damaged) {
    SCOPED_TRACE(text.substr(0, 700));
    put(text);
    EXPECT_FALSE(store.load());
    EXPECT_THROW(read_calibration(store.file()), ArgumentError);
    save(store);
    expect_example(store.load());
  }
}

TEST_F(StoreTest, ErrorsNameTheFileAndTheCause) {
  const auto message = [&]() -> std::string {
    try {
      read_calibration(store.file());
    } catch (const ArgumentError& error) {
      return error.what();
    }
    return "";
  };
  const std::string name = store.file();
  EXPECT_EQ(message(), name + ": cannot read: No such file or directory");
  put(edited("1.25", "-1"));
  EXPECT_EQ(message(), name + ": curve \"cpu/d_gemm\": ratio is -1, not between 1e-12 and 1e+12");
}

TEST_F(StoreTest, LeavesALaterFormatUntouched) {
  const std::string later = R"({"format": 2, "models": []})";
  put(later);
  EXPECT_FALSE(store.load());
  EXPECT_THROW(save(store), Error);
  EXPECT_EQ(contents(store.file()), later);
}

TEST_F(StoreTest, ReportsAFolderItCannotWrite) {
  for (const fs::path& folder : {scratch.write("file", "") / "folder", fs::path()}) {
    const Store blocked(folder, example().identity);
    EXPECT_FALSE(blocked.load());
    EXPECT_THROW(save(blocked), Error);
    EXPECT_THROW(blocked.write_for_starpu(example()), Error);
    EXPECT_THROW(write_calibration(blocked.file(), example()), Error);
  }
}

TEST_F(StoreTest, EightProcessesAllGetTheirChangesIn) {
  std::array<pid_t, 8> children{};
  for (pid_t& child : children) {
    child = start_child([&] {
      for (int round = 0; round < 4; ++round) {
        store.update([&](const std::optional<Calibration>& old) {
          Calibration next = old.value_or(Calibration{});
          next.curves["call/" + std::to_string(getpid())].errors.push_back(round);
          return next;
        });
      }
    });
  }
  for (const pid_t child : children) EXPECT_EQ(wait_for(child), 0);
  const Calibration merged = store.load().value();
  EXPECT_EQ(merged.curves.size(), children.size());
  for (const auto& [name, curve] : merged.curves) EXPECT_EQ(curve.errors.size(), 4U) << name;
}

TEST_F(StoreTest, AKillWhileSavingLeavesTheFileWholeAndNoPileOfDrafts) {
  save(store);
  const auto tidy = scratch.file_count();
  for (int round = 0; round < 20; ++round) {
    const pid_t child = start_child([&] {
      alarm(10);  // In case the test dies first.
      while (true) save(store);
    });
    std::this_thread::sleep_for(std::chrono::microseconds(2000 + 370 * round));
    kill(child, SIGKILL);
    EXPECT_EQ(wait_for(child), SIGKILL);
    expect_example(store.load());
    EXPECT_LE(scratch.file_count(), tidy + 1);
  }
  save(store);
  EXPECT_EQ(scratch.file_count(), tidy);
}

TEST_F(StoreTest, EachIdentityHasItsOwnFile) {
  save(store);
  for (const auto field :
       {&Identity::cpu, &Identity::blas, &Identity::gpu, &Identity::cuda_libraries}) {
    Identity identity = example().identity;
    identity.*field += "/../\xff";
    const Store other(scratch / "", identity);
    ASSERT_NE(other.file(), store.file());
    fs::copy_file(store.file(), other.file());
    EXPECT_EQ(other.load().has_value(), field == &Identity::blas);  // Which carries over.
    save(other);
    EXPECT_EQ(other.load().value().identity, identity);
  }
  expect_example(store.load());
}

TEST_F(StoreTest, DefaultFolderSkipsEmptyVariables) {
  const auto gives = [](const char* own, const char* cache, const char* home, const char* folder) {
    const pid_t child = start_child([&] {
      setenv("STARLING_HOME", own, 1);
      setenv("XDG_CACHE_HOME", cache, 1);
      setenv("HOME", home, 1);
      if (Store::default_folder() != folder) _exit(1);
    });
    return wait_for(child) == 0;
  };
  EXPECT_TRUE(gives("/own", "/cache", "/user", "/own"));
  EXPECT_TRUE(gives("", "/cache", "/user", "/cache/starling"));
  EXPECT_TRUE(gives("", "", "/user", "/user/.cache/starling"));
  EXPECT_TRUE(gives("", "", "", ""));
}

TEST_F(StoreTest, WritesHistoryModelsInPlaceOfTheOldOnes) {
  Calibration old = example();
  old.curves["cpu/s_gone"].bins[1] = {{1}};
  old.curves["cpu/not/a.symbol"].bins[1] = {{1}};
  EXPECT_EQ(history_models(old).size(), 2U);
  store.write_for_starpu(old);
  store.write_for_starpu(example());
  EXPECT_FALSE(fs::exists(store.starpu_folder() / history_path("starling_s_gone")));
  EXPECT_EQ(scratch.file_count(), 2);  // The folder and the lock.

  std::ifstream file(store.starpu_folder() / history_path("starling_d_gemm"));
  std::string values;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty() && line[0] != '#') values += line + '\n';
  }
  EXPECT_EQ(
      values,
      "45\n2\n"
      "1\n0\n0\n1\n1\n2\n0\t0\t0\t0\tnan\tnan\t0\t0\t0\nnan\tnan\tnan\n0\n"
      "00000015\t2000\t2.000000e+06\t2.000000e+03\t1.000000e+03\t4.000000e+03\t1.000000e+07\t2\n"
      "0000000a\t96\t1.000000e+03\t2.000000e+00\t0.000000e+00\t2.000000e+00\t4.000000e+00\t1\n"
      "1\n1\n0\n1\n1\n1\n0\t0\t0\t0\tnan\tnan\t0\t0\t0\nnan\tnan\tnan\n0\n"
      "0000001e\t8000000\t1.000000e+09\t5.000000e+02\t0.000000e+00\t5.000000e+02\t2.500000e+"
      "05\t1\n");
}

TEST(RecordedCurves, AreSoundAndForTheirCardAlone) {
  EXPECT_TRUE(recorded_curves("").empty());
  EXPECT_TRUE(recorded_curves("No such card").empty());
  for (const Recording& recording : recordings()) {
    const Calibration whole = from_text(recording.text);
    const auto curves = recorded_curves(whole.identity.gpu);
    EXPECT_FALSE(curves.empty()) << recording.gpu;
    for (const auto& [name, curve] : curves) {
      EXPECT_TRUE(name.starts_with("cuda/")) << name;
      EXPECT_EQ(curve, whole.curves.at(name)) << "two files for " << recording.gpu;
    }
  }
}

}  // namespace
}  // namespace starling::perfmodels
