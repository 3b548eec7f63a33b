#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "spikefront/core/traces.hpp"

namespace spikefront::detail {

/// The same samples, ascending and apart. Intervals with up to `slack` samples between become one.
inline std::vector<SampleRange> merged(std::vector<SampleRange> intervals, std::int64_t slack = 0) {
  std::ranges::sort(intervals, {}, &SampleRange::start);
  std::vector<SampleRange> apart;
  for (const SampleRange interval : intervals) {
    if (interval.empty()) continue;
    if (apart.empty() || interval.start > apart.back().stop + slack) apart.push_back(interval);
    apart.back().stop = std::max(apart.back().stop, interval.stop);
  }
  return apart;
}

/// Whether any of the intervals, which are ascending and apart, has a sample of `range`.
inline bool meets(const std::vector<SampleRange>& intervals, SampleRange range) {
  const auto next = std::ranges::upper_bound(intervals, range.start, {}, &SampleRange::stop);
  return next != intervals.end() && next->start < range.stop;
}

}  // namespace spikefront::detail
