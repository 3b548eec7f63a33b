#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "spikefront/core/traces.hpp"

namespace spikefront::detail {

/// The same samples, ascending and apart. Stretches with up to `slack` samples between become one.
inline std::vector<SampleRange> merged(std::vector<SampleRange> stretches, std::int64_t slack = 0) {
  std::ranges::sort(stretches, {}, &SampleRange::start);
  std::vector<SampleRange> apart;
  for (const SampleRange stretch : stretches) {
    if (stretch.empty()) continue;
    if (apart.empty() || stretch.start > apart.back().stop + slack) apart.push_back(stretch);
    apart.back().stop = std::max(apart.back().stop, stretch.stop);
  }
  return apart;
}

}  // namespace spikefront::detail
