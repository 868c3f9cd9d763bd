#include "core/system/limits.hpp"
#include "unittests/support/in_folder.hpp"

namespace bitkin::test {
namespace {

TEST_F(InFolder, LimitsAreTheLowestOfAGroupAndItsAncestors) {
  EXPECT_FALSE(group_limits(folder).memory_bytes);
  write("/proc/self/cgroup", "0::/slurm/job/step\n");
  write("/sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  write("/sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n");
  EXPECT_FALSE(group_limits(folder).memory_bytes || group_limits(folder).cores);
  write("/sys/fs/cgroup/slurm/memory.max", "9000000000\n");
  write("/sys/fs/cgroup/slurm/job/memory.max", "5000000000\n");
  write("/sys/fs/cgroup/slurm/other/memory.max", "1\n");
  write("/sys/fs/cgroup/slurm/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(group_limits(folder).memory_bytes, 5000000000);
  EXPECT_EQ(group_limits(folder).cores, 3);
}

TEST_F(InFolder, LimitsAreFoundInCgroupV1) {
  write("/proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1048576\n");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("/sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n");
  write("/sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(group_limits(folder).memory_bytes, 1048576);
  EXPECT_EQ(group_limits(folder).cores, 4);
}

}  // namespace
}  // namespace bitkin::test
