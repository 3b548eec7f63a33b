#pragma once

#include <string>
#include <vector>

namespace spikefront::run {

/// A part of a run's memory that an option governs.
struct MemoryNeed {
  double bytes;
  std::string what;
  std::string remedy;
};

/// Refuses a request before it starts to swap or is killed, and blames its largest part. The limit
/// is the least of the machine's memory, the control group's share and what `ulimit -v` leaves.
void require_memory(const std::vector<MemoryNeed>& needs);

/// Of needs that are not none.
const MemoryNeed& largest_of(const std::vector<MemoryNeed>& needs);

bool fits_in_memory(const MemoryNeed& need);

}  // namespace spikefront::run
