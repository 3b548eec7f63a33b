#pragma once

// What a run may take of the machine.

#include <string>
#include <vector>

namespace spikefront::run {

/// 0, or more than the machine has, means the cores that this process may use.
int threads_for(int wanted);

/// A part of a run's memory that an option governs.
struct MemoryNeed {
  double bytes;
  std::string what;
  std::string remedy;
};

/// Refuses a request before it starts to swap or is killed, and blames its largest part.
void require_memory(const std::vector<MemoryNeed>& needs);

/// `slots` counts the channels of all units together, and `widest_unit` those of one.
MemoryNeed template_memory(double slots, double widest_unit, int width, std::string remedy);

}  // namespace spikefront::run
