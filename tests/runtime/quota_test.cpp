#include "runtime/quota.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

runtime::ControlGroups tree(const Scratch& folder,
                            const std::map<std::string, std::string>& files) {
  for (const auto& [name, text] : files) {
    create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }
  return {folder / "membership", folder / "root"};
}

TEST(Quota, TakesTheTightestAncestorInVersion2) {
  const Scratch folder;
  const auto groups = tree(folder, {{"membership", "0::/a/b\n"},
                                    {"root/a/cpu.max", "250000 100000\n"},
                                    {"root/a/b/cpu.max", "max 100000\n"},
                                    {"root/memory.max", "9000\n"},
                                    {"root/a/b/memory.max", "4096\n"}});
  EXPECT_EQ(runtime::core_limit(groups), 2.5);
  EXPECT_EQ(runtime::memory_limit(groups), 4096);
}

TEST(Quota, ReadsVersion1AndItsWordForNoLimit) {
  const Scratch folder;
  const auto groups = tree(folder, {{"membership", "4:memory:/job\n3:cpu,cpuacct:/job\n"},
                                    {"root/cpu/job/cpu.cfs_quota_us", "-1\n"},
                                    {"root/cpu/job/cpu.cfs_period_us", "100000\n"},
                                    {"root/memory/job/memory.limit_in_bytes", "8192\n"}});
  EXPECT_TRUE(std::isinf(runtime::core_limit(groups)));
  EXPECT_EQ(runtime::memory_limit(groups), 8192);
}

}  // namespace
}  // namespace starling::tests
