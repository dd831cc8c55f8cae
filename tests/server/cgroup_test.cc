#include "server/cgroup.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace roadlens::server {
namespace {

namespace fs = std::filesystem;

constexpr char kV2Mount[] =
    "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n";

// A root folder with made-up /proc and /sys.
class CgroupTest : public testing::Test {
 protected:
  ~CgroupTest() override { fs::remove_all(root_); }

  void Write(const std::string& path, const std::string& text) {
    fs::create_directories(fs::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text;
  }

  void Join(const std::string& groups, const std::string& mounts) {
    Write("/proc/self/cgroup", groups);
    Write("/proc/self/mountinfo", mounts);
  }

  const std::string root_ =
      testing::TempDir() + "cgroup_test." + std::to_string(getpid());
};

TEST_F(CgroupTest, ThereIsNoLimitWithoutCgroups) {
  EXPECT_EQ(CgroupCores(root_), std::nullopt);
  EXPECT_EQ(CgroupMemoryBytes(root_), std::nullopt);
}

TEST_F(CgroupTest, ReadsV2InAContainer) {
  Join("0::/\n", kV2Mount);
  Write("/sys/fs/cgroup/cpu.max", "max 100000\n");
  Write("/sys/fs/cgroup/memory.max", "max\n");
  EXPECT_EQ(CgroupCores(root_), std::nullopt);
  EXPECT_EQ(CgroupMemoryBytes(root_), std::nullopt);
  Write("/sys/fs/cgroup/cpu.max", "125000 50000\n");
  Write("/sys/fs/cgroup/memory.max", "8589934592\n");
  EXPECT_EQ(CgroupCores(root_), 2.5);
  EXPECT_EQ(CgroupMemoryBytes(root_), int64_t{8} << 30);
}

TEST_F(CgroupTest, TheTightestGroupAboveBindsAndASiblingDoesNot) {
  Join("0::/pods/pod:1/main\n", kV2Mount);
  Write("/sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
  Write("/sys/fs/cgroup/pods/pod:1/cpu.max", "300000 100000\n");
  Write("/sys/fs/cgroup/pods/pod:1/main/cpu.max", "400000 100000\n");
  Write("/sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(CgroupCores(root_), 3);
}

// Docker mounts the container's own group, which /proc names in full.
TEST_F(CgroupTest, ReadsV1InAContainer) {
  Join("5:cpuset:/x\n4:memory:/docker/a b\n3:cpu,cpuacct:/docker/a b\n0::/\n",
       "33 32 0:30 /docker/a\\040b /sys/fs/cgroup/cpu,cpuacct ro - cgroup "
       "cgroup rw,cpu,cpuacct\n"
       "34 32 0:31 /docker/a\\040b /sys/fs/cgroup/memory ro - cgroup cgroup "
       "rw,memory\n"
       "35 32 0:32 / /sys/fs/cgroup/unified ro - cgroup2 cgroup2 rw\n");
  const std::string cpu = "/sys/fs/cgroup/cpu,cpuacct/";
  const std::string memory = "/sys/fs/cgroup/memory/memory.limit_in_bytes";
  Write(cpu + "cpu.cfs_period_us", "100000\n");
  Write(cpu + "cpu.cfs_quota_us", "-1\n");
  Write(memory, "9223372036854771712\n");
  EXPECT_EQ(CgroupCores(root_), std::nullopt);
  EXPECT_EQ(CgroupMemoryBytes(root_), std::nullopt);
  Write(cpu + "cpu.cfs_quota_us", "150000\n");
  Write(memory, "1073741824\n");
  EXPECT_EQ(CgroupCores(root_), 1.5);
  EXPECT_EQ(CgroupMemoryBytes(root_), 1 << 30);
}

TEST_F(CgroupTest, AMountOfAnotherGroupIsIgnored) {
  Join("0::/ours\n", "30 25 0:26 /theirs /mnt rw - cgroup2 cgroup2 rw\n");
  Write("/mnt/cpu.max", "100000 100000\n");
  EXPECT_EQ(CgroupCores(root_), std::nullopt);
}

TEST_F(CgroupTest, UsableCoresAreTheSmallerOfAffinityAndQuotaRoundedUp) {
  cpu_set_t set;
  ASSERT_EQ(sched_getaffinity(0, sizeof(set), &set), 0);
  const int affinity = CPU_COUNT(&set);
  Join("0::/\n", kV2Mount);
  EXPECT_EQ(UsableCores(root_), affinity);
  Write("/sys/fs/cgroup/cpu.max", "10000 100000\n");
  EXPECT_EQ(UsableCores(root_), 1);
  Write("/sys/fs/cgroup/cpu.max", "110000 100000\n");
  EXPECT_EQ(UsableCores(root_), std::min(affinity, 2));
  Write("/sys/fs/cgroup/cpu.max", "900000000 100000\n");
  EXPECT_EQ(UsableCores(root_), affinity);
}

}  // namespace
}  // namespace roadlens::server
