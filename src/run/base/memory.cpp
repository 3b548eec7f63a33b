#include "run/base/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "run/base/text.hpp"
#include "spikefront/core/error.hpp"
#include "support/limits.hpp"

namespace spikefront::run {
namespace {

/// Code, stacks and the allocator's reserves take hundreds of megabytes of an address space.
double free_address_space() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return static_cast<double>(limit.rlim_cur) - pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

double memory_limit() {
  return std::max(std::min(detail::usable_memory(), free_address_space()), 0.0);
}

}  // namespace

bool fits_in_memory(const MemoryNeed& need) { return need.bytes <= memory_limit(); }

const MemoryNeed& largest_of(const std::vector<MemoryNeed>& needs) {
  return *std::ranges::max_element(needs, {}, &MemoryNeed::bytes);
}

void require_memory(const std::vector<MemoryNeed>& needs) {
  double total = 0;
  for (const MemoryNeed& need : needs) total += need.bytes;
  const double limit = memory_limit();
  if (total <= limit) return;
  const auto& [bytes, what, remedy] = largest_of(needs);
  throw Error(fmt::format("{} would need {} of memory{}, but this process can have {}: {}", what,
                          readable_size(bytes),
                          bytes > limit ? "" : ", and the whole run " + readable_size(total),
                          readable_size(limit), remedy));
}

}  // namespace spikefront::run
