// Reading cgroup limits, from a directory that imitates /proc and /sys.

#include "server/resource_limits.h"

#include <gmock/gmock.h>

#include <fstream>
#include <map>

#include "tests/support/files.h"

namespace facespace {
namespace {

CgroupLimits ReadLimitsFromFiles(const std::map<std::string, std::string>& files) {
  const TempDir root;
  for (const auto& [path, contents] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << contents << '\n';
  }
  return ReadCgroupLimits(root.path());
}

TEST(CgroupLimits, AreTheLowestOfAVersion2Hierarchy) {
  EXPECT_THAT(ReadLimitsFromFiles({{"proc/self/cgroup", "0::/pod/container"},
                                   {"sys/fs/cgroup/pod/memory.max", "1000"},
                                   {"sys/fs/cgroup/pod/cpu.max", "max 100000"},
                                   {"sys/fs/cgroup/pod/container/memory.max", "max"},
                                   {"sys/fs/cgroup/pod/container/cpu.max", "150000 100000"},
                                   {"sys/fs/cgroup/other/memory.max", "10"}}),
              testing::FieldsAre(1000, 1.5));
}

TEST(CgroupLimits, AreReadFromAVersion1MountInAContainer) {
  EXPECT_THAT(
      ReadLimitsFromFiles({{"proc/self/cgroup", "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1"},
                           {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000"},
                           {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000"},
                           {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
      testing::FieldsAre(2000, 2.0));
}

TEST(CgroupLimits, AreAbsentWithoutAQuota) {
  EXPECT_THAT(ReadLimitsFromFiles({{"proc/self/cgroup", "1:cpu:/"},
                                   {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                                   {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
              testing::FieldsAre(std::nullopt, std::nullopt));
  EXPECT_THAT(ReadLimitsFromFiles({}), testing::FieldsAre(std::nullopt, std::nullopt));
}

}  // namespace
}  // namespace facespace
