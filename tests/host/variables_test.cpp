// Bad values in StarPU's environment variables.
#include <unistd.h>

#include <mutex>
#include <set>

#include "tests/host/work.hpp"
#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

std::set<std::string>* variables_asked_for = nullptr;
std::mutex asking;

/// Empty if the runtime starts, computes and stops. It is refused in no other way.
std::string refusal_of(const std::string& variable, const char* value) {
  std::string refusal;
  setenv(variable.c_str(), value, 1);
  try {
    const Runtime runtime;
    expect_right_product(8, 4);
  } catch (const ArgumentError& error) {
    refusal = error.what();
  }
  unsetenv(variable.c_str());
  return refusal;
}

TEST(Variables, WithABadValueAreRefusedByName) {
  const std::vector<std::pair<const char*, std::vector<const char*>>> bad_values{
      {"STARPU_WORKERS_NOBIND", {"yes", "-1", "1.0", " "}},
      {"STARPU_PREFETCH", {"no", "4294967297"}},
      {"STARLING_ARITHMETIC", {"fast", "0"}},
      {"STARPU_SCHED_ALPHA", {"1,5", "nan", "inf", "-1"}},
      {"STARPU_NTHREADS_PER_CORE", {"0", "99"}},
      {"STARPU_WORKERS_CPUID", {"x", "0 x", "-1", "0;1", "0-x", " ", "99999999999999999999"}},
      {"STARPU_WORKERS_COREID", {"all"}},
      {"STARPU_MAIN_THREAD_CPUID", {"99999"}},
      {"STARPU_RESERVE_NCPU", {"some", "99999"}},
      {"STARPU_NWORKER_PER_CUDA", {"0"}},
      {"STARPU_HWLOC_INPUT", {"/dev/null/none"}},
      {"STARPU_DISABLE_KERNELS", {"1"}},
      {"STARPU_SIMGRID", {"1"}},
      {"STARPU_SILENT", {"true"}},
      {"STARPU_STATS", {"on"}}};
  in_new_process([&] {
    setenv("STARPU_NCUDA", "0", 1);
    for (const auto& [variable, values] : bad_values) {
      for (const char* value : values) {
        EXPECT_THAT(refusal_of(variable, value), testing::HasSubstr(variable)) << value;
      }
    }
    expect_right_solves(30, 10);
  });
}

TEST(Variables, ThatAreEmptyCountAsUnset) {
  in_new_process([] {
    for (const char* variable : {"STARPU_SCHED", "STARPU_NCPU", "STARPU_WORKERS_CUDAID"}) {
      setenv(variable, "", 1);
    }
    expect_right_product(8, 4);
    EXPECT_EQ(system_info().scheduler, "dmdas");
  });
}

// Some take any text, such as a file's name, and StarPU may print a notice about that.
TEST(Variables, OfAllThatARunAsksForNoneAborts) {
  const Scratch folder;
  output_of_new_process([&] {
    ASSERT_EQ(chdir((folder / "").c_str()), 0);
    setenv("STARPU_NCUDA", "0", 1);
    std::set<std::string> variables;
    variables_asked_for = &variables;
    ASSERT_EQ(refusal_of("STARPU_NCPU", "2"), "");
    variables_asked_for = nullptr;
    ASSERT_GT(variables.size(), 50U);
    for (const std::string& variable : variables) {
      for (const char* value : {"x", "-2"}) {
        setenv("STARPU_NCUDA", "0", 1);
        EXPECT_THAT(refusal_of(variable, value), testing::AnyOf("", testing::HasSubstr(variable)))
            << variable << '=' << value;
      }
    }
  });
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" char* getenv(const char* name) noexcept {
  if (variables_asked_for != nullptr && std::string_view(name).starts_with("STARPU_")) {
    const std::lock_guard lock(asking);
    variables_asked_for->insert(name);
  }
  return secure_getenv(name);
}

}  // namespace starling::tests
