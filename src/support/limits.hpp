#pragma once

// What this process may use of the machine. Nothing is cached, because limits can change.

#include <filesystem>

namespace spikefront::detail {

/// The least limits of the process's control groups and of those above them. Infinite if none.
struct GroupLimits {
  double cores;
  double bytes;
};

/// Reads cgroup v2 and v1, from `proc/` and `sys/` under `root`.
GroupLimits control_group_limits(const std::filesystem::path& root = "/");

/// The cores in the affinity mask, or fewer under a quota of CPU time, which is rounded up.
int usable_cores();

/// In bytes: the least of the machine's memory, the control group's limit and what `ulimit -v`
/// and `ulimit -d` leave beside what the process has already.
double usable_memory();

}  // namespace spikefront::detail
