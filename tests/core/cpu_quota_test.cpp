#include "libgpu/core/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "tests/support/files.hpp"

namespace libgpu {
namespace {

TEST(CpuQuota, IsReadFromEitherVersionOfControlGroups) {
  const testing::Scratch second;
  EXPECT_EQ(cpu_quota(second.path()), std::nullopt);
  second.write("cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(second.path()), std::nullopt);
  second.write("cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(second.path()), 3);

  const testing::Scratch first;
  std::filesystem::create_directory(first.path("cpu"));
  first.write("cpu/cpu.cfs_period_us", "100000\n");
  first.write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(first.path()), std::nullopt);
  first.write("cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpu_quota(first.path()), 1);
}

}  // namespace
}  // namespace libgpu
