#include "runtime/platform/control_group.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <climits>
#include <fstream>

namespace poolfft::runtime {
namespace {

class ControlGroup : public testing::Test {
 protected:
  ~ControlGroup() override { std::filesystem::remove_all(root); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream{root / name} << text << '\n';
  }

 public:
  std::filesystem::path root = testing::TempDir() + "poolfft-groups-" + std::to_string(getpid());
};

TEST_F(ControlGroup, HasTheLowestLimitsAboveItInVersion2) {
  write("proc/self/cgroup", "0::/pod.slice:cri:abc/job");
  write("sys/fs/cgroup/pod.slice:cri:abc/cpu.max", "250000 100000");
  write("sys/fs/cgroup/pod.slice:cri:abc/memory.max", "max");
  write("sys/fs/cgroup/pod.slice:cri:abc/job/cpu.max", "max 100000");
  write("sys/fs/cgroup/pod.slice:cri:abc/job/memory.max", "4096");
  EXPECT_EQ(memory_limit(root), 4096);
  EXPECT_EQ(cpu_quota(root).workers_for_each_of(1), 3);
  EXPECT_EQ(cpu_quota(root).workers_for_each_of(4), 1);
}

TEST_F(ControlGroup, HasTheLowestLimitsAboveItInVersion1) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/a:b\n3:memory:/a:b");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1");
  write("sys/fs/cgroup/cpu/a:b/cpu.cfs_quota_us", "100000");
  write("sys/fs/cgroup/cpu/a:b/cpu.cfs_period_us", "50000");
  write("sys/fs/cgroup/memory/a:b/memory.limit_in_bytes", "8192");
  EXPECT_EQ(memory_limit(root), 8192);
  EXPECT_EQ(cpu_quota(root).workers_for_each_of(1), 2);
}

TEST_F(ControlGroup, MayHaveNoLimit) {
  EXPECT_EQ(memory_limit(root), INT64_MAX);
  EXPECT_EQ(cpu_quota(root).workers_for_each_of(2), INT_MAX);
}

}  // namespace
}  // namespace poolfft::runtime
