#include "support/limits.hpp"

#include <oneapi/tbb/info.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <limits>
#include <locale>
#include <sstream>
#include <string>

namespace spikefront::detail {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// A file's number at `index`, or 0. For no limit, v2 writes "max" and v1 writes -1.
double number_in(const fs::path& file, int index = 0) {
  std::ifstream stream(file);
  stream.imbue(std::locale::classic());
  double number = 0;
  for (int read = 0; read <= index; ++read) stream >> number;
  return stream ? number : 0;
}

/// Lowers `limits` to those of one group, which has the files of only one version, or none.
void lower_to(const fs::path& group, GroupLimits& limits) {
  const auto lower = [](double& limit, double amount, double unit = 1) {
    if (amount > 0 && unit > 0) limit = std::min(limit, amount / unit);
  };
  lower(limits.cores, number_in(group / "cpu.max"), number_in(group / "cpu.max", 1));
  lower(limits.cores, number_in(group / "cpu.cfs_quota_us"),
        number_in(group / "cpu.cfs_period_us"));
  lower(limits.bytes, number_in(group / "memory.max"));
  lower(limits.bytes, number_in(group / "memory.limit_in_bytes"));
}

}  // namespace

GroupLimits control_group_limits(const fs::path& root) {
  GroupLimits limits{unlimited, unlimited};
  const auto walk_up = [&](const std::string& controller, fs::path group) {
    // A container may see only its own group, at the top, so missing folders are passed over.
    for (;; group = group.parent_path()) {
      lower_to(root / "sys/fs/cgroup" / controller / group, limits);
      if (group.empty()) return;
    }
  };
  // Each line is NUMBER:CONTROLLERS:GROUP, and that of v2 names no controllers.
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    const fs::path group = fs::path(path).relative_path();
    if (controllers.empty()) walk_up("", group);
    std::istringstream names(controllers);
    for (std::string name; std::getline(names, name, ',');) {
      if (name != "cpu" && name != "memory") continue;
      walk_up(name, group);
      if (name != controllers) walk_up(controllers, group);
    }
  }
  return limits;
}

int usable_cores() {
  return static_cast<int>(
      std::min<double>(tbb::info::default_concurrency(), std::ceil(control_group_limits().cores)));
}

double usable_memory() {
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  std::array<double, 6> pages{};  // The first is of all mappings, and the last of data.
  std::ifstream statm("/proc/self/statm");
  for (double& count : pages) statm >> count;
  const auto left_by = [&](auto resource, double used) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return std::max(static_cast<double>(limit.rlim_cur) - used * page, 0.0);
  };
  return std::min({static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page,
                   control_group_limits().bytes, left_by(RLIMIT_AS, pages.front()),
                   left_by(RLIMIT_DATA, pages.back())});
}

}  // namespace spikefront::detail
