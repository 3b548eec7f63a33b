#include "support/limits.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cmath>
#include <fstream>
#include <string>

#include "spikefront/core/context.hpp"
#include "tuning/folder.hpp"

namespace spikefront::test {
namespace {

class ControlGroups : public testing::Test {
 protected:
  void write(const std::string& file, const std::string& contents) const {
    std::filesystem::create_directories((root_.path() / file).parent_path());
    std::ofstream(root_.path() / file) << contents << '\n';
  }
  detail::GroupLimits limits() const { return detail::control_group_limits(root_.path()); }

 private:
  CacheFolder root_;
};

TEST_F(ControlGroups, NoFilesOrNoLimitsMeanInfinity) {
  EXPECT_TRUE(std::isinf(limits().cores) && std::isinf(limits().bytes));
  write("proc/self/cgroup", "nonsense\n3:cpu:/job\n0::/job");
  write("sys/fs/cgroup/job/cpu.max", "max 100000");
  write("sys/fs/cgroup/job/memory.max", "max");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000");
  EXPECT_TRUE(std::isinf(limits().cores) && std::isinf(limits().bytes));
}

TEST_F(ControlGroups, Version2TakesTheLeastAlongThePath) {
  write("proc/self/cgroup", "0::/slurm/job:7/step");
  write("sys/fs/cgroup/cpu.max", "800000 100000");
  write("sys/fs/cgroup/slurm/job:7/cpu.max", "125000 50000");
  write("sys/fs/cgroup/slurm/job:7/step/cpu.max", "400000 100000");
  write("sys/fs/cgroup/slurm/other/cpu.max", "100000 100000");
  write("sys/fs/cgroup/slurm/memory.max", "9000");
  write("sys/fs/cgroup/slurm/job:7/step/memory.max", "5000");
  EXPECT_EQ(limits().cores, 2.5);
  EXPECT_EQ(limits().bytes, 5000);
}

TEST_F(ControlGroups, Version1HasAPathForEachController) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/a/b\n3:cpu,cpuacct:/c\n0::/");
  write("sys/fs/cgroup/memory/a/memory.limit_in_bytes", "7000");
  write("sys/fs/cgroup/memory/a/b/memory.limit_in_bytes", "9223372036854771712");
  write("sys/fs/cgroup/cpu,cpuacct/c/cpu.cfs_quota_us", "300000");
  write("sys/fs/cgroup/cpu,cpuacct/c/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000");
  EXPECT_EQ(limits().cores, 3);
  EXPECT_EQ(limits().bytes, 7000);
}

TEST_F(ControlGroups, AContainerSeesItsOwnGroupAtTheTop) {
  write("proc/self/cgroup", "3:cpu,cpuacct:/docker/0123");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(limits().cores, 0.5);
}

TEST(ProcessLimits, AContextTakesTheUsableCores) {
  EXPECT_GE(detail::usable_cores(), 1);
  EXPECT_EQ(Context<Host>().threads(), detail::usable_cores());
}

TEST(ProcessLimits, WhatALimitOfAddressSpaceLeavesCountsAtOnce) {
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
  GTEST_SKIP() << "the sanitizer needs terabytes of address space";
#endif
#endif
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto half = static_cast<rlim_t>(detail::usable_memory() / 2);
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit lowered{half, before.rlim_max};
  // In a child, because a GPU's driver reserves more addresses than that.
  EXPECT_EXIT(
      {
        setrlimit(RLIMIT_AS, &lowered);
        detail::usable_memory();  // The first call may grow the heap, after it has measured that.
        const double left = detail::usable_memory();
        const bool is_mapped =
            mmap(nullptr, 1 << 26, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
        const bool counts =
            left < static_cast<double>(half) && left - detail::usable_memory() == 1 << 26;
        std::_Exit(is_mapped && counts ? 0 : 1);
      },
      testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace spikefront::test
